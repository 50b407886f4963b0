"""Boxes with rows, and arrows between them. The browser measures the boxes, and draws the arrows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from governance_assets.graph.rules.sensitivity import Tag
from governance_assets.web.pages.layers import Lane, Layout, layout

MOST_BOXES = 40
Tone = Literal["plain", "sensitive", "masked"]


@dataclass(frozen=True)
class Row:
    key: str
    name: str
    address: str
    tags: Sequence[Tag] = ()
    is_current: bool = False
    full_name: str | None = None
    note: str = ""
    """Beneath the name: a table's schema, or the expression that makes a column."""
    gap: str = ""
    """Why lineage could not be followed here."""
    on_path: bool = False


@dataclass(frozen=True)
class More:
    """The trace goes on beyond a box."""

    way: str
    count: int
    address: str


@dataclass(frozen=True)
class Box:
    title: Row
    rows: list[Row] = field(default_factory=list)
    toggle: str | None = None
    """The address at which it shows its columns, or hides them if it `is_open`."""
    is_open: bool = False
    rows_left_out: int = 0
    more: Sequence[More] = ()


@dataclass(frozen=True)
class Arrow:
    """Its ends are the keys of rows."""

    start: str
    end: str
    tone: Tone = "plain"
    on_path: bool = False


@dataclass(frozen=True)
class Picture:
    boxes: list[Box]
    arrows: list[Arrow]
    boxes_left_out: int

    @cached_property
    def layers(self) -> list[list[tuple[str, Box | None]]]:
        """The id of each box or lane, with the box."""
        boxes: dict[str | Lane, Box] = {box.title.key: box for box in self.boxes}
        return [[(self.ids[one], boxes.get(one)) for one in layer] for layer in self._layout.layers]

    @cached_property
    def edges(self) -> list[dict[str, object]]:
        return [
            {
                "from": self.ids[one.start],
                "to": self.ids[one.end],
                "through": [self.ids[lane] for lane in self._layout.routes[one.start, one.end]],
                "classes": one.tone + " on-path" * one.on_path,
            }
            for one in self.arrows
        ]

    @cached_property
    def ids(self) -> dict[str | Lane, str]:
        """Keys come from data, so elements are numbered instead."""
        keys = dict.fromkeys([*self._box_of, *(one for layer in self._layout.layers for one in layer)])
        return {key: f"part-{place}" for place, key in enumerate(keys)}

    @cached_property
    def _box_of(self) -> dict[str, str]:
        return {row.key: box.title.key for box in self.boxes for row in (box.title, *box.rows)}

    @cached_property
    def _layout(self) -> Layout:
        edges = [(one.start, one.end) for one in self.arrows]
        return layout([box.title.key for box in self.boxes], edges, self._box_of)

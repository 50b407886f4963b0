"""Boxes with rows, and arrows between them. The browser gives them their places."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from governance_assets.graph.rules.sensitivity import Tag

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


@dataclass(frozen=True)
class Box:
    title: Row
    rows: list[Row] = field(default_factory=list)
    toggle: str | None = None
    """The address at which it shows its columns, or hides them if it `is_open`."""
    is_open: bool = False
    rows_left_out: int = 0


@dataclass(frozen=True)
class Arrow:
    """Its ends are the keys of rows."""

    start: str
    end: str
    label: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Picture:
    boxes: list[Box]
    arrows: list[Arrow]
    boxes_left_out: int

    @property
    def ids(self) -> dict[str, str]:
        """Keys come from data, so elements are numbered instead."""
        rows = (row for box in self.boxes for row in (box.title, *box.rows))
        return {row.key: f"row-{place}" for place, row in enumerate(rows)}

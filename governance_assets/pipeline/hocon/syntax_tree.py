"""The syntax tree of a HOCON file, before keys are merged and variables substituted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from governance_assets.pipeline.hocon.problems import Place


class Span(NamedTuple):
    start: int
    """The offset in the text."""
    place: Place
    is_block: bool


@dataclass(frozen=True, eq=False)
class Scalar:
    value: str | int | float | bool | None
    text: str
    """As written, which is what goes into longer text: `1.10`, `null`."""
    public: str | None = None
    """The text with `${NAME}` for what came from the environment, if any of it did."""
    is_space: bool = False
    spans: tuple[Span, ...] = ()
    """Where the parts of the text are written."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A `${...}`. In a file included under a key, `scope` is that key, and is searched first."""

    place: Place
    keys: tuple[str, ...]
    optional: bool
    scope: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Definition:
    """What one line gives a key or a list item: pieces to be joined."""

    place: Place
    keys: tuple[str | int, ...]
    pieces: tuple["Scalar | Variable | Items | Fields", ...]


@dataclass(frozen=True, eq=False)
class Items:
    items: tuple[Definition, ...]


@dataclass(frozen=True, eq=False)
class Fields:
    """Every definition of each key, earliest first."""

    fields: Mapping[str, tuple[Definition, ...]]


Piece: TypeAlias = Scalar | Variable | Items | Fields


def merged(blocks: Iterable[Fields]) -> Fields:
    fields: dict[str, tuple[Definition, ...]] = {}
    for block in blocks:
        for key, definitions in block.fields.items():
            fields[key] = fields.get(key, ()) + definitions
    return Fields(fields)

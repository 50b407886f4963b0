"""A table in a file, read in batches, with the line on which each row starts."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

BATCH_ROWS = 50_000
BATCH_CHARACTERS = 16_000_000

Keep = Callable[[str], bool]


def every_column(name: str) -> bool:
    return True


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be read. The reason never quotes the row."""

    line: int
    reason: str


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame
    lines: pl.Series
    """Where each row starts: its line in a text file, its row in a sheet or a Parquet file."""
    bad: list[BadRow] = field(default_factory=list)
    skipped: int = 0
    """Comment lines and repeated headers."""


@dataclass(frozen=True)
class Table(ABC):
    """One way to read a file as a table."""

    path: Path
    columns: tuple[str, ...]
    """JSON has no header: these are the keys of its first rows, and later rows may add others."""
    header_line: int = field(default=1, kw_only=True)
    likely: bool = field(default=True, kw_only=True)
    """False where only the names in the row, not the layout of the file, could show it to be the header."""
    lines_passed: int = field(default=0, kw_only=True)
    """So many of the first lines, after which a row starts, may be left unread."""

    @abstractmethod
    def batches(self, keep: Keep = every_column, size: int = BATCH_ROWS) -> Generator[Batch]:
        """The rows from the start, at most `size` at a time, with the columns that `keep` accepts."""

    @property
    def place(self) -> str:
        return str(self.path)


def as_text(values: pl.Series) -> pl.Series:
    """A column of any type as text. A list has one item on each line."""
    dtype = values.dtype
    if dtype.is_float():
        # A column of ids with a gap in it has often been through floats.
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(dtype, pl.List) and not dtype.inner.is_nested():
        return values.cast(pl.List(pl.String)).list.join("\n")
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
        return pl.Series(values.name, [_written(value) for value in values.to_list()], pl.String)
    return values.cast(pl.String)


def _written(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return None if value is None else str(value)

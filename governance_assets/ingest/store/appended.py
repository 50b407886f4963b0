"""Finds the lines that were loaded before, in a file of a log or of events that has only grown since."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Self

import polars as pl
from pydantic import BaseModel

LEAST_ROWS = 10_000
"""In a shorter log, later rows can change what is detected, such as the dialect."""
KINDS = ("query_log", "openlineage")
_BLOCK = 1 << 22


class Prefix(BaseModel):
    """The start of a file, as it was when it was last loaded."""

    size: int
    hash: str
    """Of those bytes, and of how they were read."""
    lines: int = 0
    """How many need not be read again."""
    records: int = 0
    """How many executions or events those lines hold."""

    def settled(self, executions: pl.LazyFrame, event_lines: Sequence[int], accepted: int) -> Self:
        """The last line may be half written, and a new row that is like one of the last moment must count."""
        rows = executions.select("line", "time", is_total=pl.col("counter").is_not_null()).collect()
        lines, time = pl.Series(event_lines, dtype=pl.Int64).append(rows["line"]), pl.col("time")
        if lines.is_empty():
            return self
        is_settled = ((time < time.max()) & ~pl.col("is_total")).fill_null(False)
        first_open = min(lines.top_k(1).append(rows.filter(~is_settled)["line"].bottom_k(1)))
        counts = {"lines": first_open - 1, "records": accepted - (lines >= first_open).sum()}
        return self.model_copy(update=counts)


def fingerprint(path: Path, settings: str, earlier: Prefix | None) -> tuple[Prefix, int]:
    """The whole file as a prefix, and how many lines to pass if it begins with the earlier one."""
    hasher, size, passed = sha256(settings.encode()), 0, 0
    with path.open("rb") as file:
        while True:
            left = earlier.size - size if earlier else 0
            if not (block := file.read(min(left, _BLOCK) if left > 0 else _BLOCK)):
                return Prefix(size=size, hash=hasher.hexdigest()), passed
            hasher.update(block)
            size += len(block)
            if earlier and size == earlier.size and hasher.hexdigest() == earlier.hash:
                passed = earlier.lines

"""Finds the rows that were loaded before, in a log file that has only grown since."""

from datetime import datetime
from hashlib import blake2b
from pathlib import Path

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
    last_line: int = 0
    last_time: datetime | None = None
    ends_a_line: bool = False

    def holds(self, rejected: pl.Series) -> pl.Expr:
        """Rows of the last moment are read again: a new row may be just like one of them, and must count."""
        is_earlier = (pl.col("line") < self.last_line) & (pl.col("time") < self.last_time)
        is_plain = pl.col("counter").is_null() & ~pl.col("line").is_in(rejected.implode())
        return (is_earlier & is_plain).fill_null(False)


def fingerprint(path: Path, settings: str, earlier: Prefix | None) -> tuple[Prefix, bool]:
    """The whole file as a prefix, and whether it begins with the earlier one."""
    hasher, size, continues = blake2b(settings.encode(), digest_size=16), 0, False
    last = b""
    with path.open("rb") as file:
        while True:
            left = earlier.size - size if earlier else 0
            if not (block := file.read(min(left, _BLOCK) if left > 0 else _BLOCK)):
                return Prefix(size=size, hash=hasher.hexdigest(), ends_a_line=last == b"\n"), continues
            hasher.update(block)
            size, last = size + len(block), block[-1:]
            continues |= bool(earlier and size == earlier.size and hasher.hexdigest() == earlier.hash)

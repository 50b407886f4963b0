"""A table that would not fit in memory as a frame: it is kept compressed, and used a segment at a time."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO

import polars as pl

ROWS = 250_000


class Segments:
    """They stay in memory and not in a temporary file, since they may hold a log's values."""

    def __init__(self, schema: pl.Schema, frames: Iterable[pl.DataFrame] = ()) -> None:
        self._schema, self._packed, self._last, self._length = schema, list[bytes](), schema.to_frame(), 0
        for frame in frames:
            self.add(frame)

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        if len(self._last):
            self._last.write_parquet(packed := BytesIO(), compression_level=1)
            self._packed.append(packed.getvalue())
        self._last, self._length = frame.select(*self._schema), self._length + len(frame)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[pl.DataFrame]:
        yield from map(pl.read_parquet, self._packed)
        if len(self._last):
            yield self._last

    def lazy(self) -> pl.LazyFrame:
        packed = [pl.scan_parquet(self._packed)] if self._packed else []
        return pl.concat([*packed, self._last.lazy()])

    def mapped(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Segments":
        return Segments(self._schema, map(change, self))

"""A hash of tables' contents. It is stored, so it uses no library's own hashes, type names or formatting."""

from collections.abc import Iterator, Mapping
from hashlib import blake2b

import polars as pl


def content_hash(tables: Mapping[str, pl.DataFrame]) -> str:
    hashed = blake2b(digest_size=8)
    for name, table in sorted(tables.items()):
        for part in (name.encode(), *_of_table(table)):
            hashed.update(len(part).to_bytes(8, "little"))
            hashed.update(part)
    return hashed.hexdigest()


def _of_table(table: pl.DataFrame) -> Iterator[bytes]:
    yield str(table.width).encode()
    for column in table:
        yield column.name.encode()
        yield from _of_column(column)


def _of_column(column: pl.Series) -> Iterator[bytes]:
    """Where the nulls are, the kind of value, and the values. A number's width plays no part."""
    yield column.is_null().to_numpy().astype("u1").tobytes()
    values, dtype = column.drop_nulls(), column.dtype
    if values.is_empty():
        return
    if dtype == pl.Struct:
        yield from (b"struct", *_of_table(values.struct.unnest()))
    elif dtype in (pl.List, pl.Array):
        lists = values.arr.to_list() if dtype == pl.Array else values
        yield from (b"list", _integers(lists.list.len()))
        yield from _of_column(pl.Series(lists.to_arrow().flatten()))
    elif dtype.is_float():
        # NaN has many bit patterns.
        yield from (b"float", values.fill_nan(float("nan")).to_numpy().astype("<f8").tobytes())
    elif dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128):
        yield from (b"integer", _integers(values))
    elif isinstance(dtype, pl.Datetime):
        yield f"datetime {dtype.time_zone or ''}".encode()
        yield from (_integers(values.dt.epoch("us")), _integers(values.dt.nanosecond()))
    elif dtype == pl.Duration:
        yield from (b"duration", _integers(values.dt.total_microseconds()))
    elif kind := {pl.Boolean: b"boolean", pl.Date: b"date", pl.Time: b"time"}.get(dtype.base_type()):
        yield from (kind, _integers(values.to_physical()))
    elif dtype == pl.Binary:
        yield from (b"binary", _integers(values.bin.size()), b"".join(values))
    else:
        texts = values if dtype == pl.String else pl.Series(map(str, values), dtype=pl.String)
        yield b"number" if dtype.is_numeric() else b"text"
        yield from (_integers(texts.str.len_bytes()), texts.str.join("").item().encode())


def _integers(values: pl.Series) -> bytes:
    return values.to_numpy().astype("<i8").tobytes()

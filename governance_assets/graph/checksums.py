"""Parquet files that hold their own checksum. A changed byte would otherwise be read as another value."""

import mmap
import zlib
from collections.abc import Mapping
from pathlib import Path

import polars as pl

_MARK, _BLANK = b"governance-crc32:", b"00000000"
# Facts are sorted by label and uid, so a question about a few of them passes over most groups.
_ROW_GROUP = 16_384


def write_checked(path: Path, rows: pl.DataFrame | pl.LazyFrame, metadata: Mapping[str, str] = {}) -> None:
    stated = {**metadata, "checksum": (_MARK + _BLANK).decode()}
    rows.lazy().sink_parquet(path, metadata=stated, row_group_size=_ROW_GROUP)
    place, checksum, _ = _checksums(path)
    with path.open("r+b") as file:
        file.seek(place)
        file.write(checksum)


def verify(path: Path) -> None:
    """Raises `ValueError` or `OSError` unless the file is as it was written."""
    _, found, stated = _checksums(path)
    if found != stated:
        raise ValueError(f"{path} does not match its checksum")


def _checksums(path: Path) -> tuple[int, bytes, bytes]:
    """Where the checksum stands, that of all other bytes, and the one that stands there."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.rfind(_MARK) + len(_MARK)
        end = start + len(_BLANK)
        with memoryview(content) as view:
            return start, b"%08x" % zlib.crc32(view[end:], zlib.crc32(view[:start])), content[start:end]

"""The journal's files. Each is kept twice, so one that is damaged comes back byte for byte.

Its id then stays, and so does all that counts on it: the graph's bookmark, indexes and publishing positions.
"""

import filecmp
import json
import logging
import shutil
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.checksums import verify, write_checked
from governance_assets.home import Home, replacing

HEADER = "change_set"
UNREADABLE = (OSError, KeyError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException)


class LostChangeSet(GovernanceError):
    """Neither its file nor the copy can be read."""


class JournalFiles:
    """Readers repair files too, so changes here take a short lock of their own, not the writer's."""

    def __init__(self, home: Home) -> None:
        self._home, self._folder = home, home.folder("journal")
        self._copies, self._damaged = self._folder / "copies", self._folder / "damaged"

    @property
    def last(self) -> int:
        last = max(positions_in(self._folder), default=0)
        # A copy is made after its file, so one that stands alone has lost it.
        while file_at(self._copies, last + 1).exists():
            last += 1
        return last

    def header(self, position: int) -> Any:
        with suppress(*UNREADABLE):
            return header_of(file_at(self._folder, position))
        self.repair(position)
        return header_of(file_at(self._folder, position))

    def readable(self, position: int) -> Path:
        self.header(position)
        return file_at(self._folder, position)

    def write(self, position: int, header: Mapping[str, Any], rows: pl.DataFrame) -> None:
        file, copy = self._pair(position)
        self._copies.mkdir(exist_ok=True)
        # Both are written before either counts, so a full disk leaves neither.
        with self._home.lock("journal"), replacing(copy) as second, replacing(file) as first:
            write_checked(first, rows, {HEADER: json.dumps(header)})
            shutil.copyfile(first, second)
            # No crash may leave the copy of a past that has been rewritten.
            copy.unlink(missing_ok=True)

    def repair_quickly(self) -> None:
        """Completes each pair that lacks a file, and checks the newest, which a crash is likeliest to hit."""
        files, copies = set(positions_in(self._folder)), set(positions_in(self._copies))
        for position in sorted(files ^ copies):
            self.repair(position)
        if files and not _same(*self._pair(newest := max(files))):
            self.repair(newest)

    def repair(self, position: int) -> None:
        """Reads the file to its end, and makes whichever of the two is damaged from the other."""
        file, copy = self._pair(position)
        with self._home.lock("journal"):
            if is_whole(file):
                if not _same(file, copy):
                    self._copies.mkdir(exist_ok=True)
                    _copy(file, copy)
            elif is_whole(copy):
                aside = self._set_aside(file)
                _copy(copy, file)
                logging.getLogger(__name__).warning(
                    "%s was %s, and has been restored from its copy. Nothing is lost.",
                    file,
                    f"damaged (it is kept as {aside})" if aside else "missing",
                )
            else:
                raise LostChangeSet(
                    f"The journal's file {file} is missing or damaged, and so is its copy. Restore it from a "
                    "backup. Without one, `governance rebuild --skip-damaged` goes on without that change."
                )

    def tombstone(self, position: int, header: Mapping[str, Any], rows: pl.DataFrame) -> None:
        """Writes in the place of a lost change set. What is left of that is kept."""
        for file in self._pair(position):
            self._set_aside(file)
        self.write(position, header, rows)

    def remove_leftovers(self) -> None:
        """Drafts and damaged files cannot be edited, so they go when the past is rewritten."""
        with self._home.lock("journal"):
            for file in {*self._folder.rglob(".*.draft"), *self._damaged.glob("*")}:
                file.unlink()

    def _set_aside(self, file: Path) -> Path | None:
        """It is copied rather than moved, since a position without any file would be used again."""
        if not file.exists():
            return None
        self._damaged.mkdir(exist_ok=True)
        _copy(file, aside := self._damaged / f"{file.name}.{zlib.crc32(file.read_bytes()):08x}")
        return aside

    def _pair(self, position: int) -> tuple[Path, Path]:
        return file_at(self._folder, position), file_at(self._copies, position)


def file_at(folder: Path, position: int) -> Path:
    return folder / f"{position:012d}.parquet"


def positions_in(folder: Path) -> list[int]:
    return [int(file.stem) for file in folder.glob("*.parquet") if file.stem.isdigit()]


def header_of(file: Path) -> Any:
    return _read_header(file, (stat := file.stat()).st_mtime_ns, stat.st_ino, stat.st_size)


@lru_cache(maxsize=4096)
def _read_header(file: Path, modified: int, inode: int, size: int) -> Any:
    verify(file)
    with file.open("rb") as opened:
        return json.loads(pl.read_parquet_metadata(opened)[HEADER])


def is_whole(file: Path) -> bool:
    # Not being allowed to read a file says nothing against it.
    with suppress(FileNotFoundError, ValueError):
        verify(file)
        return True
    return False


def _same(file: Path, copy: Path) -> bool:
    return file.exists() and copy.exists() and filecmp.cmp(file, copy, shallow=False)


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as draft:
        shutil.copyfile(source, draft)

"""A file's bytes, unpacked by xopen or zipfile, within the limits on size."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from xopen import xopen

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files import limits
from governance_assets.ingest.files.paths import is_hidden, unreadable

ZIP = b"PK\x03\x04"
_PACKED_SUFFIXES = frozenset({".gz", ".gzip", ".bz2", ".xz", ".zip", ".zst", ".zstd"})


def suffix(path: Path) -> str:
    """The ending that tells the format, in lower case: `.csv` for `log.CSV.gz` and for `log.csv.1`."""
    endings = [ending.lower() for ending in path.suffixes]
    return next((e for e in reversed(endings) if e not in _PACKED_SUFFIXES and not e[1:].isdigit()), "")


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    with ExitStack() as stack:
        try:
            if path.exists() and not path.is_file():
                raise GovernanceError(f"{path}: this is a folder or a pipe. Name a file saved on disk.")
            # Opened by descriptor: xopen would trust a name's ending, and downloads are often misnamed.
            file = stack.enter_context(open(os.open(path, os.O_RDONLY), "rb"))  # noqa: PTH123
        except OSError as error:
            raise unreadable(path, error) from None
        try:
            if file.peek(4).startswith(ZIP):
                stream = _only_member(path, stack.enter_context(zipfile.ZipFile(path)), stack) or file
            else:
                stream = stack.enter_context(xopen(file, "rb", threads=0))
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile):  # RuntimeError is for a password.
            raise _damaged(path) from None
        yield file if stream is file else io.BufferedReader(_Guarded(path, stream), 1 << 16)


def first_bytes(path: Path, count: int) -> bytes:
    with open_bytes(path) as stream:
        return stream.read(count)


def read_bytes(path: Path) -> bytes:
    whole = io.BytesIO()
    with open_bytes(path) as stream:
        while chunk := stream.read(1 << 22):
            whole.write(chunk)
            check_whole_size(path, max(whole.tell(), path.stat().st_size))
    return whole.getvalue()


def check_whole_size(path: Path, size: int) -> None:
    if size > limits.MAX_WHOLE_FILE:
        raise GovernanceError(
            f"{path}: a file of this kind is read whole, and may hold {limits.MAX_WHOLE_FILE:,} bytes. "
            "Split it, export rows as CSV or JSON Lines, or dump a schema without its data."
        )


def check_expansion(path: Path, size: int) -> None:
    if size > limits.FREE_EXPANSION and size > limits.MAX_EXPANSION * path.stat().st_size:
        raise GovernanceError(
            f"{path}: it unpacks to over {limits.MAX_EXPANSION} times its size. "
            "If that is right, unpack it first."
        )


def _only_member(path: Path, archive: zipfile.ZipFile, stack: ExitStack) -> Any:
    check_expansion(path, sum(member.file_size for member in archive.infolist()))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return None  # A workbook is a zip file too, and its reader wants it packed.
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not any(map(is_hidden, PurePosixPath(member.filename).parts))
    ]
    if len(members) != 1:
        raise GovernanceError(
            f"{path}: the archive holds {len(members)} files, not one. Unpack it and name the folder."
        )
    return stack.enter_context(archive.open(members[0]))


def _damaged(path: Path) -> GovernanceError:
    return GovernanceError(
        f"{path}: the compressed file is damaged, cut short or locked with a password. "
        "Copy it again, or unpack it first."
    )


class _Guarded(io.RawIOBase):
    """Reports damage, and stops unpacking at the limit."""

    def __init__(self, path: Path, stream: Any) -> None:
        self._path, self._stream, self._size = path, stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            chunk = self._stream.read(len(buffer))
        except Exception:  # Each of the decompressors that xopen chooses among has errors of its own.
            raise _damaged(self._path) from None
        self._size += len(chunk)
        check_expansion(self._path, self._size)
        buffer[: len(chunk)] = chunk
        return len(chunk)

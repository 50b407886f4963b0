"""A file's text, whatever its encoding and line ends. Every line end becomes a line feed."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files import limits
from governance_assets.ingest.files.compression import check_whole_size, open_bytes

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1e]")
STRAY = r"\x00|\x1b\[[0-9;]*m"
"""The padding of fixed-width exports, and a terminal's colour codes."""
_OR_WINDOWS = "governance_assets.windows-1252"


class NotText(GovernanceError):
    """The file holds something other than text."""


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Deciding byte by byte needs no second pass, and reads a log to which both kinds of program wrote.
codecs.register_error(_OR_WINDOWS, _as_windows_1252)


def read_text(path: Path) -> str:
    pieces, size = [], 0
    with _open_text(path) as stream:
        while piece := stream.read(1 << 22):
            size += len(piece)
            check_whole_size(path, max(size, path.stat().st_size))
            pieces.append(_cleaned(piece).replace("\n\ufeff", "\n"))
    return "".join(pieces)


def first_text(path: Path, characters: int) -> str:
    with _open_text(path) as stream:
        return _cleaned(stream.read(characters))


def read_lines(path: Path, longest: int | None = None) -> Generator[str]:
    """Each line with its line feed, in bounded memory."""
    number, longest = 0, longest or limits.MAX_LINE
    with _open_text(path) as stream:
        while line := stream.readline(longest + 1):
            number += 1
            if len(line) > longest:
                raise GovernanceError(
                    f"{path}, line {number}: the line is longer than {longest:,} characters. "
                    "Remove it, or export the file with one record on each line."
                )
            # Files that were joined end to end have a byte-order mark at each seam.
            yield _cleaned(line).removeprefix("\ufeff")


def _cleaned(text: str) -> str:
    return re.sub(STRAY, "", text) if "\0" in text or "\x1b" in text else text


@contextmanager
def _open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    with open_bytes(path) as stream:
        encoding = _encoding(path, stream.peek(4096)[:4096])
        errors = _OR_WINDOWS if encoding == "utf-8-sig" else "replace"
        with io.TextIOWrapper(stream, encoding, errors) as text:
            yield text


def _encoding(path: Path, head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # In UTF-16, every other byte of Latin text is zero.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(_CONTROL.findall(head)) > max(2, len(head) / 25):
        raise NotText(f"{path}: this is not text, Parquet or a workbook. Unpack it, or export it as CSV.")
    return "utf-8-sig"

"""The one place where a user's bytes become text. Every line end becomes a line feed."""

import codecs
import io
import logging
import re
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, BinaryIO

import chardet
from pydantic import AfterValidator

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files import limits
from governance_assets.ingest.files.compression import check_whole_size, open_bytes

STRAY = r"\x00|\x1b\[[0-9;]*m"
"""The padding of fixed-width exports, and a terminal's colour codes."""
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# With more to choose from, chardet often takes a short Windows-1252 file for Windows-1250 or Big5.
_CODE_PAGES = ("cp1252", "cp1251", "cp932")
_SAMPLE_BYTES, _BLOCK = 4096, 32
_REMEDY = "Name the file's encoding with --encoding, or with `encoding` in a spec."
# No valid text decodes to half a surrogate pair, whereas U+FFFD may be in the file itself.
_BAD_BYTES = "\udcff"
_FEW_LINES = 1000
codecs.register_error(__name__, lambda error: (_BAD_BYTES, error.end))


def known_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise GovernanceError(
            f"There is no encoding `{name}`. Use a name such as utf-8, utf-16, windows-1251 or shift-jis."
        ) from None
    return name


Encoding = Annotated[str, AfterValidator(known_encoding)]


class NotText(GovernanceError):
    """The file holds something other than text."""


class WrongEncoding(GovernanceError):
    def __init__(self, path: Path, line: int, encoding: str) -> None:
        super().__init__(f"{path}, line {line}: this line is not {encoding} text. {_REMEDY}")
        self.line = line


class TextFile:
    """A file, compressed or not, in the encoding that the user named or else that chardet finds.

    Bytes that do not fit a named encoding are an error. Under a guessed one they are replaced and noted,
    so that one damaged line does not stop a log. `verbatim` is for specs, which must be Unicode and whole.
    """

    def __init__(
        self, path: Path, encoding: str | None = None, *, verbatim: bool = False, or_pipe: bool = False
    ) -> None:
        self.path, self._verbatim = path, verbatim
        self._named = None if encoding is None else known_encoding(encoding)
        self._piped = path.read_bytes() if or_pipe and path.is_fifo() else None
        self.notes: list[str] = []
        """What the user should know of the decoding. It grows while the file is read."""

    @cached_property
    def encoding(self) -> str:
        if self._named:
            return self._named
        candidates = _UNICODE if self._verbatim else _UNICODE + _CODE_PAGES
        sample = self._sample()
        # A log that cut one statement inside a character is still UTF-8, though chardet would rule that out.
        letters = re.findall(r"[^\x00-\x7f]", sample.decode(errors="replace"))
        if 0 < 3 * letters.count("\ufffd") < len(letters):
            return "utf-8"
        guess = chardet.detect(sample, include_encodings=candidates, no_match_encoding=None)
        name = guess["encoding"] or "ascii"
        if name.lower() not in ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"):
            self.notes.append(f"It was read as {name}, which is a guess. Do letters look wrong? {_REMEDY}")
        return "utf-8" if name == "ascii" else name

    def read(self) -> str:
        pieces, size, line = [], 0, 1
        with self._open() as stream:
            while piece := stream.read(1 << 22):
                size += len(piece)
                check_whole_size(self.path, max(size, self.path.stat().st_size))
                pieces.append(self._cleaned(piece, line))
                line += piece.count("\n")
        return "".join(pieces)

    def head(self, characters: int) -> str:
        with self._open() as stream:
            text = stream.read(characters)
        if len(_CONTROL.findall(text, 0, 4096)) > max(2, min(len(text), 4096) / 25):
            raise NotText(
                f"{self.path}: this is not text, Parquet or a workbook. Unpack it, or export it as CSV."
            )
        return self._cleaned(text, 1)

    def lines(self, longest: int | None = None, *, passed: int = 0) -> Generator[str]:
        """Each line with its line feed, in bounded memory. The first `passed` are left out unchecked."""
        number, longest = passed, longest or limits.MAX_LINE
        with self._open() as stream:
            # So many characters cannot hold more lines, and counting in blocks is faster than reading lines.
            while passed > _FEW_LINES and (block := stream.read(min(passed, 1 << 18))):
                passed -= block.count("\n")
            next(islice(stream, passed, passed), None)
            while line := stream.readline(longest + 1):
                number += 1
                if len(line) > longest:
                    raise GovernanceError(
                        f"{self.path}, line {number}: the line is longer than {longest:,} characters. "
                        "Remove it, or export the file with one record on each line."
                    )
                is_clean = line.isascii() and "\0" not in line and "\x1b" not in line
                yield line if is_clean else self._cleaned(line, number)

    def log_notes(self) -> None:
        """For callers that have no report to put them in."""
        for note in self.notes:
            logging.getLogger(__name__).warning("%s: %s", self.path, note)

    def _sample(self) -> bytes:
        """The first block, and those that are not ASCII: in a large log, the first may come at the end."""
        with self._bytes() as stream:
            sample = stream.read(_BLOCK)
            while len(sample) < _SAMPLE_BYTES and (chunk := stream.read(1 << 16)):
                if not chunk.isascii() or not sample[-1:].isascii():
                    for start in range(0, len(chunk), _BLOCK):
                        block = chunk[start : start + _BLOCK]
                        # In Shift-JIS, a character's second byte may look like ASCII.
                        sample += b"" if (sample[-1:] + block).isascii() else block
        return sample[:_SAMPLE_BYTES]

    def _bytes(self) -> AbstractContextManager[BinaryIO]:
        return open_bytes(self.path) if self._piped is None else io.BytesIO(self._piped)

    @contextmanager
    def _open(self) -> Iterator[io.TextIOWrapper]:
        with self._bytes() as stream, io.TextIOWrapper(stream, self.encoding, __name__) as text:
            try:
                yield text
            except UnicodeError:  # `utf-16` was named, and there is no byte-order mark.
                raise WrongEncoding(self.path, 1, self.encoding) from None

    def _cleaned(self, text: str, line: int) -> str:
        if _BAD_BYTES in text:
            line += text.count("\n", 0, text.index(_BAD_BYTES))
            if self._named or self._verbatim:
                raise WrongEncoding(self.path, line, self.encoding)
            if not any("replaced" in note for note in self.notes):
                self.notes.append(
                    f"From line {line}, bytes that are not {self.encoding} were replaced. {_REMEDY}"
                )
            text = text.replace(_BAD_BYTES, "\ufffd")
        if not self._verbatim and ("\0" in text or "\x1b" in text):
            text = re.sub(STRAY, "", text)
        # Files that were joined end to end have a byte-order mark at each seam.
        return text.removeprefix("\ufeff").replace("\n\ufeff", "\n")

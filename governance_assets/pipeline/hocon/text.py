"""A spec file's text, however the editor saved it."""

import codecs
from pathlib import Path

from governance_assets.pipeline.hocon.problems import Place, Problem, SpecError

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(file: Path) -> str:
    """The text with plain newlines, so that a spec hashes the same on every system."""
    try:
        content = file.read_bytes()
    except FileNotFoundError:
        raise SpecError([Problem(file, None, "", "there is no such file.")]) from None
    except OSError as error:
        raise SpecError([Problem(file, None, "", f"cannot be read: {error.strerror}.")]) from None
    encoding = _encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise Place(file, line).error(
            f"this line is not {encoding.upper()} text. Save the file as UTF-8."
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    return {0: "utf-16-be", 1: "utf-16-le"}.get(content[:2].find(0), "utf-8")

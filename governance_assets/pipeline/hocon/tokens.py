"""The HOCON lexer. Tokens carry their line, and unbalanced quotes and brackets are reported here."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from governance_assets.pipeline.hocon.problems import Place

TEXT = frozenset({"word", "string", "variable", "space"})
CLOSERS = {"{": "}", "[": "]"}

# pyhocon's grammar takes about 20 Python frames a level.
MAX_DEPTH = 24

_TOKEN = re.compile(
    r"""
      (?P<newline>\n)
    | (?P<space>(?:[^\S\n]|\ufeff)+)
    | (?P<comment>(?:\#|//)[^\n]*)
    | (?P<block>\"""(?s:.*?)"{3,})
    | (?P<string>(?!\""")"(?:[^"\\\n]|\\.)*+")
    | (?P<variable>\$\{(?:(?!//)[^"{}\#\n]|"(?:[^"\\\n]|\\.)*+")*+\})
    | (?P<sign>\+=|[{}\[\],:=])
    | (?P<word>-?[0-9]+(?:\.[0-9]+)?[eE]\+[0-9]+|(?:(?!//)[^\s\ufeff\x00-\x1f$"{}\[\]:=,+\#`^?!@*&\\])+)
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    """`kind` is `newline`, one of `TEXT`, or the sign itself. A string's `text` is its value."""

    kind: str
    text: str
    place: Place
    is_block: bool = False
    """Whether it is in triple quotes, so that its lines are lines of the file."""


def scan(text: str, file: Path) -> list[Token]:
    """The tokens of a whole file, without its comments."""
    _check_blocks(text, file)
    tokens = list(scan_part(text, Place(file, 1)))
    _check_brackets(tokens, text.split("\n"))
    return tokens


def scan_part(text: str, place: Place) -> Iterator[Token]:
    position = 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            raise place.error(_why_unreadable(text[position:]))
        kind, written = str(match.lastgroup), match.group()
        if kind == "block":
            yield Token("string", written[3:-3], place, is_block=True)
        elif kind == "string":
            yield Token("string", _unescape(written, place), place)
        elif kind != "comment":
            yield Token(written if kind == "sign" else kind, written, place)
        position = match.end()
        if lines := written.count("\n"):
            place = Place(place.file, place.line + lines)


def _why_unreadable(rest: str) -> str:
    if rest.startswith('"""'):
        return 'the `"""` that opens here is never closed.'
    if rest.startswith('"'):
        return 'the `"` that opens here is not closed on this line. Text of several lines goes in `"""`.'
    if rest.startswith("${"):
        return "the `${` that opens here is not closed with `}`."
    if rest.startswith("\x00"):
        return "this is not a text file. Save it as UTF-8."
    if rest.startswith("\x1b"):
        return "this line holds a terminal's colour codes. Copy the text again without colour."
    if rest[0] < " ":
        return f"this line holds the invisible control character U+{ord(rest[0]):04X}. Remove it."
    if rest.startswith("```"):
        return "this is a Markdown code fence. Remove the lines that start with three backticks."
    if name := re.match(r"\$([A-Za-z_][\w.]*)", rest):
        return f"write a variable as `${{{name[1]}}}`, or put the text in double quotes."
    return f"`{rest[0]}` is allowed only in quoted text. Put the whole value in double quotes."


def _unescape(written: str, place: Place) -> str:
    try:
        text: str = json.loads(written, strict=False)
        text.encode()
    except ValueError:
        raise place.error(
            'a backslash in quotes must start an escape such as `\\n`. Double it, or put the text in `"""`.'
        ) from None
    return text


def _check_blocks(text: str, file: Path) -> None:
    """A block left open runs to the start of the next one, and the mistake would show only there."""
    swallowing = None
    for match in re.finditer(r'"""(?s:.*?)(?:"{3,}|(\Z))|"(?:[^"\\\n]|\\.)*+"|(?:#|//).*', text):
        if match[1] is not None:
            line = text.count("\n", 0, (swallowing or match).start()) + 1
            raise Place(file, line).error(_why_unreadable('"""'))
        if swallowing is None and "\n" in match[0] and match[0][:-3].rstrip().endswith(("=", ":")):
            swallowing = match


def _check_brackets(tokens: Sequence[Token], lines: Sequence[str]) -> None:
    def indent(token: Token) -> int:
        line = lines[token.place.line - 1].expandtabs(4)
        return len(line) - len(line.lstrip())

    opened: list[Token] = []
    # An unclosed bracket takes its parent's closer, so only the layout tells which one it was.
    suspect = None
    for token in tokens:
        if token.kind in CLOSERS:
            opened.append(token)
            if len(opened) > MAX_DEPTH:
                raise token.place.error(f"brackets are nested more than {MAX_DEPTH} deep.")
        elif token.kind in CLOSERS.values():
            if token.kind not in (CLOSERS[opener.kind] for opener in opened):
                if opened and opened[-1].place == token.place:
                    break
                raise token.place.error(f"this `{token.kind}` closes nothing. Remove it, or open it above.")
            if CLOSERS[opened[-1].kind] != token.kind:
                break
            opener = opened.pop()
            if suspect is None and indent(token) < indent(opener):
                suspect = opener
    if opened:
        opener = suspect if suspect and suspect.place > opened[-1].place else opened[-1]
        raise opener.place.error(
            f"the `{opener.kind}` that opens here is never closed. Add a `{CLOSERS[opener.kind]}`."
        )

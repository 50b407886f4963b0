"""Replaces keys and values by numbered placeholders, so that pyhocon parses only the structure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from governance_assets.pipeline.hocon.problems import Place, SpecError, key_path
from governance_assets.pipeline.hocon.tokens import CLOSERS, TEXT, Token

_ASSIGNMENTS = ("=", ":", "+=")
_ENDS = ("newline", ",", "}", "]", "end")
_FALSE_QUOTES = tuple("'\u2018\u2019\u201c\u201d\u201e")


@dataclass(frozen=True)
class Segment:
    """A sign, a newline, or (as kind `text`) the words, strings and variables between two of those."""

    kind: str
    place: Place
    tokens: tuple[Token, ...] = ()


@dataclass
class PlaceholderText:
    """`segments[number]` is what a number in `text` stands for."""

    segments: list[Segment]
    text: str = ""
    appends: set[int] = field(default_factory=set)
    includes: set[int] = field(default_factory=set)


def with_placeholders(tokens: Sequence[Token], start: Place) -> PlaceholderText:
    return _PlaceholderWriter(_segments(tokens, start)).with_placeholders()


def keys_of(tokens: Sequence[Token], place: Place) -> tuple[str, ...]:
    """The parts of a dotted key. A dot in quotes does not divide."""
    parts: list[str | None] = [None]
    for token in _trimmed(tokens):
        if token.kind not in ("word", "string", "space"):
            raise place.error(f"`{token.text}` cannot be part of a key. Is an `=` missing before it?")
        if token.kind == "string":
            parts[-1] = (parts[-1] or "") + token.text
            continue
        first, *others = token.text.split(".")
        if first:
            parts[-1] = (parts[-1] or "") + first
        parts.extend(other or None for other in others)
    if None in parts:
        raise place.error("a key is empty, or has a dot too many.")
    return tuple(map(str, parts))


def _trimmed(tokens: Sequence[Token]) -> tuple[Token, ...]:
    filled = [index for index, token in enumerate(tokens) if token.kind != "space"]
    return tuple(tokens[filled[0] : filled[-1] + 1]) if filled else ()


def _segments(tokens: Sequence[Token], start: Place) -> list[Segment]:
    segments: list[Segment] = []
    for is_text, group in groupby(tokens, lambda token: token.kind in TEXT):
        if not is_text:
            segments.extend(Segment(token.kind, token.place) for token in group)
        elif text := _trimmed(list(group)):
            segments.append(Segment("text", text[0].place, text))
    return [*segments, Segment("end", segments[-1].place if segments else start)]


class _PlaceholderWriter:
    def __init__(self, segments: list[Segment]) -> None:
        self.substituted = PlaceholderText(segments)
        self.at = 0

    @property
    def segment(self) -> Segment:
        return self.substituted.segments[self.at]

    def with_placeholders(self) -> PlaceholderText:
        self._skip_lines()
        if self.segment.kind == "[":
            raise self.segment.place.error("a spec is made of `key = value` lines, and cannot be a list.")
        braced = self._take("{")
        self.substituted.text = self._members("}" if braced else "end")
        if braced:
            self._skip_lines()
            if self.segment.kind != "end":
                raise self.segment.place.error("nothing may follow the `}` that closes the whole file.")
        return self.substituted

    def _take(self, kind: str) -> bool:
        found = self.segment.kind == kind
        self.at += found
        return found

    def _skip_lines(self) -> None:
        while self._take("newline"):
            pass

    def _members(self, closer: str) -> str:
        members = []
        self._skip_lines()
        while not self._take(closer):
            if self.segment.kind == ",":
                raise self.segment.place.error("there is a comma too many.")
            members.append(self._value(in_list=True) if closer == "]" else self._field())
            self._skip_lines()
            self._take(",")
            self._skip_lines()
        return ",".join(members)

    def _field(self) -> str:
        number, key = self.at, self.segment
        if not self._take("text"):
            raise key.place.error(f"a key is missing before `{key.kind}`.")
        if key.tokens[0][:2] == ("word", "include") and len(key.tokens) > 1:
            if self.segment.kind not in _ENDS:
                raise key.place.error('write an include as `include "file.conf"`, on a line of its own.')
            self.substituted.includes.add(number)
            return f"{number}=${{{number}}}"
        _check_quotes(key)
        name = key_path(keys_of(key.tokens, key.place))
        self._skip_lines()
        if self.segment.kind == "+=":
            self.substituted.appends.add(number)
        if self.segment.kind != "{" and not any(map(self._take, _ASSIGNMENTS)):
            raise key.place.error(
                f"`{name}` needs `=` and a value. If it belongs to the value before it, "
                "put all of that in double quotes, or a list in `[ ]`."
            )
        below = self.segment.kind == "newline"
        self._skip_lines()
        if self.segment.kind in _ENDS or (below and self._at_field()):
            raise key.place.error(f'`{name}` has no value. Write `""` for empty text, or remove it.')
        return f"{number}={self._value(in_list=False)}"

    def _at_field(self) -> bool:
        """Whether the next line sets another key, rather than holding the value of this one."""
        return (
            self.segment.kind == "text"
            and self.segment.tokens[0].kind != "variable"
            and self.substituted.segments[self.at + 1].kind in (*_ASSIGNMENTS, "{")
        )

    def _value(self, in_list: bool) -> str:
        pieces = []
        previous = None
        while self.segment.kind not in _ENDS:
            segment = self.segment
            if segment.kind in _ASSIGNMENTS:
                raise _stray(segment, in_list)
            if in_list and segment.kind in CLOSERS and previous in CLOSERS:
                raise segment.place.error(
                    "a comma is missing between two items of this list. Without it they would merge into one."
                )
            pieces.append(f"${{{self.at}}}")
            self.at += 1
            if segment.kind in CLOSERS:
                pieces.append(segment.kind + self._members(CLOSERS[segment.kind]) + CLOSERS[segment.kind])
            else:
                _check_quotes(segment)
            previous = segment.kind
        return "".join(pieces)


def _stray(sign: Segment, in_list: bool) -> SpecError:
    remedy = "Keys in a list go inside `{ }`" if in_list else "Put a comma or a new line between two keys"
    return sign.place.error(
        f"`{sign.kind}` is out of place. {remedy}, and text that holds `{sign.kind}` in double quotes."
    )


def _check_quotes(segment: Segment) -> None:
    """HOCON would keep these quotes as part of the text, which nobody means."""
    first = segment.tokens[0]
    if first.kind == "word" and first.text.startswith(_FALSE_QUOTES):
        raise segment.place.error(f'{first.text[0]} does not quote text. Use straight double quotes: ".')


def include_target(segment: Segment) -> str:
    """The file that an `include` names."""
    names = [token.text for token in segment.tokens if token.kind == "string"]
    form = "".join('"' if token.kind == "string" else token.text.strip() for token in segment.tokens[1:])
    if re.search(r"(url|classpath|package)\(", form) or any(re.match(r"\w\w+:/", name) for name in names):
        raise segment.place.error(
            "only files can be included, not a URL or a classpath. Save a copy beside the spec."
        )
    if form not in ('"', 'file(")', 'required(")', 'required(file("))') or not names[0]:
        raise segment.place.error(
            'write an include as `include "file.conf"`, with one name in double quotes.'
        )
    return names[0]

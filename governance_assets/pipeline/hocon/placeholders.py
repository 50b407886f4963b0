"""Tokens to text that pyhocon cannot misread.

pyhocon keeps no lines, alters some literals, and merges repeated keys by rules of its own. So each
key reaches it as a unique number, and each piece of a value as `${number}`; the numbers lead back
to what was written. Misplaced signs are refused here, since pyhocon lets many of them pass.
"""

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
class Run:
    """A sign, a newline, or (as kind `text`) the words, strings and variables between two of those."""

    kind: str
    place: Place
    tokens: tuple[Token, ...] = ()


@dataclass
class Masked:
    """`runs[number]` is what a number in `text` stands for."""

    runs: list[Run]
    text: str = ""
    appends: set[int] = field(default_factory=set)
    includes: set[int] = field(default_factory=set)


def mask(tokens: Sequence[Token], start: Place) -> Masked:
    return _Masker(_runs(tokens, start)).mask()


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


def _runs(tokens: Sequence[Token], start: Place) -> list[Run]:
    runs: list[Run] = []
    for is_text, group in groupby(tokens, lambda token: token.kind in TEXT):
        if not is_text:
            runs.extend(Run(token.kind, token.place) for token in group)
        elif text := _trimmed(list(group)):
            runs.append(Run("text", text[0].place, text))
    return [*runs, Run("end", runs[-1].place if runs else start)]


class _Masker:
    def __init__(self, runs: list[Run]) -> None:
        self.masked = Masked(runs)
        self.at = 0

    @property
    def run(self) -> Run:
        return self.masked.runs[self.at]

    def mask(self) -> Masked:
        self._skip_lines()
        if self.run.kind == "[":
            raise self.run.place.error("a spec is made of `key = value` lines, and cannot be a list.")
        braced = self._take("{")
        self.masked.text = self._members("}" if braced else "end")
        if braced:
            self._skip_lines()
            if self.run.kind != "end":
                raise self.run.place.error("nothing may follow the `}` that closes the whole file.")
        return self.masked

    def _take(self, kind: str) -> bool:
        found = self.run.kind == kind
        self.at += found
        return found

    def _skip_lines(self) -> None:
        while self._take("newline"):
            pass

    def _members(self, closer: str) -> str:
        members = []
        self._skip_lines()
        while not self._take(closer):
            if self.run.kind == ",":
                raise self.run.place.error("there is a comma too many.")
            members.append(self._value(in_list=True) if closer == "]" else self._field())
            self._skip_lines()
            self._take(",")
            self._skip_lines()
        return ",".join(members)

    def _field(self) -> str:
        number, key = self.at, self.run
        if not self._take("text"):
            raise key.place.error(f"a key is missing before `{key.kind}`.")
        if key.tokens[0][:2] == ("word", "include") and len(key.tokens) > 1:
            if self.run.kind not in _ENDS:
                raise key.place.error('write an include as `include "file.conf"`, on a line of its own.')
            self.masked.includes.add(number)
            return f"{number}=${{{number}}}"
        _check_quotes(key)
        name = key_path(keys_of(key.tokens, key.place))
        self._skip_lines()
        if self.run.kind == "+=":
            self.masked.appends.add(number)
        if self.run.kind != "{" and not any(map(self._take, _ASSIGNMENTS)):
            raise key.place.error(
                f"`{name}` needs `=` and a value. If it belongs to the value before it, "
                "put all of that in double quotes, or a list in `[ ]`."
            )
        below = self.run.kind == "newline"
        self._skip_lines()
        if self.run.kind in _ENDS or (below and self._at_field()):
            raise key.place.error(f'`{name}` has no value. Write `""` for empty text, or remove it.')
        return f"{number}={self._value(in_list=False)}"

    def _at_field(self) -> bool:
        """Whether the next line sets another key, rather than holding the value of this one."""
        return (
            self.run.kind == "text"
            and self.run.tokens[0].kind != "variable"
            and self.masked.runs[self.at + 1].kind in (*_ASSIGNMENTS, "{")
        )

    def _value(self, in_list: bool) -> str:
        pieces = []
        previous = None
        while self.run.kind not in _ENDS:
            run = self.run
            if run.kind in _ASSIGNMENTS:
                raise _stray(run, in_list)
            if in_list and run.kind in CLOSERS and previous in CLOSERS:
                raise run.place.error(
                    "a comma is missing between two items of this list. Without it they would merge into one."
                )
            pieces.append(f"${{{self.at}}}")
            self.at += 1
            if run.kind in CLOSERS:
                pieces.append(run.kind + self._members(CLOSERS[run.kind]) + CLOSERS[run.kind])
            else:
                _check_quotes(run)
            previous = run.kind
        return "".join(pieces)


def _stray(sign: Run, in_list: bool) -> SpecError:
    remedy = "Keys in a list go inside `{ }`" if in_list else "Put a comma or a new line between two keys"
    return sign.place.error(
        f"`{sign.kind}` is out of place. {remedy}, and text that holds `{sign.kind}` in double quotes."
    )


def _check_quotes(run: Run) -> None:
    """HOCON would keep these quotes as part of the text, which nobody means."""
    first = run.tokens[0]
    if first.kind == "word" and first.text.startswith(_FALSE_QUOTES):
        raise run.place.error(f'{first.text[0]} does not quote text. Use straight double quotes: ".')


def include_target(run: Run) -> str:
    """The file that an `include` names."""
    names = [token.text for token in run.tokens if token.kind == "string"]
    form = "".join('"' if token.kind == "string" else token.text.strip() for token in run.tokens[1:])
    if re.search(r"(url|classpath|package)\(", form) or any(re.match(r"\w\w+:/", name) for name in names):
        raise run.place.error(
            "only files can be included, not a URL or a classpath. Save a copy beside the spec."
        )
    if form not in ('"', 'file(")', 'required(")', 'required(file("))') or not names[0]:
        raise run.place.error('write an include as `include "file.conf"`, with one name in double quotes.')
    return names[0]

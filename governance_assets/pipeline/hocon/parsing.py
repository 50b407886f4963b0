"""A file and all that it includes, parsed by pyhocon into definitions."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from pyhocon import ConfigFactory, ConfigSubstitution

from governance_assets.config import Keys
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.ingest.files.text import TextFile, WrongEncoding
from governance_assets.pipeline.hocon.placeholders import (
    PlaceholderText,
    Segment,
    include_target,
    keys_of,
    with_placeholders,
)
from governance_assets.pipeline.hocon.problems import APPENDED, Place, Problem, SpecError, short_path
from governance_assets.pipeline.hocon.syntax_tree import (
    Definition,
    Fields,
    Items,
    Piece,
    Scalar,
    Span,
    Variable,
    merged,
)
from governance_assets.pipeline.hocon.tokens import Token, scan, scan_part

# pyhocon changes pyparsing's process-wide white space while it parses.
_PYHOCON = Lock()
_CONSTANTS = {"true": True, "false": False, "null": None}
_NUMBER = re.compile(r"(?:-?[0-9]+\.?[0-9]*|-\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# An include without an extension takes all of these that exist; the last one wins.
_EXTENSIONS = (".properties", ".json", ".conf")


@dataclass
class Sources:
    """What parsing came across."""

    files: list[Path] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    """Top-level keys to which a `${...}` outside them refers."""


def parse(file: Path, text: str | None = None) -> tuple[Fields, Sources]:
    sources = Sources()
    return _parse_file((file,), (), sources, text), sources


def _parse_file(chain: tuple[Path, ...], scope: Keys, sources: Sources, text: str | None = None) -> Fields:
    file = chain[-1]
    if file not in sources.files:
        sources.files.append(file)
    text = read_text(file) if text is None else text
    if file.suffix.lower() == ".properties":
        return merged(_properties(text, file, scope))
    substituted = with_placeholders(scan(text, file), Place(file, 1))
    return _PlaceholderReader(substituted, chain, scope, sources).fields(_tree(substituted.text), scope)


@lru_cache(maxsize=256)
def _tree(text: str) -> Any:
    """pyhocon builds its grammar on every call, and many specs include one file. The tree is only read."""
    with _PYHOCON:
        return ConfigFactory.parse_string(text, resolve=False)


@dataclass
class _PlaceholderReader:
    """Turns pyhocon's tree of numbers back into what was written."""

    substituted: PlaceholderText
    chain: tuple[Path, ...]
    scope: Keys
    sources: Sources

    def fields(self, tree: Any, keys: Keys) -> Fields:
        return merged(self._field(int(number), value, keys) for number, value in tree.items())

    def _field(self, number: int, value: Any, parent: Keys) -> Fields:
        segment = self.substituted.segments[number]
        if number in self.substituted.includes:
            files = _included_files(include_target(segment), segment.place, self.chain)
            return merged(_parse_file((*self.chain, file), parent, self.sources) for file in files)
        names = keys_of(segment.tokens, segment.place)
        keys = (*parent, *names)
        if number not in self.substituted.appends:
            return _nested(Definition(segment.place, keys, tuple(self._pieces(value, keys))), len(names))
        if _names(keys) != keys:
            raise segment.place.error(
                "`+=` does not work inside a list. Write the whole list with `=`.", keys
            )
        earlier = Variable(segment.place, _names(keys[len(self.scope) :]), True, _names(self.scope))
        item = Definition(segment.place, keys, tuple(self._pieces(value, (*keys, APPENDED))))
        return _nested(Definition(segment.place, keys, (earlier, Items((item,)))), len(names))

    def _pieces(self, value: Any, keys: Keys) -> Iterator[Piece]:
        for part in value.tokens:
            if isinstance(part, ConfigSubstitution):
                yield from self._text(self._run(part), keys)
            elif isinstance(part, list):
                yield Items(tuple(self._item(item, (*keys, index)) for index, item in enumerate(part)))
            else:
                yield self.fields(part, keys)

    def _run(self, mark: Any) -> Segment:
        return self.substituted.segments[int(mark.variable)]

    def _item(self, value: Any, keys: Keys) -> Definition:
        return Definition(self._run(value.tokens[0]).place, keys, tuple(self._pieces(value, keys)))

    def _text(self, segment: Segment, keys: Keys) -> Iterator[Piece]:
        for token in segment.tokens:
            spans = (Span(0, token.place, token.is_block),)
            if token.kind == "variable":
                yield self._variable(token, keys)
            elif token.kind == "word":
                yield Scalar(_literal(token.text), token.text, spans=spans)
            else:
                yield Scalar(token.text, token.text, is_space=token.kind == "space", spans=spans)

    def _variable(self, token: Token, keys: Keys) -> Variable:
        inner = token.text[2:-1]
        tokens = list(scan_part(inner.removeprefix("?"), token.place))
        if not tokens or any(part.kind not in ("word", "string", "space") for part in tokens):
            raise token.place.error(
                "write a variable as `${name}` or `${?name}`. For a default, set the key on the line before."
            )
        names = keys_of(tokens, token.place)
        if names[0] != keys[0]:
            self.sources.variables.add(names[0])
        scope = _names(self.scope)
        return Variable(token.place, names, inner.startswith("?"), scope if scope == self.scope else ())


def _names(keys: Keys) -> tuple[str, ...]:
    return tuple(key for key in keys if isinstance(key, str))


def _nested(definition: Definition, depth: int) -> Fields:
    """`a.b = 1` as `a { b = 1 }`, where the key as written has `depth` parts."""
    block = Fields({str(definition.keys[-1]): (definition,)})
    if depth == 1:
        return block
    return _nested(Definition(definition.place, definition.keys[:-1], (block,)), depth - 1)


def _literal(word: str) -> str | int | float | bool | None:
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    if not _NUMBER.fullmatch(word) or not math.isfinite(float(word)):
        return word
    try:
        return int(word)
    except ValueError:
        return float(word)


def _included_files(name: str, place: Place, chain: tuple[Path, ...]) -> list[Path]:
    named = place.file.parent / name
    is_whole = named.suffix.lower() in _EXTENSIONS
    choices = [named] if is_whole else [Path(f"{named}{end}") for end in _EXTENSIONS]
    try:
        files = [file for file in choices if file.is_file()] or ([named] if named.is_file() else [])
        beside = [] if files else [file.name for file in named.parent.glob("*") if file != place.file]
    except (OSError, ValueError):
        files, beside = [], []
    if not files:
        raise place.error(
            f"cannot include `{short_path(named)}`: no such file.{did_you_mean(named.name, beside)}"
        )
    files = [file.resolve() if ".." in file.parts else file for file in files]
    for file in files:
        if any(map(file.samefile, chain)):
            cycle = " -> ".join(link.name for link in (*chain, file))
            raise place.error(f"these files include each other in a cycle: {cycle}. Remove one include.")
    return files


def _properties(text: str, file: Path, scope: Keys) -> Iterator[Fields]:
    """Java properties, in which every value is text."""
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip() or line.lstrip().startswith(("#", "!")):
            continue
        match = re.fullmatch(r"\s*([^\s=:\\]+)\s*[=:]\s*([^\\]*)", line)
        if match is None:
            raise Place(file, number).error("write `key=value` with no backslash, or use a `.conf` file.")
        if re.fullmatch(r'".*"\s*', match[2]):
            raise Place(file, number).error(
                "in a `.properties` file the quotes would be part of the text. Remove them."
            )
        names = match[1].split(".")
        value = Scalar(match[2], match[2])
        yield _nested(Definition(Place(file, number), (*scope, *names), (value,)), len(names))


def read_text(file: Path) -> str:
    """The text with plain newlines, so that a spec hashes the same on every system."""
    try:
        return TextFile(file, verbatim=True, or_pipe=True).read()
    except WrongEncoding as error:
        raise Place(file, error.line).error(
            "this line is not Unicode text. Save the file as UTF-8."
        ) from None
    except GovernanceError as error:
        why = str(error).removeprefix(f"{file}: ")
        reason = f"cannot be read: {why}" if file.exists() else "there is no such file."
        raise SpecError([Problem(file, None, "", reason)]) from None

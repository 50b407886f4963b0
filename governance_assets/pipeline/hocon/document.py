"""A HOCON file as plain values that remember where they were written."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from governance_assets.pipeline.hocon.parsing import Sources, parse
from governance_assets.pipeline.hocon.problems import Place, Problem, SpecError, key_path
from governance_assets.pipeline.hocon.resolving import Value, resolve
from governance_assets.pipeline.hocon.syntax_tree import Scalar


class Document:
    """A spec file with its includes and variables resolved."""

    def __init__(self, path: Path, root: Value, sources: Sources, environment: Mapping[str, str]) -> None:
        self.path = path
        self.files: tuple[Path, ...] = tuple(sources.files)
        """The file, then all that it includes."""
        self.values: dict[str, Any] = _plain(root, public=False)
        self.public_values: dict[str, Any] = _plain(root, public=True)
        """The values with `${NAME}` for whatever came from the environment: safe to show and to hash."""
        self.secrets: frozenset[str] = frozenset(environment.values()) - {""}
        """The values that came from the environment."""
        self.variables: frozenset[str] = frozenset(sources.variables)
        """The top-level keys to which a `${...}` refers."""
        self._root = root
        self._environment = environment

    def locate(self, keys: Sequence[str | int], offset: int | None = None) -> tuple[Path, int]:
        """The file and line of a key, or of the nearest key around it that is written.

        With `offset`, those of that character of the key's text, which a variable may have brought.
        """
        value = self._nearest(keys)
        if offset is not None and isinstance(text := value.content, Scalar):
            for start, place, is_block in reversed(text.spans):
                if start <= offset:
                    return place.file, place.line + is_block * text.text.count("\n", start, offset)
        return value.place

    def problem(self, keys: Sequence[str | int], message: str, offset: int | None = None) -> Problem:
        """A problem at a key. Values from the environment are taken out of the message."""
        message = self.redact(message)
        # A check of such a value may quote just a part of it, such as the password in a URL.
        public = str(_plain(self._nearest(keys), public=True))
        parts = {
            part: f"${{{name}}}"
            for name, secret in self._environment.items()
            if f"${{{name}}}" in public
            for part in re.findall(r"[^\s:/@?&=;,]{4,}", secret)
        }
        return Problem(*self.locate(keys, offset), key_path(keys), _replaced(message, parts))

    def written(self, keys: Sequence[str | int]) -> str:
        """A single value's spelling, which a number loses: `1.10`, `007`."""
        content = self._nearest(keys).content
        return content.text if isinstance(content, Scalar) else ""

    def redact(self, text: str) -> str:
        """The text with `${NAME}` in place of each value from the environment."""
        names = {
            spelling: f"${{{name}}}"
            for name, secret in self._environment.items()
            for spelling in (secret, secret.strip(), secret.lower(), secret.upper(), repr(secret)[1:-1])
            if spelling.strip()
        }
        return _replaced(text, names)

    def _nearest(self, keys: Sequence[str | int]) -> Value:
        value = self._root
        for key in keys:
            content = value.content
            if isinstance(content, dict) and isinstance(key, str) and key in content:
                value = content[key]
            elif isinstance(content, list) and isinstance(key, int) and 0 <= key < len(content):
                value = content[int(key)]
            else:
                break
        return value


def read_hocon(path: Path | str) -> Document:
    """Read a spec file. Raises `SpecError`."""
    file = Path(path)
    try:
        fields, sources = parse(file)
        root, environment = resolve(fields, Place(file, 1), os.environ)
        return Document(file, root, sources, environment)
    except RecursionError:
        raise SpecError(
            [Problem(file, None, "", "its keys, includes or variables nest too deeply.")]
        ) from None


def read_generated(text: str, place: Place) -> Document:
    """Read text that was made from what is written at `place`, where its problems are then shown."""

    def placed(value: Value) -> Value:
        if isinstance(content := value.content, dict):
            return Value(place, {key: placed(child) for key, child in content.items()})
        return Value(
            place, list(map(placed, content)) if isinstance(content, list) else replace(content, spans=())
        )

    fields, sources = parse(place.file, text)
    root, environment = resolve(fields, place, os.environ)
    return Document(place.file, placed(root), sources, environment)


def _plain(value: Value, public: bool) -> Any:
    content = value.content
    if isinstance(content, dict):
        return {key: _plain(child, public) for key, child in content.items()}
    if isinstance(content, list):
        return [_plain(child, public) for child in content]
    return content.public if public and content.public else content.value


def _replaced(text: str, names: Mapping[str, str]) -> str:
    if not names:
        return text
    # A value such as `1` or `on` would otherwise be cut out of the middle of other words.
    patterns = [
        re.escape(secret) if len(secret) > 3 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        for secret in sorted(names, key=len, reverse=True)
    ]
    already_hidden = map(re.escape, names.values())
    return re.sub("|".join([*already_hidden, *patterns]), lambda match: names.get(match[0], match[0]), text)

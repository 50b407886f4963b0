"""Writes values as readable, commented HOCON."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from governance_assets.config import Keys

_BARE = re.compile(r"(?!true|false|null|include$)[A-Za-z_][A-Za-z0-9_]*")
_WIDTH = 110
_ORDER = (
    *("description", "schedule", "window", "depends_on", "provides", "retrieve", "train", "persist"),
    *("parameters", "queries", "combine", "on", "how", "stages", "before", "model", "after"),
)


@dataclass(frozen=True)
class HoconWriter:
    notes: Mapping[Keys, str]
    """The comment above each key or list item."""
    environment: Collection[str]
    """Each `${NAME}` that must stay a variable."""

    def text(self, values: Mapping[str, Any]) -> str:
        blocks = ("\n".join(self._entry((key,), values[key], "")) for key in _ordered(values))
        return "\n\n".join(blocks) + "\n"

    def _entry(self, keys: Keys, value: Any, indent: str) -> Iterator[str]:
        if note := self.notes.get(keys):
            yield f"{indent}# {' '.join(note.split())}"
        start = indent if isinstance(keys[-1], int) else indent + _opening(keys[-1], value)
        line = self._inline(value)
        noted = any(len(other) > len(keys) and other[: len(keys)] == keys for other in self.notes)
        if isinstance(value, str) and "\n" in value.strip() and self._fits_triple_quotes(value):
            yield f'{start}"""'
            yield from (f"{indent}  {row}".rstrip() for row in dedent(value).strip("\n").rstrip().split("\n"))
            yield f'{indent}"""'
        elif not isinstance(value, dict | list) or not (noted or "\\n" in line or len(start + line) > _WIDTH):
            yield start + line
        else:
            inner: Any = range(len(value)) if isinstance(value, list) else value
            yield start + line[0]
            inner = _ordered(inner) if len(keys) == 1 and isinstance(value, dict) else inner
            for key in inner:
                yield from self._entry((*keys, key), value[key], indent + "  ")
            yield indent + line[-1]

    def _inline(self, value: Any) -> str:
        if isinstance(value, dict):
            fields = ", ".join(_opening(key, child) + self._inline(child) for key, child in value.items())
            return f"{{ {fields} }}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._inline, value))}]"
        if not isinstance(value, str):
            return json.dumps(value)
        if '"' in value and "\n" not in value and self._fits_triple_quotes(value):
            return f'"""{value}"""'
        pieces = [piece for piece in re.split(r"(\$\{\w+\})", value) if piece]
        if any(piece in self.environment for piece in pieces):
            return "".join(piece if piece in self.environment else json.dumps(piece) for piece in pieces)
        return _quoted(value)

    def _fits_triple_quotes(self, text: str) -> bool:
        plain = text.replace("\n", "").isprintable() and '"""' not in text and not text.endswith('"')
        return plain and not any(variable in text for variable in self.environment)


def _ordered(values: Iterable[str]) -> list[str]:
    return sorted(values, key=lambda key: _ORDER.index(key) if key in _ORDER else len(_ORDER))


def _quoted(text: str) -> str:
    return text if _BARE.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _opening(key: str, value: Any) -> str:
    return _quoted(key) + (" " if isinstance(value, dict) else " = ")

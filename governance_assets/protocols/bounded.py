"""Keeps an answer small enough for an assistant's context."""

import json
from typing import Any

MOST_CHARACTERS, _LONGEST_TEXT = 20_000, 1000


def bounded(answer: dict[str, Any]) -> str:
    """As JSON. Lists are cut until it fits, and each says how many items it lost."""
    for most in (100, 50, 25, 10, 5, 2, 1):
        text = json.dumps(
            _cut(answer, most, _LONGEST_TEXT if most > 10 else 200), default=str, ensure_ascii=False
        )
        if len(text) <= MOST_CHARACTERS:
            return text
    return json.dumps({"error": "The answer is too large. Ask for less."})


def _cut(value: Any, most: int, longest: int) -> Any:
    match value:
        case str() if len(value) > longest:
            return value[:longest] + "…"
        case dict():
            return {key: _cut(item, most, longest) for key, item in value.items()}
        case list() | tuple():
            more = [f"… and {len(value) - most:,} more"] * (len(value) > most)
            return [*(_cut(item, most, longest) for item in value[:most]), *more]
    return value

"""Values as short text, for tables that people read."""

import re
from collections.abc import Sequence
from datetime import datetime


def cell_text(value: object, longest: int | None = None) -> str:
    text = " ".join(_text(value).split())
    return text if longest is None or len(text) <= longest else text[: longest - 1] + "…"


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.4g}" if abs(value) < 1000 else f"{value:.2f}".removesuffix(".00")
        case datetime():
            return value.isoformat(" ", "seconds").removesuffix("+00:00")
        case {"name": str(name), "value": float(number), **rest} if not rest:
            return f"{name}: {number:.2g}"
        case dict():
            return "{" + ", ".join(f"{key}: {_text(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return ", ".join(f"[{_text(item)}]" if isinstance(item, list) else _text(item) for item in value)
    return str(value)


def as_markdown_text(text: str) -> str:
    """On one line, with nothing that Markdown would act on. The joiner keeps `@name` from notifying."""
    return re.sub(
        r"[\\`*\[\]<>|~&#!$]|(?<![^\W_])_|_(?![^\W_])|(?<=:)/", r"\\\g<0>", " ".join(text.split())
    ).replace("@", "@\u2060")


def first_few(names: Sequence[object], most: int, total: int = 0) -> str:
    """`a, b and 3 more`. `total` counts them, if `names` holds only some."""
    more = max(total, len(names)) - most
    return ", ".join(map(str, names[:most])) + f" and {more:,} more" * (more > 0)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"

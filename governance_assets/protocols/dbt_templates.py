"""Reads a dbt model as SQL, with every character where it was."""

import re
from collections.abc import Callable
from typing import NamedTuple

_TEMPLATE = re.compile(r"\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)|\{#.*?(?:#\}|\Z)", re.DOTALL)
_CALL = re.compile(r"\{\{-?\s*(ref|source|config)\s*\(")
_NAME = re.compile(r"""[(,]\s*['"]([\w$]+)['"]""")
_OPEN_NAME = re.compile(r"""\{\{-?\s*(?:ref\s*\(|source\s*\(\s*['"]\w+['"]\s*,)\s*['"](\w*)\Z""")


class Model(NamedTuple):
    sql: str
    is_dbt: bool
    is_whole: bool
    """False if a macro or a condition hides part of what runs."""


def as_sql(text: str, is_known: Callable[[str], bool]) -> Model:
    """`ref` and `source` become their tables' names, other expressions a value, and the rest spaces."""
    kinds = set()

    def replaced(found: re.Match[str]) -> str:
        call, blank = _CALL.match(found[0]), re.sub(r"[^\r\n]", " ", found[0])
        kinds.add(kind := call[1] if call else found[0][1])
        if kind in ("ref", "source") and (names := list(_NAME.finditer(found[0]))):
            # A source's name is often that of its schema.
            dotted = ".".join(name[1] for name in names[-2:])
            name = dotted if kind == "source" and is_known(dotted) else names[-1][1]
            end = names[-1].end(1)
            return blank[: end - len(name)] + name + blank[end:]
        return "0" + blank[1:] if kind == "{" else blank

    sql = _TEMPLATE.sub(replaced, text)
    return Model(sql, not kinds.isdisjoint({"ref", "source"}), kinds.isdisjoint("{%"))


def is_in_template(text: str, offset: int) -> bool:
    spans = (found for found in _TEMPLATE.finditer(text) if found.start() < offset <= found.end())
    return any(offset < found.end() or not found[0].endswith(("}}", "%}", "#}")) for found in spans)


def name_being_typed(text: str, offset: int) -> str | None:
    """The start of the table's name in an unfinished `ref` or `source`."""
    found = _OPEN_NAME.search(text, max(offset - 500, 0), offset)
    return found[1] if found else None

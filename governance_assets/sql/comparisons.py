"""The literals that a statement compares its columns with."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from governance_assets.sql.outline import Outline
from governance_assets.sql.redaction import VALUE_KINDS
from governance_assets.sql.tokens import RESERVED, Token, scan, tag_at, unquoted

_OPERATORS = {"!=": "<>", "==": "=", "IN": "="} | {o: o for o in ("=", "<>", "<", ">", "<=", ">=", "LIKE")}
_BEFORE = frozenset({"WHERE", "AND", "OR", "ON", "NOT", "WHEN", "HAVING", "("})
_AFTER = RESERVED | {"", ")", ";", ",", "::"}
_CREDENTIAL = re.compile(r"passw|passphrase|pwd|secret|token|api_?key|credential")
_PLAIN = re.compile(r"""[nN]?('[^\\\n]*'|"[^\\\n]*")""")
LONGEST, MOST_IN_LIST = 100, 20


class Slot(NamedTuple):
    """A place for a value. It is the same in all statements of one shape, so it is found once."""

    tables: str
    """Those that the column may belong to, as written, one on each line."""
    column: str
    operator: str
    token: int
    is_list: bool


def slots_in(tokens: Sequence[Token]) -> list[Slot]:
    """From redacted tokens. A column that may come out of a subquery has none: it could be any other."""
    slots = []
    for block in Outline(tokens).blocks:
        for name in block.references:
            tag = tag_at(tokens, name.end)
            if tag not in _OPERATORS or tag_at(tokens, name.start - 1) not in _BEFORE:
                continue
            at = name.end + 1 + (tag == "IN")
            if at >= len(tokens) or tokens[at].kind not in VALUE_KINDS or _CREDENTIAL.search(name.name):
                continue
            sources = [source for source in block.sources if name.qualifier in ("", source.key)]
            if sources and all(s.parts and not s.block for s in sources) and tag_at(tokens, at + 1) in _AFTER:
                tables = "\n".join(sorted({".".join(part.text for part in s.parts) for s in sources}))
                slots.append(Slot(tables, name.name, _OPERATORS[tag], at, tag == "IN"))
    return slots


def values_at(slot: Slot, tokens: Sequence[Token], sql: str, dialect: str) -> Iterator[tuple[int, str]]:
    """Where each ends, and its standard SQL. Signs and the rest of a list come from the text."""
    first = tokens[slot.token]
    if sql[first.start : first.end] != first.text:
        return
    rest = islice(scan(sql, dialect, first.start), 2 * MOST_IN_LIST) if slot.is_list else (first,)
    for token in rest:
        if token.tag in (")", "("):
            return
        if len(token.text) > LONGEST:
            continue
        if token.kind == "number":
            negative = "-" in sql[max(token.start - 2, 0) : token.start]
            yield token.end, "-" * negative + token.text
        elif token.kind == "string" and (plain := _PLAIN.fullmatch(token.text)):
            text = unquoted(token._replace(text=plain[1])).encode(errors="replace").decode()
            yield token.end, "'" + text.replace("'", "''") + "'"
        elif token.text.upper() in ("TRUE", "FALSE"):
            yield token.end, token.text.upper()

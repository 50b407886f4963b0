"""Statements of which a warehouse kept only the beginning."""

from dataclasses import replace

from governance_assets.sql.parse import Parsed, parse
from governance_assets.sql.tokens import RESERVED, scan

MARK = " …"
_MAY_END = frozenset({")", "]", "*", "END", "NULL", "ASC", "DESC"})


def certain_part(sql: str, dialect: str) -> str:
    """Without the last name, which the cut may have shortened, and without the words that led up to it."""
    tokens = list(scan(sql, dialect))
    if len(tokens) < 2 or tokens[-1].tag == ";":
        return sql
    last = tokens[-1] if tokens[-1].tag == ")" else tokens.pop()
    while len(tokens) > 2 and "." in (last.tag, tokens[-1].tag):
        last = tokens.pop()
    while len(tokens) > 1 and (tokens[-1].kind == "symbol" or tokens[-1].tag in RESERVED):
        if tokens[-1].tag in _MAY_END:
            break
        tokens.pop()
    unclosed = sum((token.tag == "(") - (token.tag == ")") for token in tokens)
    return sql[: tokens[-1].end] + ")" * unclosed


def parse_cut(part: str, dialect: str) -> Parsed:
    parsed = parse(part, dialect)
    status = "failed" if parsed.status == "failed" else "partial"
    return replace(parsed, status=status, error="the warehouse cut its text short")  # type: ignore[arg-type]

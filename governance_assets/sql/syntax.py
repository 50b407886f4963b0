"""Calls sqlglot: redacted tokens in, a syntax tree out."""

import logging
import re
from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect

from governance_assets.sql.ir import POSITION
from governance_assets.sql.limits import excess
from governance_assets.sql.redaction import VALUE_KINDS, redacted
from governance_assets.sql.shape import laid_out
from governance_assets.sql.tokens import (
    BEFORE_TABLE,
    DOUBLE_QUOTES_STRINGS,
    RESERVED,
    Token,
    scan,
    tag_at,
    unquoted,
)

UNKNOWN = "__unknown__"
"""Stands in for a name that a placeholder hides."""
HASH = "__hash__"
"""Stands in for the `#` of a temporary table, which sqlglot drops from the name."""
DOT = "__dot__"
"""Stands in for a dot in the name of a database link."""
CALL, METHOD = "__call__", "__method__"
"""Before a function's name, these keep sqlglot from knowing it."""

PATTERN = "__pattern__"
"""Before a regular expression in hexadecimal, which rides along in a star's list of columns to leave out."""

_BEFORE_STRING = frozenset({"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL", "ZONE", "ESCAPE", "LIKE"})
_TEMPLATED = re.compile(r"\{\{.*\}\}|\$\{\w+\}")
_MARKS = re.compile(rf"( \+ {METHOD})|{CALL}", re.IGNORECASE)
_quiet = ContextVar("quiet", default=False)
# sqlglot warns about what it does not support by quoting it. Such statements get a status instead.
logging.getLogger("sqlglot").addFilter(lambda _: not _quiet.get())


def tree_of(text: str, dialect: str) -> exp.Expr | None:
    """The tree of one statement, or None where sqlglot does not understand it."""
    quiet = _quiet.set(True)
    try:
        trees = _dialect(dialect).parse(text)
    except Exception:  # Odd input also makes sqlglot raise IndexError, ValueError and the like.
        return None
    finally:
        _quiet.reset(quiet)
    return None if len(trees) != 1 or isinstance(trees[0], exp.Command) else trees[0]


def understands(sql: str, dialect: str) -> bool:
    tokens = [token for token in redacted(sql, dialect) if token.tag != ";"]
    return not excess(tokens) and tree_of(text_of(tokens, dialect), dialect) is not None


def written(node: exp.Expr, dialect: str) -> str:
    """An expression as SQL with `?` for each value. It uses up the tree."""
    quiet = _quiet.set(True)
    try:
        text = _dialect(dialect).generate(node, copy=False)
    except Exception:  # The text only explains lineage, which stands without it.
        return "..."
    finally:
        _quiet.reset(quiet)
    if "__" in text:
        text = _MARKS.sub(lambda mark: "." if mark[1] else "", text)
    return laid_out(redacted(text, dialect) if "(" in text else list(scan(text, dialect)))


@cache
def function_names(dialect: str) -> frozenset[str]:
    """The functions that sqlglot knows, and that have no syntax of their own."""
    parser = _dialect(dialect).parser_class
    special = {*parser.FUNCTION_PARSERS, *_dialect(dialect).tokenizer_class.KEYWORDS}
    return frozenset(parser.FUNCTIONS.keys() - special)


def text_of(tokens: Sequence[Token], dialect: str, *, pivot_values: bool = False) -> str:
    """SQL for sqlglot, which is shown no value unless it is asked to name a PIVOT's columns after them."""
    pieces = []
    end, pivots = -1, False
    for index, token in enumerate(tokens):
        text = token.text
        if token.kind in VALUE_KINDS:
            named = pivots and token.kind in ("string", "number") and _is_pivot_value(tokens, index)
            text = text if named else _placeholder(tokens, index)
        elif token.kind == "quoted" or (token.kind == "word" and text[0].isdigit()):
            quote = "`" if dialect in DOUBLE_QUOTES_STRINGS else '"'
            name = unquoted(token).replace(quote, quote * 2)
            if "{" in name:
                name = ".".join(UNKNOWN if _TEMPLATED.search(part) else part for part in name.split("."))
            text = quote + (name.replace("#", HASH) if name.startswith("#") else name) + quote
        elif token.kind == "variable" and text[0] == "$":
            text = _placeholder(tokens, index)
        elif token.kind == "word" and (text[0] == "#" or (dialect == "teradata" and "#" in text)):
            text = text.replace("#", HASH)
        elif token.kind == "word" and "@" in text:
            text = text.replace(".", DOT)
        elif token.kind == "word" and text[0] == POSITION:
            text = f'"{text}"'
        elif token.tag == "PIVOT":
            pivots = pivot_values
        apart = token.start != end or (token.kind != "symbol" and tokens[index - 1].kind != "symbol")
        pieces.append(" " + text if apart else text)
        end = token.end
    return "".join(pieces).lstrip()


def _placeholder(tokens: Sequence[Token], index: int) -> str:
    token, before, after = tokens[index], tag_at(tokens, index - 1), tag_at(tokens, index + 1)
    if token.kind in ("string", "open"):
        return "'0'"
    if token.kind == "number":
        return "0"
    if token.text.upper() in ("NULL", "TRUE", "FALSE"):
        return token.text
    if before == "FROM" and _is_operand_of_from(tokens, index):
        return "0"
    if before in BEFORE_TABLE or before in (".", "AS") or after == ".":
        return UNKNOWN
    if before == "(" and tag_at(tokens, index - 2) in ("IDENTIFIER", "TABLE"):
        return f"'{UNKNOWN}'"
    if before == "IN":
        return "(0)"
    return "'0'" if before in _BEFORE_STRING or tag_at(tokens, index - 2) == "AGAINST" else "0"


def _is_operand_of_from(tokens: Sequence[Token], index: int) -> bool:
    """As in `IS DISTINCT FROM ?` and `SUBSTRING(a FROM ?)`, where no table is meant."""
    depth = 0
    for position in range(index - 2, max(index - 50, -1), -1):
        tag = tokens[position].tag
        depth += (tag == ")") - (tag == "(")
        if depth < 0:
            return tokens[position - 1].tag in ("SUBSTRING", "OVERLAY", "TRIM", "EXTRACT")
        if position == index - 2 and tag == "DISTINCT":
            return True
    return False


def _is_pivot_value(tokens: Sequence[Token], index: int) -> bool:
    """Whether a value is in the list of `FOR column IN (...)` or `ON column IN (...)`."""
    depth = 0
    for position in range(index - 1, max(index - 2000, 0), -1):
        tag = tokens[position].tag
        depth += (tag == ")") - (tag == "(")
        if tag == "IN" and depth < 0:
            earlier = (token.tag for token in reversed(tokens[max(0, position - 20) : position]))
            return next((word for word in earlier if word in RESERVED), "") in ("FOR", "ON")
        if tag in RESERVED and tag != "AS":
            break
    return False


@cache
def _dialect(name: str) -> Dialect:
    return Dialect.get_or_raise(name)

"""Marks the tokens that are literals, so that they are never stored.

Fingerprinting and parsing both start here, so statements with one fingerprint have one IR.
"""

import re
from dataclasses import dataclass, field

from governance_assets.sql.passwords import without_passwords
from governance_assets.sql.quoted_sql import with_sql_revealed
from governance_assets.sql.tokens import (
    BEFORE_TABLE,
    DOUBLE_QUOTES_STRINGS,
    MYSQL,
    RESERVED,
    TSQL,
    Token,
    closing,
    comma_separated,
    first_of,
    is_name,
    scan,
    tag_at,
    unquoted,
    words,
)

VALUE_KINDS = frozenset({"string", "number", "parameter", "template", "open"})
_SIZED_TYPES = words(
    """BIGINT BIGNUMERIC BINARY BIT CHAR CHARACTER DATETIME2 DATETIMEOFFSET DEC DECIMAL DOUBLE FLOAT INT
    NCHAR NUMBER NUMERIC NVARCHAR NVARCHAR2 SMALLINT TINYINT VARBINARY VARCHAR VARCHAR2 VARYING"""
)
_CLAUSES = words(
    """SELECT FROM WHERE GROUP ORDER HAVING LIMIT OFFSET FETCH QUALIFY WINDOW UNION SET VALUES INTO FOR
    CREATE ALTER DECLARE INSERT UPDATE DELETE EXEC EXECUTE PRINT COPY ;"""
)
_KEYWORDS = _CLAUSES | {"PIVOT", "TRUE", "FALSE", "NULL"}
_AFTER_ORDINAL = RESERVED | {"", ",", ")", ";", "NULLS", "WINDOW", "OPTION"}
_COMPARISONS = frozenset({"=", "<>", "!=", "<", ">", "<=", ">=", "LIKE", "ILIKE", "BETWEEN"})
_BEGINS_BODY = frozenset({"BEGIN", "DECLARE", "SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"})
_BEFORE_STRING = re.compile(r"DATE\w*|TIME\w*|BINARY|JSON|DISTINCTROW|[NXBE]|\w*_\w*")
_UNLIKE_A_NAME = re.compile(r'@|://|^"%|%"$|^"[-+\d ().:/]+"$')
_PARAMETER = re.compile(r"@p?_?\d+", re.IGNORECASE)


@dataclass
class _Frame:
    """One level of parentheses. `start` is where its current list item begins in the output."""

    opener: str = ""
    start: int = 0
    clause: str = ""
    in_pivot: bool = False
    items: set[tuple[str, ...]] = field(default_factory=set)
    rows: set[tuple[str, ...]] = field(default_factory=set)


def redacted(sql: str, dialect: str, *, pivot_values: bool = False) -> list[Token]:
    """The tokens, with every value of a kind in VALUE_KINDS and with repeated list items dropped."""
    return redact(list(scan(sql, dialect)), dialect, [], pivot_values=pivot_values)


def redact(
    tokens: list[Token], dialect: str, values: list[Token], *, pivot_values: bool = False
) -> list[Token]:
    """Adds to `values` the literals that are plain values, also those that it drops."""
    tokens = without_passwords(with_sql_revealed(tokens, dialect))
    tokens = tokens if pivot_values else _without_pivot_names(tokens, dialect)
    out: list[Token] = []
    frames = [_Frame()]
    frame, closed, before = frames[0], frames[0], ""
    for index, token in enumerate(tokens):
        kind, tag = token.kind, token.tag
        if kind == "word" and tag not in _KEYWORDS:
            pass
        elif tag in ("(", "["):
            # A row is any parenthesis in a VALUES list; `clause` is reset by whatever ends the list.
            row = frame.clause == "VALUES" and before in ("VALUES", ",")
            opener = "row" if row else "IN" if before == "ARRAY" and tag == "[" else before
            if opener in ("CHAR", "NCHAR") and len(out) > 1 and _is_call(out[-2]):
                opener = ""
            pivot = before in ("PIVOT", "UNPIVOT") or (before == "IN" and frame.in_pivot)
            frame = _Frame(opener, len(out) + 1, in_pivot=pivot)
            frames.append(frame)
        elif tag in (",", ")", "]"):
            if frame.opener == "IN" and not frame.in_pivot and not frame.clause:
                _drop_if_repeated(out, frame.start, frame.items)
                frame.start = len(out) + 1
            if tag != "," and len(frames) > 1:
                closed, frame = frames.pop(), frames[-1]
                if closed.opener == "row" and _drop_if_repeated(out, closed.start - 1, frame.rows):
                    before = tag
                    continue
        elif tag == "PIVOT" and tag_at(tokens, index + 1) != "(":
            frame.in_pivot = True
        elif tag in _CLAUSES and before != ".":
            frame.clause = tag
            frame.rows.clear()
        elif kind == "number" and _is_structural(token, before, tag_at(tokens, index + 1), frame, dialect):
            token = token._replace(kind="symbol", tag=token.text)
        elif token.text == "?" and dialect == "postgres" and _is_key_test(tokens, index):
            token = token._replace(kind="symbol", tag="?")
        elif kind in VALUE_KINDS:
            assigns = dialect in TSQL and before in ("SELECT", ",") and tag_at(tokens, index + 1) == "="
            names = before == "AS" or assigns or _ends_output(tokens, index, closed.opener, dialect)
            if names and _is_alias(token, frame, dialect):
                token = token._replace(kind="quoted")
            else:
                values.append(token)
                if before in ("-", "+") and (len(out) < 2 or _expects_operand(out[-2])):
                    out.pop()
        elif _is_value(token, before, tag_at(tokens, index + 1), frame, dialect) and not _picks_columns(out):
            token = token._replace(kind="parameter", tag="")
        out.append(token)
        before = token.tag
    return out


def _without_pivot_names(tokens: list[Token], dialect: str) -> list[Token]:
    """T-SQL and DuckDB write a PIVOT's values as names, and Snowflake calls its columns `"'value'"`."""
    pivots = [index for index, token in enumerate(tokens) if token.tag == "PIVOT"]
    if not pivots:
        return tokens
    hidden = {unquoted(t).lower() for t in tokens if t.kind == "quoted" and t.text[1:2] == "'"}
    for index in pivots:
        start = first_of(tokens, ("IN", ")", ";"), index + 1 + (tag_at(tokens, index + 1) == "("))
        if (tag_at(tokens, start), tag_at(tokens, start + 1)) == ("IN", "("):
            items = comma_separated(tokens[start + 2 : closing(tokens, start + 1)])
            hidden.update(unquoted(item[0]).lower() for item in items if len(item) == 1 and is_name(item[0]))
    hidden -= {"true", "false"}
    blank = "`?`" if dialect in DOUBLE_QUOTES_STRINGS else '"?"'
    return [
        token._replace(kind="quoted", text=blank, tag="")
        if is_name(token) and unquoted(token).lower() in hidden and not _is_other_name(tokens, index)
        else token
        for index, token in enumerate(tokens)
    ]


def _is_other_name(tokens: list[Token], index: int) -> bool:
    """A table or a function, which is only spelled like the value."""
    start = index
    while tag_at(tokens, start - 1) == ".":
        start -= 2
    return tag_at(tokens, start - 1) in BEFORE_TABLE or tag_at(tokens, index + 1) in ("(", ".")


def _drop_if_repeated(out: list[Token], start: int, seen: set[tuple[str, ...]]) -> bool:
    # A row's variables may hold what a query read, so each of them counts.
    is_row = start < len(out) and out[start].tag == "("
    item = tuple(
        "?"
        if t.kind in VALUE_KINDS or (t.kind == "variable" and (not is_row or _PARAMETER.fullmatch(t.text)))
        else t.text
        for t in out[start:]
    )
    if item in seen and out[start - 1].tag == ",":
        del out[start - 1 :]
        return True
    seen.add(item)
    return False


def _is_structural(number: Token, before: str, after: str, frame: _Frame, dialect: str) -> bool:
    """Whether a number is an ordinal or the length of a type."""
    if not number.text.isdigit():
        return False
    if frame.opener in _SIZED_TYPES and before in ("(", ",") and after in (",", ")"):
        return len(number.text) <= 8
    if before == "#" and dialect == "duckdb":
        return len(number.text) <= 3
    ordered = frame.clause in ("GROUP", "ORDER") and before in ("BY", ",")
    return ordered and after in _AFTER_ORDINAL and len(number.text) <= 3


def _is_call(before: Token) -> bool:
    """CHAR(115) is a type after a name or a cast, and elsewhere a function that spells out a value."""
    return before.tag not in ("AS", "::") and _expects_operand(before)


def _ends_output(tokens: list[Token], index: int, last_opener: str, dialect: str) -> bool:
    """Whether a value stands right after a whole expression, where only an alias can."""
    if (
        tag_at(tokens, index + 1) not in (",", "FROM")
        or index < 2
        or not (dialect in TSQL or dialect in MYSQL)
    ):
        return False
    before = tokens[index - 1]
    if before.tag in (")", "END"):
        return before.tag == "END" or last_opener != "TOP"
    if dialect in TSQL:
        return is_name(before) and before.tag not in ("ZONE", "PERCENT", "TIES")
    alone = tokens[index - 2].tag in ("SELECT", ",") and not _BEFORE_STRING.fullmatch(before.tag)
    return is_name(before) and (tokens[index - 2].tag == "." or alone)


def _is_key_test(tokens: list[Token], index: int) -> bool:
    """Whether a `?` is PostgreSQL's operator, as in `doc ? 'key'`, and not a parameter."""
    if not 0 < index < len(tokens) - 1 or _expects_operand(tokens[index - 1]):
        return False
    after = tokens[index + 1]
    return after.kind in ("string", "parameter") or after.tag in ("|", "&")


def _is_alias(token: Token, frame: _Frame, dialect: str) -> bool:
    allowed = dialect in TSQL or dialect in MYSQL or dialect in ("sqlite", "")
    return allowed and frame.clause == "SELECT" and token.kind == "string" and token.text[0] in "'\""


def _is_value(token: Token, before: str, after: str, frame: _Frame, dialect: str) -> bool:
    if token.tag in ("TRUE", "FALSE"):
        return before not in ("IS", "NOT", ".")
    if token.tag == "NULL":
        return before in ("=", ",", "(", "THEN", "ELSE")
    if token.kind == "quoted" and token.text[0] in '"`' and after != ".":
        listed = frame.opener in ("IN", "row") and not frame.clause and not frame.in_pivot
        if listed or before in _COMPARISONS or before in ("THEN", "ELSE"):
            # With no dialect to say whether this is a name or a string, the safe reading is a string.
            unsure = dialect in ("", "sqlite") and token.text[0] == '"'
            return unsure or bool(_UNLIKE_A_NAME.search(token.text))
    return False


def _picks_columns(before: list[Token]) -> bool:
    """After `* ILIKE` comes a pattern of names."""
    tags = [token.tag for token in before[-3:] if token.tag != "NOT"]
    return tags[-2:] in (["*", "LIKE"], ["*", "ILIKE"])


def _expects_operand(token: Token) -> bool:
    if token.kind == "symbol":
        return token.tag not in (")", "]") and not token.tag.isdigit()
    return token.tag in RESERVED and token.tag not in ("END", "NULL")

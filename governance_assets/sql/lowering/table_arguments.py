"""Functions that are given a table or a query, reworded as what they read."""

from governance_assets.sql.lowering.recovery import name_at
from governance_assets.sql.quoted_sql import LOOKS_UP, TAKE_NO_ATTRIBUTE, TAKE_QUERY, TAKE_TABLE
from governance_assets.sql.syntax import CALL
from governance_assets.sql.tokens import (
    Token,
    closing,
    comma_separated,
    first_of,
    is_name,
    keywords,
    tag_at,
    words,
)

_GIVE_ITS_ROWS = words(
    """APPENDS CHANGES GAP_FILL SEMANTIC_VIEW STREAM CHANGETABLE CONTAINSTABLE FREETEXTTABLE VIEW
    EXTERNAL_OBJECT_TRANSFORM"""
)
_FUNCTIONS = frozenset({*_GIVE_ITS_ROWS, *TAKE_QUERY, *TAKE_TABLE}) - {"CROSSTAB"}
_SIGNS = _FUNCTIONS | {"TABLE", "MODEL"}
_BEFORE_SOURCE = frozenset({"FROM", "JOIN", ",", "USING", "APPLY"})


def with_tables_named(tokens: list[Token], dialect: str) -> list[Token]:
    looks_up = dialect == "clickhouse"
    if not looks_up and _SIGNS.isdisjoint(token.tag for token in tokens):
        return tokens
    out = list(tokens)
    # From the end, so that a call's arguments are done before it, and earlier indexes hold.
    for index in range(len(out) - 2, 0, -1):
        tag = tag_at(out, index)
        is_lookup = looks_up and LOOKS_UP.fullmatch(tag)
        if tag_at(out, index + 1) != "(" or not (tag in _FUNCTIONS or is_lookup):
            continue
        end = closing(out, index + 1)
        arguments = [
            item[2:] if tag_at(item, 1) == "=>" else item for item in comma_separated(out[index + 2 : end])
        ]
        if tag_at(out, index + 2) == "SCHEMA_NAME" and len(arguments) > 1:
            arguments = [[*arguments[0], *keywords("."), *arguments[1]]]
        if is_lookup:
            out[index:end] = _lookup(out[index], arguments) or out[index:end]
            continue
        start = index
        while start > 1 and out[start - 1].tag == ".":
            start -= 2
        if start > 2 and [token.tag for token in out[start - 2 : start]] == ["TABLE", "("]:
            start, end = start - 2, end + 1
        is_target = looks_up and out[start - 1].tag == "FUNCTION"
        if (is_target or out[start - 1].tag in _BEFORE_SOURCE) and (source := _source(tag, arguments)):
            out[start - is_target : end + 1] = source
    return _with_queries_for_tables(out, dialect)


def _with_queries_for_tables(tokens: list[Token], dialect: str) -> list[Token]:
    """Any other function that is given `TABLE t` or `TABLE(t)` may use all of it. A model is no table."""
    for index in range(len(tokens) - 2, 1, -1):
        tag = tokens[index].tag
        if tag not in ("TABLE", "MODEL") or tokens[index - 1].tag not in ("(", ",", "=>"):
            continue
        is_bracketed = tokens[index + 1].tag == "("
        parts, end = name_at(tokens, start := index + 1 + is_bracketed, dialect)
        if not parts or tag_at(tokens, end) not in (",", ")") or not _is_argument(tokens, index):
            continue
        if tag == "TABLE":
            tokens[index : end + is_bracketed] = [
                *keywords("(SELECT * FROM"),
                *tokens[start:end],
                *keywords(")"),
            ]
        elif tokens[index - 1].tag == "(" and not is_bracketed and tokens[index - 3].tag == ".":
            tokens[index - 2 : end] = [_unknown(tokens[index - 2]), *keywords("(?")]
    return tokens


def _is_argument(tokens: list[Token], index: int) -> bool:
    depth = 0
    for at in range(index - 1, 0, -1):
        depth += (tokens[at].tag == ")") - (tokens[at].tag == "(")
        if depth < 0:
            return is_name(tokens[at - 1]) and tag_at(tokens, at + 1) not in ("SELECT", "WITH")
    return False


def _unknown(function: Token) -> Token:
    """sqlglot holds the functions that it knows to their own syntax."""
    return function._replace(text=CALL + function.text)


def _source(function: str, arguments: list[list[Token]]) -> list[Token]:
    if function in TAKE_QUERY:
        return next(
            (one for one in arguments if tag_at(one, 0) == "(" and tag_at(one, 1) in ("SELECT", "WITH")), []
        )
    if function == "QUERY_TABLE" and tag_at(arguments[0], 0) == "[":
        names = comma_separated(arguments[0][1:-1])
        by_name = len(arguments) > 1
        union = keywords("UNION ALL BY NAME" if by_name else "UNION ALL")
        query = [token for name in names for token in (*union, *keywords("SELECT * FROM"), *name)]
        return [*keywords("("), *query[len(union) :], *keywords(")")] if all(map(_is_dotted, names)) else []
    if function in TAKE_TABLE:
        first, *rest = (arguments[at] if at < len(arguments) else [] for at in TAKE_TABLE[function])
        name = [*first, *keywords("."), *rest[0]] if len(first) == 1 and rest and rest[0] else first
        return name if _is_dotted(name) else []
    given = arguments[0]
    if tag_at(given, 0) in ("SELECT", "WITH"):
        query = [token for one in arguments for token in (*keywords(","), *one)][1:]
        return [*keywords("("), *query, *keywords(")")]
    given = given[tag_at(given, 0) in ("TABLE", "CHANGES", "VERSION") :]
    name = given[: first_of(given, ("METRICS", "DIMENSIONS", "FACTS"))]
    return name if _is_dotted(name) or tag_at(name, 0) == "(" else []


def _lookup(function: Token, arguments: list[list[Token]]) -> list[Token]:
    """ClickHouse's `dictGet(dictionary, attribute, key)` takes the attribute from the dictionary."""
    has_attribute = function.tag not in TAKE_NO_ATTRIBUTE
    if len(arguments) < 2 + has_attribute or not _is_dotted(arguments[0]):
        return []
    attribute = arguments[1] if has_attribute else keywords("?")
    others = (token for one in arguments[1 + has_attribute :] for token in (*keywords(","), *one))
    return [
        function,
        *keywords("((SELECT"),
        *attribute,
        *keywords("FROM"),
        *arguments[0],
        *keywords(")"),
        *others,
    ]


def _is_dotted(tokens: list[Token]) -> bool:
    return len(tokens) % 2 == 1 and is_name(tokens[0]) and all(token.tag == "." for token in tokens[1::2])

"""Names and values as a dialect needs them written."""

import re
from functools import cache

from sqlglot import Dialect

from governance_assets.catalog.assist.schema import Column, Table
from governance_assets.sql.names import TableName, name_key
from governance_assets.sql.tokens import DOUBLE_QUOTES_STRINGS, MYSQL, RESERVED, TSQL, words

_PLAIN = re.compile(r"[^\W\d]\w*")
_ALSO_RESERVED = words(
    """CHECK COLUMN CONSTRAINT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DEFAULT FALSE FOREIGN
    PRIMARY REFERENCES TRUE UNIQUE USER WINDOW"""
)
_RESERVED_IN_TSQL = words(
    "DATABASE FILE FUNCTION IDENTITY INDEX KEY OPEN PERCENT PLAN PUBLIC RULE TRANSACTION"
)


def column_text(column: Column, dialect: str, quote: str = "") -> str:
    return _name(column.name, TableName.from_uid(column.uid).keys[-1], dialect, quote)


def table_text(table: Table, dialect: str, quote: str = "", skip: int = 0) -> str:
    """Without the first `skip` qualifiers."""
    parts = list(zip(table.name.parts, table.name.keys, strict=True))[skip:]
    return ".".join(_name(part, key, dialect, quote) for part, key in parts)


def value_text(value: str, dialect: str) -> str:
    if dialect in DOUBLE_QUOTES_STRINGS - MYSQL and value.startswith("'"):
        return "'" + value[1:-1].replace("''", "\\'") + "'"
    return {"TRUE": "1", "FALSE": "0"}.get(value, value) if dialect in TSQL else value


def _name(name: str, key: str, dialect: str, quote: str) -> str:
    """`quote` is one that the writer has opened."""
    exact = key.startswith('"') and name_key(name, dialect=dialect, of_table=True) != key
    if not (quote or exact) and _PLAIN.fullmatch(name) and name.upper() not in _reserved(dialect):
        return name
    if not exact:
        # Quotes must not change which name it is, in a dialect that folds the others.
        cases = (name, name.lower(), name.upper())
        name = next((one for one in cases if name_key(one, quoted=True, dialect=dialect) == key), name)
    quote = quote or ("[" if dialect in TSQL else "`" if dialect in DOUBLE_QUOTES_STRINGS else '"')
    closer = "]" if quote == "[" else quote
    return quote + name.replace(closer, closer * 2) + closer


@cache
def _reserved(dialect: str) -> frozenset[str]:
    own = {word.upper() for word in Dialect.get_or_raise(dialect).generator().RESERVED_KEYWORDS}
    return RESERVED | _ALSO_RESERVED | own | (_RESERVED_IN_TSQL if dialect in TSQL else frozenset())

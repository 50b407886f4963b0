"""A column's type in the spelling that the same type has when it comes from DDL."""

from functools import lru_cache

from governance_assets.sql.ddl.cursor import Cursor
from governance_assets.sql.ddl.elements import column_type
from governance_assets.sql.tokens import scan


@lru_cache(maxsize=4096)
def spelled_type(written: str | None, dialect: str) -> str | None:
    return column_type(Cursor(list(scan(written or "", dialect)), dialect))

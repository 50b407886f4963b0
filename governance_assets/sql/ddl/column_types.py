"""Types that are given as text: their spelling as it would be from DDL, and their fields."""

from functools import lru_cache

from governance_assets.sql.ddl.cursor import Cursor
from governance_assets.sql.ddl.elements import column_type, fields_of
from governance_assets.sql.tokens import scan


@lru_cache(maxsize=4096)
def spelled_type(written: str | None, dialect: str) -> str | None:
    return column_type(Cursor(list(scan(written or "", dialect)), dialect))


@lru_cache(maxsize=4096)
def nested_fields(written: str) -> tuple[tuple[str, str | None], ...]:
    """The dotted name and the type of each field of a struct, or of an array's structs."""
    return tuple((name, kind) for name, kind, _ in fields_of(Cursor(list(scan(written, "")), "")))

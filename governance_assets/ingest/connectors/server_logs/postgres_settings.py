"""The schema and the role of a session, as its own statements set them."""

import re
from dataclasses import dataclass, replace

from governance_assets.sql.script import split

_MAY_CHANGE = re.compile(
    r"(?i)search_path|\bSET\s+(?:\w+\s+)?(?:SCHEMA|ROLE|SESSION)\b|\b(?:RESET|DISCARD)\s"
)
_NAME = r"search_path|SCHEMA|ROLE|SESSION\s+AUTHORIZATION"
_SET = re.compile(rf'(?is)SET\s+(?:SESSION\s+|(LOCAL)\s+)?"?({_NAME})\b"?\s*(?:=|TO\b)?(.*)')
_SET_CONFIG = re.compile(
    r"(?i)SELECT\s+(?:pg_catalog\.)?set_config\(\s*'(search_path|role)',\s*'([^']*)',\s*'?(t)?"
)
_RESET = re.compile(rf"(?i)(RESET|DISCARD)\s+({_NAME}|ALL)\b")
_ENDS = re.compile(r"(?i)(?:COMMIT|END|ABORT|ROLLBACK)\b(?!(?:\s+\w+)?\s+TO\b)")
_NO_NAME = frozenset({"$user", "default", "none", "pg_catalog", "pg_temp"})


@dataclass(frozen=True)
class Settings:
    schema: str | None = None
    role: str | None = None
    committed: "Settings | None" = None
    """What holds again when the transaction ends, after SET LOCAL."""


def follow(settings: Settings, sql: str) -> tuple[Settings, Settings]:
    """The settings under which a message's first query ran, and those that the message leaves."""
    if not settings.committed and not _MAY_CHANGE.search(sql):
        return settings, settings
    during = None
    for statement in split(sql, "postgres"):
        before, settings = settings, _after(settings, statement.text)
        if during is None and settings is before and not re.match(r"(?i)BEGIN|START|SET", statement.text):
            during = settings
    return during or settings, settings


def _after(settings: Settings, sql: str) -> Settings:
    if found := _SET.match(sql):
        return _with(settings, found[2], found[3], is_local=bool(found[1]))
    if found := _SET_CONFIG.match(sql):
        return _with(settings, found[1], found[2], is_local=bool(found[3]))
    if found := _RESET.match(sql):
        # RESET ALL leaves the role as it is.
        name = "search_path" if found[2].upper() == "ALL" else found[2]
        return Settings() if found[1].upper() == "DISCARD" else _with(settings, name, "", is_local=False)
    return settings.committed if settings.committed and _ENDS.match(sql) else settings


def _with(settings: Settings, name: str, value: str, *, is_local: bool) -> Settings:
    items = (item.strip() for item in value.split(","))
    names = (item.strip("'\"") if item[:1] in "'\"" else item.lower() for item in items)
    first = next((item for item in names if item and item not in _NO_NAME), None)
    committed = settings.committed and _with(settings.committed, name, value, is_local=False)
    settings = replace(settings, committed=(settings.committed or settings) if is_local else committed)
    is_schema = name.lower() in ("search_path", "schema")
    return replace(settings, schema=first) if is_schema else replace(settings, role=first)

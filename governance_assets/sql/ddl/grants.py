"""GRANT and REVOKE, of privileges on data and of roles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.containers import Container, container_named
from governance_assets.sql.ddl.cursor import Cursor, Unreadable, words
from governance_assets.sql.names import ColumnName, TableName, loosely
from governance_assets.sql.tokens import MYSQL, scan

MEMBER = "MEMBER"
_ALL = ("SELECT", "INSERT", "UPDATE", "DELETE")
_NO_DATA = words(
    """FUNCTION PROCEDURE ROUTINE SEQUENCE TYPE DOMAIN LANGUAGE TABLESPACE WAREHOUSE STAGE ACCOUNT INTEGRATION
    PIPE TASK VOLUME SERVER LARGE FILE RESOURCE FOREIGN PARAMETER LOGIN USER ROLE SHARE MODEL DIRECTORY"""
)
_OF_TABLES = words("TABLES VIEWS")
_TABLE_WORDS = words("MATERIALIZED EXTERNAL DYNAMIC ICEBERG TABLE VIEW OBJECT")
# Here ALL on a schema includes reading its tables.
_ALL_READS = MYSQL | {"databricks", "spark", "hive", "clickhouse", "tsql"}
_READS = re.compile(r"SELECT|READ|CONTROL|roles/bigquery\.(data(Viewer|Editor|Owner)|admin)")
# On a schema or a database these let one manage it, and not read its tables.
_READS_ITSELF = re.compile(r"ALL( PRIVILEGES)?|OWNERSHIP|OWNER")
Level = Literal["table", "schema", "database", "role"]


@dataclass(frozen=True)
class Grant:
    grantee: str
    grantee_kind: Literal["user", "role", ""]
    privilege: str
    """`MEMBER` for a role."""
    level: Level
    on: TableName
    column: ColumnName | None = None
    revoked: bool = False

    def opens(self, column: ColumnName) -> bool:
        """Whether it lets the grantee read the column."""
        is_asked = not self.column or loosely(self.column.key) == loosely(column.key)
        return lets_read(self.privilege, self.level) and self.reaches(column.table) and is_asked

    def reaches(self, table: TableName) -> bool:
        if self.level == "schema" or self.level == "database":
            return Container(self.level, self.on).holds(table)
        return self.level == "table" and self.on.agrees_with(table)


def lets_read(privilege: str, level: str) -> bool:
    return bool(_READS.fullmatch(privilege) or (level == "table" and _READS_ITSELF.fullmatch(privilege)))


def grants_in(sql: str, context: Context) -> list[Grant]:
    """Empty for other statements, and for privileges on what holds no data."""
    cursor = Cursor([token for token in scan(sql, context.dialect) if token.tag != ";"], context.dialect)
    if cursor.take("ALTER", "ROLE") or cursor.take("ALTER", "GROUP"):
        return list(_altered_role(cursor))
    if not (verb := cursor.take_any(("GRANT", "REVOKE"))) or cursor.tag(1) == "OPTION":
        return []
    what = _until(cursor, ("ON", "TO", "FROM"))
    objects = _until(cursor, ("TO", "FROM")) if cursor.take("ON") else None
    if not cursor.take_any(("TO", "FROM")):
        raise Unreadable(f"the {verb} does not say to whom it applies")
    grantees = [_principal(item) for item in cursor.items()]
    given = list(_roles(what) if objects is None else _privileges(what, objects, context))
    return [
        replace(one, grantee=name, grantee_kind=kind, revoked=verb == "REVOKE")
        for one in given
        for name, kind in grantees
    ]


def _until(cursor: Cursor, tags: tuple[str, ...]) -> Cursor:
    start = cursor.at
    cursor.seek(tags)
    return Cursor(cursor.tokens[start : cursor.at], cursor.dialect)


def _principal(item: Cursor) -> tuple[str, Literal["user", "role", ""]]:
    item.take("DATABASE", "ROLE")
    said = item.take_any(("USER", "ROLE", "GROUP", "SHARE")) if item.kind(1) else ""
    name = ".".join(part for part, _ in item.dotted())
    # BigQuery writes `user:name@example.com`, and MySQL `'name'@'host'`.
    prefix, colon, rest = name.partition(":")
    said, name = (prefix.upper(), rest) if colon else (said, name)
    has_host = bool(item) and item.tokens[item.at].text.startswith("@")
    if said in ("USER", "SERVICEACCOUNT") or (not said and (has_host or "@" in name)):
        return name, "user"
    return name, "role" if said else ""


def _roles(listed: Cursor) -> Iterator[Grant]:
    for item in listed.items():
        is_role = item.take("ROLE") or item.take("DATABASE", "ROLE")
        name = TableName.of(item.dotted())
        # Several words are a privilege on the whole server, such as CREATE SESSION.
        if (is_role or item.kind() != "word") and name.last_part not in ("select", "connect", "all"):
            yield Grant("", "", MEMBER, "role", name)


def _altered_role(cursor: Cursor) -> Iterator[Grant]:
    role, verb = TableName.of(cursor.dotted()), cursor.take_any(("ADD", "DROP"))
    for item in cursor.items() if verb and cursor.take_any(("MEMBER", "USER")) else ():
        yield Grant(*_principal(item), MEMBER, "role", role, revoked=verb == "DROP")


def _privileges(listed: Cursor, objects: Cursor, context: Context) -> Iterator[Grant]:
    privileges = [_privilege(item) for item in listed.items()]
    for level, name, of_tables in _objects(objects, context):
        for privilege, columns in privileges:
            is_all = privilege in ("ALL", "ALL PRIVILEGES") and (of_tables or context.dialect in _ALL_READS)
            for one in _ALL if is_all else (privilege,):
                on = [name.column(text, quoted=quoted, dialect=context.dialect) for text, quoted in columns]
                yield from (Grant("", "", one, level, name, column) for column in (on or [None]))  # type: ignore[list-item]


def _privilege(item: Cursor) -> tuple[str, list[tuple[str, bool]]]:
    if item.kind() in ("quoted", "string"):
        return item.name()[0], []
    named = " ".join(token.text.upper() for token in _until(item, ("(",)).tokens)
    return named, [column.name() for column in item.group()] if item else []


def _objects(cursor: Cursor, context: Context) -> Iterator[tuple[Level, TableName, bool]]:
    """Each with its level, and whether the grant is on tables."""
    of_tables = bool(cursor.take_any(("ALL", "FUTURE")))
    if of_tables and _OF_TABLES.isdisjoint(token.tag for token in _until(cursor, ("IN",)).tokens):
        return
    cursor.take("IN")
    is_named = cursor.kind(1) in ("word", "quoted") or cursor.tag(1) in (":", "::")
    if cursor.tag() in _NO_DATA and is_named:
        return
    container = cursor.take_any(("SCHEMA", "DATASET", "DATABASE", "CATALOG")) if is_named else ""
    while cursor.tag() in _TABLE_WORDS | {":", "::"} and cursor.kind(1) and cursor.tag(1) not in (".", ","):
        cursor.skip()
    for item in cursor.items():
        if item.tokens[-1].tag == "*":
            # MySQL's `shop.*`. With `*.*` it is the whole server, which the graph has no node for.
            if item.tag() != "*":
                yield "schema", TableName.of([item.name()], context.dialect), True
        elif container:
            yield *container_named(container, item, context), of_tables
        else:
            yield "table", context.qualify(item.table_name()), True

"""What proposed DDL does to columns and schemas, which lineage has no need to know."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from governance_assets.catalog.compliance.review.proposals import Proposal
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl import alter
from governance_assets.sql.ddl.containers import Container, container_named
from governance_assets.sql.ddl.create import create
from governance_assets.sql.ddl.cursor import Cursor, Unreadable
from governance_assets.sql.ddl.schema import Schema, Table
from governance_assets.sql.names import ColumnName, TableName, enclosing, loosely
from governance_assets.sql.tokens import scan
from governance_assets.sql.usage import Usage

Columns = dict[str, ColumnName]
"""By name in lower case."""
_ENDS_CONTAINER = re.compile(r"(?i)(DROP|ALTER)\s+(SCHEMA|DATABASE|CATALOG)\s")
_INNER_ALTER = re.compile(r"(?i)--[^\n]*|\b(ALTER\s+TABLE\s[^;'$]*)")


class TableStatement(NamedTuple):
    verb: str
    text: str
    cursor: Cursor
    """It stands after the word TABLE."""


class Declared(NamedTuple):
    columns: list[ColumnName]
    types: dict[ColumnName, str | None]
    inherits: bool = False


def ended_containers(one: Proposal) -> list[Container]:
    """The schemas and databases that it drops or renames."""
    if not (found := _ENDS_CONTAINER.match(one.sql)):
        return []
    cursor = _cursor(one.sql[found.end() :], one)
    cursor.take("IF", "EXISTS")
    with suppress(Unreadable):
        named = [(container_named(found[2].upper(), item, one.context), item) for item in cursor.items()]
        return [container for container, rest in named if found[1].upper() == "DROP" or rest.sees("RENAME")]
    return []


def table_statements(one: Proposal) -> Iterator[tuple[TableName, TableStatement]]:
    """Its CREATE TABLE or ALTER TABLE, or each ALTER TABLE in a block, with the table as it is written."""
    if one.table or one.parsed.routine:
        return
    if one.is_block:
        texts = list(filter(None, _INNER_ALTER.findall(one.sql)))
    else:
        texts = [one.sql] if one.parsed.kind in ("create", "alter") else []
    for text in texts:
        cursor = _cursor(text, one)
        verb = cursor.tag()
        if cursor.seek({"TABLE", "VIEW", "AS", "ON"}) and cursor.take_any(("TABLE", "VIEW")):
            name = Cursor(cursor.tokens[cursor.at :], cursor.dialect)
            for words in (("IF", "NOT", "EXISTS"), ("IF", "EXISTS"), ("ONLY",)):
                name.take(*words)
            with suppress(Unreadable):
                yield name.table_name(), TableStatement(verb, text, cursor)


def declared(statement: TableStatement, table: TableName, now: Columns, before: Columns) -> Declared:
    """The table's columns after the statement. `now` has those that lineage says it has."""
    schema = Schema(Context(statement.cursor.dialect))
    with suppress(Unreadable):
        if statement.verb == "ALTER":
            return _altered(statement.cursor, schema, table, now)
        return _created(statement, schema, table, now, before)
    return Declared(list(now.values()), {})


def renamed_by_procedure(one: Proposal, usage: Usage) -> list[ColumnName]:
    """The old name of a column in SQL Server's `sp_rename`."""
    steps = usage.lineage if "sp_rename" in one.sql[:100].lower() else ()
    return [s.source for s in steps if isinstance(s.target, ColumnName) and s.target.table == s.source.table]


def _altered(cursor: Cursor, schema: Schema, table: TableName, now: Columns) -> Declared:
    start = cursor.at
    cursor.take("IF", "EXISTS")
    cursor.take("ONLY")
    altered, cursor.at = schema.mention(cursor.table_name()), start
    for column in now.values():
        altered.add((column.name, column.key.startswith('"')))
    alter.alter(cursor, schema)
    types = {
        now.get(loosely(key)) or ColumnName(table, key, c.name): c.type for key, c in altered.columns.items()
    }
    dropped = now.keys() - map(loosely, altered.columns)
    return Declared([column for column in types if dropped.isdisjoint(enclosing(loosely(column.key)))], types)


def _created(
    statement: TableStatement, schema: Schema, table: TableName, now: Columns, before: Columns
) -> Declared:
    """A struct keeps the known fields that its type still names."""
    inherits = any(token.tag == "INHERITS" for token in statement.cursor.tokens)
    parts = create(statement.cursor, statement.text, "table", schema)
    columns = [column for part in parts if isinstance(part, Table) for column in part.columns.values()]
    types = {ColumnName(table, column.key, column.name): column.type for column in columns}
    words = {loosely(column.key): re.findall(r"\w+", (type or "").lower()) for column, type in types.items()}
    fields = [
        column
        for name, column in before.items()
        if enclosing(name) and name.rpartition(".")[2] in words.get(name.partition(".")[0], ())
    ]
    return Declared([*now.values(), *fields], types, inherits)


def _cursor(text: str, one: Proposal) -> Cursor:
    return Cursor(list(scan(text, one.context.dialect)), one.context.dialect)

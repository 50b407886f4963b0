"""States the tables that a database lists as its own DDL would state them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from governance_assets.ingest.databases.database import Column, Table
from governance_assets.ingest.store.connector_output import Definition, Record
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl import schema as ddl
from governance_assets.sql.ddl.column_types import spelled_type
from governance_assets.sql.ddl.create import create
from governance_assets.sql.ddl.cursor import Cursor, Unreadable
from governance_assets.sql.names import ColumnName, TableName, name_key
from governance_assets.sql.tokens import scan

_NAME = r"(?:`[^`]+`|\w+)(?:\.(?:`[^`]+`|\w+))?"
_FILLS = re.compile(rf"CREATE MATERIALIZED VIEW {_NAME}\s(?:(?!\sAS\s)[^(])*?\bTO (?!INNER )({_NAME})")


def table_record(table: Table, context: Context, naming: str | None = None) -> Record:
    """`naming` is the dialect that decides whether letter case matters, if not that of the context."""
    naming, record = context.dialect if naming is None else naming, Record()
    name = _named(table, context, naming)

    def columns(of: TableName, names: list[str]) -> list[ColumnName]:
        return [of.column(name, quoted=True, dialect=naming) for name in names]

    record.table(
        name,
        catalogued=True,
        kind=table.kind or None,
        description=_text(table.comment),
        primary_key=table.primary_key or None,
        unique_keys=sorted({", ".join(key) for key in table.unique_keys if key != table.primary_key}) or None,
    )
    own = []
    for position, listed in _positions(table):
        (column,) = columns(name, [listed.name])
        _add_column(record, column, listed, position, context.dialect)
        own += [column] if position else []
    for column in columns(name, table.primary_key):
        record.column(column, primary_key=True)
    for key in table.foreign_keys:
        target = _named(replace(table, schema=key.schema, name=key.table), context, naming)
        record.table(target)
        ends = [record.column(column) for column in columns(target, key.targets)]
        if len(ends) != len(key.columns):
            ends = [target.uid] * len(key.columns)
        for column, end in zip(columns(name, key.columns), ends, strict=True):
            record.edge(record.column(column), "REFERENCES", end)
    if table.definition and (query := _query(table.definition, context.dialect)):
        record.definitions.append(Definition(name, query, _inside(table, context), tuple(own)))
        if table.fills:  # Columns are matched by their names.
            *outer, last = TableName.parse(table.fills).parts
            other = replace(table, name=last)
            if outer:  # An export calls ClickHouse's database either.
                other = replace(other, schema=outer[0]) if table.schema else replace(other, database=outer[0])
            filled = _named(other, context, naming)
            record.table(filled)
            record.definitions.append(Definition(filled, query, _inside(table, context), is_one_of_many=True))
    return record


def column_records(table: Table, context: Context) -> Iterator[Record]:
    name = _named(table, context, context.dialect)
    for position, listed in _positions(table):
        record = Record()
        record.table(name, catalogued=True)
        column = name.column(listed.name, quoted=True, dialect=context.dialect)
        _add_column(record, column, listed, position, context.dialect)
        yield record


def complete_from_ddl(table: Table, statement: str, dialect: str) -> None:
    """Takes what the table's other rows do not give from its CREATE statement, if that is understood."""
    cursor = Cursor([token for token in scan(statement, dialect) if token.tag != ";"], dialect)
    if not cursor.seek({"TABLE", "VIEW"}):
        return
    kind = cursor.tag().lower()
    cursor.skip()
    table.kind = table.kind or kind
    if kind == "view" and (found := _FILLS.match(statement)):
        table.fills = found[1]
    with suppress(Unreadable):
        made, *parts = create(cursor, statement, kind, ddl.Schema(Context(dialect)))
        assert isinstance(made, ddl.Table)
        comments = {one.subject: one.text for one in parts if isinstance(one, ddl.Comment)}
        table.columns = table.columns or [
            Column(_as_listed(c.name, key, dialect), c.type, comments.get(c))
            for key, c in made.columns.items()
        ]
        table.comment, table.definition = table.comment or comments.get(made), table.definition or made.query
        if made.primary_key and dialect != "clickhouse":  # There it only orders the rows.
            table.primary_key = table.primary_key or [column.name for column in made.primary_key.columns]


def _as_listed(name: str, key: str, dialect: str) -> str:
    """A statement's name in the letter case that the database stores, as its system views give it."""
    spellings = (name, name.upper(), name.lower())
    return next((one for one in spellings if name_key(one, quoted=True, dialect=dialect) == key), name)


def _named(table: Table, context: Context, naming: str) -> TableName:
    parts = [(part, True) for part in (table.database, table.schema, table.name) if part]
    name = TableName.of(parts, naming)
    return name if table.database else context.qualify(name)


def _inside(table: Table, context: Context) -> Context:
    """Where a view looks for a table that it names in short. PostgreSQL names them in full."""
    if context.dialect in ("mysql", "clickhouse"):
        return Context(context.dialect, table.schema or table.database)
    if not table.schema:
        return replace(context, schema=table.database or context.schema)
    schema = "" if context.dialect == "postgres" else table.schema
    return Context(context.dialect, table.database or context.database, schema)


def _positions(table: Table) -> Iterator[tuple[int | None, Column]]:
    """A struct's field, such as `address.city`, has none."""
    names, count = {column.name for column in table.columns}, 0
    for column in dict.fromkeys(table.columns):
        is_field = "." in column.name and column.name.partition(".")[0] in names
        count += not is_field
        yield None if is_field else count, column


def _add_column(record: Record, name: ColumnName, listed: Column, position: int | None, dialect: str) -> None:
    type = listed.type
    with suppress(Unreadable):
        type = spelled_type(listed.type, dialect)
    record.column(name, position=position, type=type, description=_text(listed.comment))


def _query(definition: str, dialect: str) -> str:
    """A view's query, without CREATE VIEW before it and WITH CHECK OPTION or the like after it."""
    cursor = Cursor([token for token in scan(definition, dialect) if token.tag != ";"], dialect)
    if cursor.sees("CREATE") and cursor.seek({"AS"}):
        cursor.skip()
    tokens = cursor.tokens[cursor.at :]
    tags = [token.tag for token in tokens[-4:]]
    if tags[-2:] in (["CHECK", "OPTION"], ["SCHEMA", "BINDING"]) and "WITH" in tags:
        tokens = tokens[: tags.index("WITH") - len(tags)]
    return definition[tokens[0].start : tokens[-1].end] if tokens else ""


def _text(comment: str | None) -> str | None:
    return (comment or "").strip() or None

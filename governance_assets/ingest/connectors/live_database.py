"""A live database: its tables, views, keys and comments, stated as its own DDL would state them."""

from dataclasses import replace
from typing import ClassVar

from governance_assets.ingest.connectors.connector import Connector, Input, Options, Unrecognised
from governance_assets.ingest.databases.address import address_of, engine_of_file, engine_of_url
from governance_assets.ingest.databases.database import Table, opened
from governance_assets.ingest.store.connector_output import ConnectorOutput, Definition, Record
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.column_types import spelled_type
from governance_assets.sql.ddl.cursor import Cursor
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.tokens import scan


class LiveDatabase(Connector):
    """PostgreSQL, MySQL or MariaDB by URL, and SQLite or DuckDB by URL or file. No rows are read."""

    type: str = "database"
    reads_urls: ClassVar[bool] = True

    def recognises(self, source: Input, options: Options) -> float:
        return bool(engine_of_url(source.url) if source.url else engine_of_file(source.magic))

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        if not self.recognises(source, options):
            raise Unrecognised(
                f"{source.label}: this is not a SQLite or DuckDB file, nor a postgresql://, mysql://, "
                "sqlite:/// or duckdb:/// URL. Leave out `--as`."
            )
        address = address_of(source.location)
        with opened(address) as database:
            tables = database.tables()
        # Only SQLite's tables lack a place of their own.
        place = options.context() if address.engine == "sqlite" else Context()
        context = replace(place, dialect=address.engine)
        output = ConnectorOutput(self.type, records=[_record(table, context) for table in tables])
        if not tables:
            output.notes.append("No tables were found. Check the database's name and the user's rights.")
        if hidden := [table.name for table in tables if table.kind != "table" and not table.definition]:
            output.notes.append(
                f"Views whose query the user may not see have no lineage: {', '.join(hidden[:12])}"
                f"{', ...' * (len(hidden) > 12)}. Grant the user SHOW VIEW."
            )
        return output


def _record(table: Table, context: Context) -> Record:
    dialect, record = context.dialect, Record()
    if dialect == "mysql":
        context = replace(context, database=table.schema)
    elif table.database:
        # PostgreSQL qualifies the names in a view's query. DuckDB looks beside the view first.
        context = Context(dialect, table.database, table.schema if dialect == "duckdb" else "")

    def named(schema: str, name: str) -> TableName:
        return context.qualify(TableName.of([(part, True) for part in (schema, name) if part], dialect))

    def columns(of: TableName, names: list[str]) -> list[ColumnName]:
        return [of.column(name, quoted=True, dialect=dialect) for name in names]

    name = named(table.schema, table.name)
    record.table(
        name,
        catalogued=True,
        kind=table.kind,
        description=_text(table.comment),
        primary_key=table.primary_key or None,
        unique_keys=sorted({", ".join(key) for key in table.unique_keys if key != table.primary_key}) or None,
    )
    own = columns(name, [column.name for column in table.columns])
    for position, (column, listed) in enumerate(zip(own, table.columns, strict=True), 1):
        record.column(
            column,
            position=position,
            type=spelled_type(listed.type, dialect),
            description=_text(listed.comment),
            primary_key=listed.name in table.primary_key or None,
        )
    for key in table.foreign_keys:
        target = named(key.schema, key.table)
        record.table(target)
        ends = [record.column(column) for column in columns(target, key.targets)]
        if len(ends) != len(key.columns):
            ends = [target.uid] * len(key.columns)
        for column, end in zip(columns(name, key.columns), ends, strict=True):
            record.edge(column.uid, "REFERENCES", end)
    if table.definition:
        record.definitions.append(Definition(name, _query(table.definition, dialect), context, tuple(own)))
    return record


def _query(definition: str, dialect: str) -> str:
    """A view's query, without CREATE VIEW before it and WITH CHECK OPTION after it."""
    cursor = Cursor([token for token in scan(definition, dialect) if token.tag != ";"], dialect)
    if cursor.sees("CREATE") and cursor.seek({"AS"}):
        cursor.skip()
    tokens = cursor.tokens[cursor.at :]
    if [token.tag for token in tokens[-2:]] == ["CHECK", "OPTION"]:
        tokens = tokens[: -3 if tokens[-3].tag == "WITH" else -4]
    return definition[tokens[0].start : tokens[-1].end]


def _text(comment: str | None) -> str | None:
    return (comment or "").strip() or None

"""A database's tables, streamed into DuckDB. Views are left alone: reading one may cost anything."""

import re
from collections import Counter
from pathlib import Path

import duckdb

from governance_assets.errors import GovernanceError
from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.database import Database, Table, Unreadable, opened
from governance_assets.ingest.datasets.dataset import Dataset, DataTable, columns_of, quoted
from governance_assets.ingest.datasets.text_types import Conversion, cast_to, confirmed, inferred, retype

_STAGED = "staged"
_DECLARED = {
    r"(tiny|small|medium|big)?int(eger)?\b[^[]*": [cast_to("BIGINT"), cast_to("HUGEINT")],
    r"(numeric|decimal|real|float|double)\b[^[]*": [cast_to("DOUBLE")],
    "boolean": [cast_to("BOOLEAN")],
    "date": [cast_to("DATE")],
    r"timestamp.* with time zone": [Conversion(None, "TRY_CAST({} AS TIMESTAMPTZ)::TIMESTAMP")],
    r"(timestamp|datetime)\b[^[]*": [cast_to("TIMESTAMP")],
    r"time(\(\d\))?( without time zone)?": [cast_to("TIME")],
}


def load_database(connection: duckdb.DuckDBPyConnection, address: Address, scratch: Path) -> Dataset:
    tables, left_out = [], []
    with opened(address) as database:
        listed = [table for table in database.tables() if table.kind != "view" and table.columns]
        uses = Counter(table.name.lower() for table in listed)
        for number, table in enumerate(listed):
            name = table.name if uses[table.name.lower()] == 1 else f"{table.schema}.{table.name}"
            relation = quoted(f"table_{number}")
            try:
                _stage(connection, database, table, scratch)
            except Unreadable as failure:
                left_out.append(f"{address.label}, table {name}: {failure}. Check the user's rights.")
                continue
            retype(connection, _STAGED, relation, _readings(connection, table, address.engine))
            parts = tuple(filter(None, (table.database, table.schema, table.name)))
            tables.append(DataTable(name, relation, columns_of(connection, relation), parts=parts))
    connection.execute(f"DROP TABLE IF EXISTS {_STAGED}")
    if not tables:
        nothing = f"{address.label}: it has no tables. Check the database's name and the user's rights."
        raise GovernanceError(left_out[0] if left_out else nothing)
    return Dataset(connection, tables, address.label, address.engine, left_out)


def _stage(connection: duckdb.DuckDBPyConnection, database: Database, table: Table, scratch: Path) -> None:
    for number, batch in enumerate(database.batches(table, scratch)):
        connection.register("batch", batch)
        start = f"INSERT INTO {_STAGED}" if number else f"CREATE OR REPLACE TABLE {_STAGED} AS"
        connection.execute(f"{start} FROM batch")
        connection.unregister("batch")


def _readings(connection: duckdb.DuckDBPyConnection, table: Table, engine: str) -> dict[str, Conversion]:
    if engine == "duckdb":
        return {}
    names = columns_of(connection, _STAGED)
    declared = {name: (column.type or "").lower() for name, column in zip(names, table.columns, strict=True)}
    if engine == "sqlite":
        # Any column may hold anything, and dates have no type but text.
        found = inferred(connection, _STAGED, list(declared))
        texts = {name for name, type in declared.items() if re.search("char|text|clob", type)}
        return {c: r for c, r in found.items() if c not in texts or re.search("DATE|TIME", r.cast)}
    possible = {
        name: next(
            (conversions for pattern, conversions in _DECLARED.items() if re.fullmatch(pattern, type)), []
        )
        for name, type in declared.items()
    }
    # A column with no values has its declared type too.
    counts = ", ".join(f"count({quoted(name)})" for name in declared)
    filled = connection.execute(f"SELECT {counts} FROM {_STAGED}").fetchall()[0]
    empty = {
        c: conversions[0]
        for (c, conversions), n in zip(possible.items(), filled, strict=True)
        if conversions and not n
    }
    return empty | confirmed(connection, _STAGED, possible)

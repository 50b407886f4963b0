"""A DuckDB file, through its metadata functions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.database import (
    BATCH_ROWS,
    Column,
    Database,
    ForeignKey,
    Table,
    first_line,
    sql_name,
)

# A view in the file may name a URL, and binding it must not fetch that or an extension.
_SETTINGS: dict[str, Any] = {"enable_external_access": False, "autoinstall_known_extensions": False}
_OWN = "WHERE database_name = current_database()"
_TABLES = f"""
SELECT database_name, schema_name, table_name, 'table', comment, NULL FROM duckdb_tables() {_OWN}
UNION ALL
SELECT database_name, schema_name, view_name, 'view', comment, sql FROM duckdb_views() {_OWN} AND NOT internal
ORDER BY ALL
"""
_COLUMNS = f"""
SELECT schema_name, table_name, column_name, data_type, comment FROM duckdb_columns()
{_OWN} AND NOT internal AND column_name IS NOT NULL ORDER BY column_index
"""
_KEYS = f"""
SELECT schema_name, table_name, constraint_type, constraint_column_names, referenced_table,
  referenced_column_names
FROM duckdb_constraints() {_OWN} ORDER BY constraint_index
"""
_INDEXES = (
    f"SELECT schema_name, table_name, expressions::VARCHAR[] FROM duckdb_indexes() {_OWN} AND is_unique"
)


class DuckDb(Database):
    failures = (duckdb.Error,)

    def __init__(self, address: Address) -> None:
        self._connection = duckdb.connect(address.database, read_only=True, config=_SETTINGS)

    def tables(self) -> list[Table]:
        tables = {(row[1], row[2]): Table(*row) for row in self._rows(_TABLES)}
        for schema, name, *column in self._rows(_COLUMNS):
            tables[schema, name].columns.append(Column(*column))
        for schema, name, type, columns, target, targets in self._rows(_KEYS):
            table = tables[schema, name]
            if type == "PRIMARY KEY":
                table.primary_key = columns
            elif type == "UNIQUE":
                table.unique_keys.append(columns)
            elif type == "FOREIGN KEY":  # DuckDB allows none between schemas.
                table.foreign_keys.append(ForeignKey(columns, schema, target, targets))
        for schema, name, expressions in self._rows(_INDEXES):
            table = tables[schema, name]
            spelled = {column.name.lower(): column.name for column in table.columns}
            key = [spelled.get(expression.strip('"').lower(), "") for expression in expressions]
            if all(key):
                table.unique_keys.append(key)
        return list(tables.values())

    def batches(self, table: Table, scratch: Path) -> Iterator[Any]:
        rows = self._connection.sql(f"FROM {sql_name(table.database, table.schema, table.name)}")
        reader: Any = rows.to_arrow_reader(BATCH_ROWS)
        yield reader.schema.empty_table()
        yield from reader

    def _rows(self, query: str) -> list[Any]:
        return self._connection.execute(query).fetchall()

    def close(self) -> None:
        self._connection.close()

    @staticmethod
    def explain(failure: Exception) -> str:
        if isinstance(failure, duckdb.ConnectionException) or "set lock" in str(failure):
            return "another program has the file open for writing. Close it there, or name a copy."
        return (
            f"DuckDB {duckdb.__version__} cannot read it ({first_line(failure)}). "
            "Check that the file was copied whole, or load the schema.sql of `EXPORT DATABASE`."
        )

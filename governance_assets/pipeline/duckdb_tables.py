"""Reads the DuckDB file in which a home of format 1 keeps a spec's partitions, one schema for each day."""

import base64
import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa

from governance_assets.errors import GovernanceError, naming_a_full_disk


def phases_in(path: Path) -> Iterator[tuple[date, str, dict[str, pl.DataFrame], Any, Any]]:
    """Each day and phase, with its tables, note and model."""
    try:
        with naming_a_full_disk(path.parent), duckdb.connect(path, read_only=True) as database:
            database.execute("SET TimeZone = 'UTC'")
            if not database.sql("FROM duckdb_tables() WHERE table_name = 'phases'").fetchall():
                return
            for key in database.sql("SELECT day, phase FROM phases ORDER BY ALL").fetchall():
                query = "SELECT note, schemas, model FROM phases WHERE day = ? AND phase = ?"
                note, schemas, model = map(json.loads, database.execute(query, key).fetchall()[0])
                tables = {table: _read(database, key[0], table, text) for table, text in schemas.items()}
                yield key[0], key[1], tables, note, model
    except duckdb.Error as error:
        raise GovernanceError(
            f"Cannot upgrade {path}: {str(error).splitlines()[0]} "
            "Close any program that has it open. If it is damaged, delete it and backfill the spec."
        ) from None


def _read(database: duckdb.DuckDBPyConnection, day: date, table: str, schema_text: str) -> pl.DataFrame:
    """DuckDB renames columns that differ only in case, and has no type for a column of nulls."""
    schema = pl.DataFrame(
        pa.ipc.read_schema(pa.py_buffer(base64.b64decode(schema_text))).empty_table()
    ).schema
    if not schema:
        return pl.DataFrame()
    stored = pl.DataFrame(database.sql(f'SELECT * FROM "{day}"."{table}"').to_arrow_table())
    return pl.DataFrame(
        [
            pl.Series(name, [None] * len(values), dtype)
            if dtype == pl.Null
            else values.cast(dtype).alias(name)
            for values, (name, dtype) in zip(stored, schema.items(), strict=True)
        ]
    )

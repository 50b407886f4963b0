"""Profiles to and from the rows of the home's DuckDB file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, fields
from datetime import UTC, datetime
from typing import Any, TypeVar

import duckdb
import pyarrow as pa

from governance_assets.quality.profiling.columns import typed
from governance_assets.quality.profiling.names import column_name
from governance_assets.quality.profiling.report import (
    ColumnProfile,
    Frequency,
    JoinPath,
    Profile,
    TableProfile,
)
from governance_assets.quality.profiling.structure.results import ForeignKey, SimilarText
from governance_assets.quality.profiling.structure.sketches import Sketch

Row = dict[str, Any]
_Part = TypeVar("_Part")
# These fields are reserved words in SQL.
_IN_SQL = {"table": "table_name", "column": "column_name", "distinct": "distinct_values"}
_VALUES = ("suspected_default", "min", "max")


def save(
    connection: duckdb.DuckDBPyConnection, profile: Profile, sketches: Mapping[tuple[str, str], Sketch]
) -> None:
    rows = {
        "tables": [vars(t) | {"table": t.name, "location": profile.location} for t in profile.tables],
        "columns": [
            _column_row(table, position, column, sketches.get((table.name, column.name)))
            for table in profile.tables
            for position, column in enumerate(table.columns, 1)
        ],
        "foreign_keys": list(map(asdict, profile.foreign_keys)),
        "join_paths": list(map(asdict, profile.join_paths)),
        "similar_text": list(map(asdict, profile.similar_text)),
    }
    owner = {"source": profile.source, "profiled_at": profile.profiled_at.replace(tzinfo=None)}
    connection.execute("UPDATE columns SET sketch = NULL WHERE source = ?", [profile.source])
    for name, some in rows.items():
        schema = pa.table(connection.sql(f"FROM {name} LIMIT 0")).schema
        renamed = [owner | {_IN_SQL.get(key, key): value for key, value in row.items()} for row in some]
        connection.from_arrow(pa.Table.from_pylist(renamed, schema)).insert_into(name)


def times_of(connection: duckdb.DuckDBPyConnection, source: str) -> list[datetime]:
    """The newest first."""
    query = "SELECT DISTINCT profiled_at FROM tables WHERE source = ? ORDER BY 1 DESC"
    return [at for (at,) in connection.execute(query, [source]).fetchall()]


def load(
    connection: duckdb.DuckDBPyConnection, source: str, at: datetime, only: str | None = None
) -> Profile:
    """With `only`, just what concerns the table of that name."""

    def rows(name: str) -> list[Row]:
        other = {"tables": "NULL", "columns": "NULL", "foreign_keys": "ref_table"}.get(name, "other_table")
        concerned = f"($3::TEXT IS NULL OR table_name = $3 OR {other} = $3)"
        query = f"FROM {name} WHERE source = $1 AND profiled_at = $2 AND {concerned} ORDER BY rowid"
        return list(pa.table(connection.sql(query, params=[source, at, only])).to_pylist())

    columns = defaultdict(list)
    for row in rows("columns"):
        values = {key: None if row[key] is None else typed(row[key], row["type"]) for key in _VALUES}
        top = [Frequency(typed(one["value"], row["type"]), one["count"]) for one in row["top_values"]]
        own = row | values | {"name": row["column_name"], "top_values": top}
        columns[row["table_name"]].append(_from_row(ColumnProfile, own))
    tables = rows("tables")
    return Profile(
        source,
        tables[0]["location"] if tables else "",
        at.replace(tzinfo=UTC),
        [
            _from_row(TableProfile, t | {"name": t["table_name"], "columns": columns[t["table_name"]]})
            for t in tables
        ],
        [_from_row(ForeignKey, row) for row in rows("foreign_keys")],
        [_from_row(JoinPath, row) for row in rows("join_paths")],
        [_from_row(SimilarText, row) for row in rows("similar_text")],
    )


def _column_row(table: TableProfile, position: int, column: ColumnProfile, sketch: Sketch | None) -> Row:
    row = vars(column) | {
        "table": table.name,
        "column": column.name,
        "position": position,
        "rows": table.rows,
    }
    row |= {key: str(row[key]) for key in _VALUES if row[key] is not None}
    row["top_values"] = [{"value": str(one.value), "count": one.count} for one in column.top_values]
    if sketch and not column.withheld:
        row |= {"sketch": sketch.digest, "sketch_values": sketch.distinct}
    return row | {"uid": column_name(table, column.name).uid}


def _from_row(kind: type[_Part], row: Row) -> _Part:
    return kind(**{f.name: row[_IN_SQL.get(f.name, f.name)] for f in fields(kind)})  # type: ignore[arg-type]

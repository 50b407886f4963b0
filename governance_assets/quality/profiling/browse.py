"""The stored profiles, as plain data."""

from dataclasses import asdict
from typing import Any

import duckdb
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel
from governance_assets.home import Home
from governance_assets.ingest.store.profile_file import ProfileFile
from governance_assets.ingest.store.purging import sensitive_among
from governance_assets.quality.profiling import store
from governance_assets.quality.profiling.changes import changes
from governance_assets.quality.profiling.names import column_name
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.names import TableName, loosely

LISTING = """SELECT source, table_name, rows, profiled_at::TIMESTAMP_S AS profiled_at FROM latest_tables
    ORDER BY ALL"""


def table_profile(
    home: Home, name: str, model: ReadModel | None = None, *, source: str | None = None
) -> dict[str, Any] | None:
    """The latest profile of the table with this name or uid, or None if it has none. It needs no server.

    If several sources have profiled the table, `source` chooses among them.
    """
    model = model or ReadModel.of(home)
    uid = model.names.find(name, ["Table"]).uid
    # Only a table whose name ends alike can be the same one, however it is qualified.
    ending = loosely(TableName.from_uid(uid).keys[-1]).rpartition('"')[2]
    tables = model.names.nodes.filter(
        pl.col("uid").str.to_lowercase().str.contains(ending, literal=True), label="Table"
    )["uid"]
    catalogue = Catalogue(dict.fromkeys(map(TableName.from_uid, tables), ()))
    with ProfileFile(home).reading() as connection:
        query = """SELECT source, table_name, uid FROM latest_tables
            WHERE contains(lower(uid), ?) ORDER BY profiled_at DESC"""
        listed = connection.execute(query, [ending]).fetchall()
        own = [row[:2] for row in listed if row[2] == uid]
        own += [
            row[:2]
            for row in listed
            if not model.names.get(row[2]) and catalogue.table(TableName.from_uid(row[2])).uid == uid
        ]
        if not own:
            return None
        source, called = next((one for one in own if one[0] == source), own[0])
        new, *old = (
            store.load(connection, source, at, called) for at in store.times_of(connection, source)[:2]
        )
        query = "SELECT profiled_at, rows FROM tables WHERE source = ? AND table_name = ? ORDER BY 1"
        history = connection.execute(query, [source, called]).fetchall()
    table = next(table for table in new.tables if table.name == called)
    # Values are purged when a tag is set. This covers a purge that was cut short.
    uids = {column.name: column_name(table, column.name).uid for column in table.columns}
    hidden = sensitive_among(model, uids.values())
    return asdict(table) | {
        "uid": uid,
        "columns": [asdict(c.without_values() if uids[c.name] in hidden else c) for c in table.columns],
        "source": source,
        "profiled_at": new.profiled_at.isoformat(),
        "foreign_keys": [asdict(key) for key in new.foreign_keys if called in (key.table, key.ref_table)],
        "join_paths": [asdict(path) for path in new.join_paths if called in (path.table, path.other_table)],
        "similar_text": [
            asdict(pair) for pair in new.similar_text if called in (pair.table, pair.other_table)
        ],
        "changes": [text for last in old for about, text in changes(last, new) if about == called],
        "history": [{"profiled_at": f"{at.isoformat()}+00:00", "rows": rows} for at, rows in history],
    }


def query_profiles(home: Home, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The columns and rows of a read-only query."""
    with ProfileFile(home).reading() as connection:
        try:
            result = connection.execute(sql)
            return [column[0] for column in result.description], result.fetchall()
        except duckdb.Error as error:
            raise GovernanceError(
                f"{str(error).splitlines()[0]} Only reading is allowed; `SHOW TABLES` lists what there is."
            ) from None

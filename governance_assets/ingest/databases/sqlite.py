"""A SQLite file, through its pragmas."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.database import (
    CONNECT_SECONDS,
    Column,
    Database,
    ForeignKey,
    Table,
    first_line,
    sql_name,
)
from governance_assets.ingest.databases.text_rows import text_batches

_TABLES = r"""
SELECT name, type, CASE type WHEN 'view' THEN sql END FROM sqlite_master
WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name
"""


class Sqlite(Database):
    failures = (sqlite3.Error, OSError)

    def __init__(self, address: Address) -> None:
        path = Path(address.database).resolve()
        with path.open("rb") as file:
            uses_wal = file.read(19)[18:] == b"\2"
        # Even a reader would leave -wal and -shm files beside a file that nobody has open.
        at_rest = uses_wal and not Path(f"{path}-wal").exists()
        uri = f"{path.as_uri()}?mode=ro&immutable={int(at_rest)}"
        self._connection = sqlite3.connect(uri, uri=True, timeout=CONNECT_SECONDS)
        self._connection.text_factory = lambda text: text.decode(errors="replace")

    def tables(self) -> list[Table]:
        # A virtual table, such as a full-text index, keeps its data in shadow tables.
        shadows = {row[1] for row in self._rows("PRAGMA table_list") if row[2] == "shadow"}
        tables = {
            name.lower(): Table("", "", name, kind, definition=definition)
            for name, kind, definition in self._rows(_TABLES)
            if name not in shadows
        }
        for table in tables.values():
            # A view of a table that is gone has no columns to give, nor has a table of an absent extension.
            with suppress(sqlite3.OperationalError):
                self._add_columns(table)
                self._add_unique_keys(table)
        for table in tables.values():
            table.foreign_keys = self._foreign_keys(table, tables)
        return list(tables.values())

    def _add_columns(self, table: Table) -> None:
        rows = self._rows("SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden <> 1", table.name)
        table.columns = [Column(name, type) for name, type, _ in rows]
        table.primary_key = [name for name, _, place in sorted(rows, key=lambda row: row[2]) if place]

    def _add_unique_keys(self, table: Table) -> None:
        indexes = "SELECT name FROM pragma_index_list(?) WHERE [unique] AND NOT partial AND origin <> 'pk'"
        for (index,) in self._rows(indexes, table.name):
            key = [name for (name,) in self._rows("SELECT name FROM pragma_index_info(?)", index)]
            if all(key):
                table.unique_keys.append(key)

    def _foreign_keys(self, table: Table, tables: dict[str, Table]) -> list[ForeignKey]:
        pairs = defaultdict(list)
        query = "SELECT id, [table], [from], [to] FROM pragma_foreign_key_list(?) ORDER BY id, seq"
        for number, target, own, other in self._rows(query, table.name):
            pairs[number, target].append((own, other))
        keys = []
        for (_, written), columns in pairs.items():
            # The target's names are as the key spelled them, and no names mean its primary key.
            target = tables.get(written.lower(), Table("", "", written, "table"))
            spelled = {column.name.lower(): column.name for column in target.columns}
            others = [spelled.get(other.lower(), other) for _, other in columns if other]
            keys.append(
                ForeignKey([own for own, _ in columns], "", target.name, others or target.primary_key)
            )
        return keys

    def batches(self, table: Table, scratch: Path) -> Iterator[Any]:
        cells = ", ".join(
            f"CASE typeof({name}) WHEN 'blob' THEN hex({name}) ELSE CAST({name} AS TEXT) END"
            for name in (sql_name(column.name) for column in table.columns)
        )
        rows = self._connection.execute(f"SELECT {cells} FROM {sql_name(table.name)}")
        return text_batches(table, rows.fetchmany)

    def _rows(self, query: str, *values: str) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def close(self) -> None:
        self._connection.close()

    @staticmethod
    def explain(failure: Exception) -> str:
        if "locked" in str(failure):
            return "another program has locked the file. Try again when it has finished, or name a copy."
        return f"SQLite cannot read it ({first_line(failure)}). Check that the file was copied whole."

"""Every partition's tables, in one DuckDB file for each spec and one schema for each day."""

import base64
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from datetime import date
from hashlib import blake2b
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa

from governance_assets.errors import GovernanceError, naming_a_full_disk
from governance_assets.home import Home, replacing

Connect = Callable[[Path], AbstractContextManager[duckdb.DuckDBPyConnection]]

_INDEX = "CREATE TABLE IF NOT EXISTS phases (day DATE, phase TEXT, note TEXT, schemas TEXT, model TEXT)"


@dataclass(frozen=True)
class PhaseOutput:
    """What retrieve, train or persist made for one day."""

    tables: Mapping[str, pl.DataFrame]
    note: Mapping[str, Any]
    """Plain JSON: what it was made from, and how it went."""
    model: Mapping[str, Any] | None = field(default=None, repr=False)


def content_hash(tables: Mapping[str, pl.DataFrame]) -> str:
    hashed = blake2b(digest_size=8)
    for name, table in sorted(tables.items()):
        hashed.update(f"{name} {table.schema} {len(table)}".encode())
        if table.width and table.height:
            hashed.update(table.hash_rows(seed=0).to_numpy().tobytes())
    return hashed.hexdigest()


class Tables:
    def __init__(self, home: Home, connect: Connect = duckdb.connect) -> None:
        self._home, self._connect = home, connect

    def path(self, spec: str) -> Path:
        return self._home.path / "tables" / f"{spec}.duckdb"

    def save(self, spec: str, day: date, name: str, phase: PhaseOutput) -> None:
        with self._opened(spec) as database:
            database.execute(f'BEGIN; CREATE SCHEMA IF NOT EXISTS "{day}"')
            old = database.execute(
                "DELETE FROM phases WHERE day = ? AND phase = ? RETURNING schemas", [day, name]
            )
            for table in {
                *phase.tables,
                *(table for (text,) in old.fetchall() for table in json.loads(text)),
            }:
                database.execute(f'DROP TABLE IF EXISTS "{day}"."{table}"')
            schemas = {}
            for table, frame in phase.tables.items():
                arrow = frame.to_arrow()
                schemas[table] = base64.b64encode(arrow.schema.serialize()).decode()
                if frame.width:
                    database.register("incoming", arrow)
                    database.execute(f'CREATE TABLE "{day}"."{table}" AS SELECT * FROM incoming')
            texts = [json.dumps(part) for part in (phase.note, schemas, phase.model)]
            database.execute("INSERT INTO phases VALUES (?, ?, ?, ?, ?)", [day, name, *texts])
            database.execute("COMMIT")

    def load(self, spec: str, day: date, name: str) -> PhaseOutput:
        if self.path(spec).exists():
            with self._opened(spec) as database:
                query = "SELECT note, schemas, model FROM phases WHERE day = ? AND phase = ?"
                for found in database.execute(query, [day, name]).fetchall():
                    note, schemas, model = map(json.loads, found)
                    tables = {table: _read(database, day, table, text) for table, text in schemas.items()}
                    return PhaseOutput(tables, note, model)
        raise GovernanceError(
            f"`{spec}/{name}` has not been materialised for {day}. Run `governance run {spec} --date {day}`."
        )

    def has(self, spec: str, day: date, name: str) -> bool:
        return (day, name) in self.saved(spec)

    def latest_notes(self, spec: str) -> tuple[date, dict[str, dict[str, Any]]] | None:
        """The newest day that has been run, and the note of each phase on it."""
        query = "SELECT day, phase, note FROM phases WHERE day = (SELECT max(day) FROM phases)"
        rows = self._rows(spec, query)
        return (rows[0][0], {phase: json.loads(note) for _, phase, note in rows}) if rows else None

    def specs(self) -> list[str]:
        folder = self._home.path / "tables"
        return sorted(
            path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.duckdb")
        )

    def notes(self, spec: str, name: str) -> dict[date, dict[str, Any]]:
        rows = self._rows(spec, "SELECT day, note FROM phases WHERE phase = ?", name)
        return {day: json.loads(note) for day, note in rows}

    def saved(self, spec: str) -> list[tuple[date, str]]:
        return self._rows(spec, "SELECT day, phase FROM phases ORDER BY ALL")

    def remove(self, spec: str) -> None:
        with self._home.lock(f"tables-{spec}"):
            for path in (self.path(spec), self.path(spec).with_suffix(".duckdb.wal")):
                path.unlink(missing_ok=True)

    def _rows(self, spec: str, query: str, *parameters: object) -> list[Any]:
        if not self.path(spec).exists():
            return []
        with self._opened(spec) as database:
            return database.execute(query, parameters).fetchall()

    @contextmanager
    def _opened(self, spec: str) -> Iterator[duckdb.DuckDBPyConnection]:
        """DuckDB admits one process at a time, so runs take turns, each for as short as it can."""
        folder, path = self._home.folder("tables"), self.path(spec)
        try:
            with self._home.lock(f"tables-{spec}"), naming_a_full_disk(folder):
                if not path.exists():
                    # DuckDB refuses a file whose creation was cut short.
                    path.with_suffix(".duckdb.wal").unlink(missing_ok=True)
                    with replacing(path) as draft:
                        duckdb.connect(draft).close()
                with self._connect(path) as opened, closing(opened):
                    opened.execute(f"SET TimeZone = 'UTC'; {_INDEX}")
                    yield opened
        except duckdb.IOException as error:
            raise GovernanceError(
                f"Cannot use {self.path(spec)}: {str(error).splitlines()[0]} "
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

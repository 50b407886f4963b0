"""A dataset's rows in DuckDB, as a requirement is given them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import duckdb

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.ingest.datasets import quoted

# Beside its own columns, each row has its place in the input, its file's number and a hash of its values.
ROW, FILE, HASH = "__row", "__file", "__hash"


@dataclass(frozen=True)
class Rows:
    connection: duckdb.DuckDBPyConnection
    whole: str
    """The table of all the rows."""
    columns: Mapping[str, str]
    """Each column's DuckDB type."""
    day: date
    folder: Path
    """Where relative paths start."""
    seed: int = 0
    arrived: int = 0
    """How many rows there were before any improvement."""
    earlier: Sequence[int] = ()
    """The same for each earlier measurement, the newest first."""
    only: str | None = None
    """A table of the numbers of the rows that count, if not all do."""

    @property
    def relation(self) -> str:
        return f"(FROM {self.whole} SEMI JOIN {self.only} USING ({ROW}))" if self.only else self.whole

    def name(self, written: str) -> str:
        return column_named(written, list(self.columns))

    def column(self, written: str) -> str:
        return quoted(self.name(written))

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def table(self, query: str) -> str:
        """Keeps a query's result, and returns its name."""
        name = f"kept_{uuid4().hex}"
        self.connection.execute(f"CREATE TABLE {name} AS {query}")
        return name

    def count(self) -> int:
        return int(self.fetch(f"SELECT count(*) FROM {self.relation}")[0][0])

    def among(self, numbers: str) -> Self:
        """Those whose numbers are in a table, which holds no others."""
        return replace(self, only=numbers)

    def where(self, condition: str) -> str:
        return f"SELECT {ROW} FROM {self.relation} AS input WHERE {condition}"


def column_named(written: str, columns: Sequence[str]) -> str:
    """By its name in any letter case, or by its position from 1."""
    for name in columns:
        if name.strip().lower() == written.strip().lower():
            return name
    if written.isdecimal() and 1 <= int(written) <= len(columns):
        return columns[int(written) - 1]
    advice = did_you_mean(written, columns) or (
        " If the file has no header line, set `dataset.header = false` and write `column_1`, `column_2` "
        "and so on, or name them in `dataset.columns`."
    )
    raise GovernanceError(f"the dataset has no column `{written}`.{advice}")


def hash_of(columns: Iterable[str]) -> str:
    """Unlike DuckDB's own `hash`, it is the same in every version."""
    return f"(md5_number(row({', '.join(columns)})::VARCHAR) >> 64)::UBIGINT"


def is_number(type: str) -> bool:
    return type.endswith(("INT", "INTEGER", "DOUBLE", "FLOAT")) or type.startswith("DECIMAL")


def as_text(column: str, type: str) -> str:
    """A value as a spec would spell it, so that 42, 42.0 and "42" are one."""
    text = f"{column}::VARCHAR"
    fractional = is_number(type) and "INT" not in type
    return rf"regexp_replace({text}, '\.0+$|(\.\d*[1-9])0+$', '\1')" if fractional else text


def spelled(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)

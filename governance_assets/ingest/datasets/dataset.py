"""An open dataset."""

from dataclasses import dataclass, field
from pathlib import Path

import duckdb


@dataclass(frozen=True)
class Reject:
    """A row that could not be read. The reason never quotes the row."""

    file: Path
    line: int
    reason: str


@dataclass(frozen=True)
class DataTable:
    name: str
    """A file's stem or a table's name, qualified only if another table has the same."""
    relation: str
    """Its quoted name in SQL. It is a real table, whose `rowid` counts from 0 in the order of reading."""
    columns: dict[str, str]
    """Each column's DuckDB type."""
    files: list[Path] = field(default_factory=list)
    rows_per_file: list[int] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    parts: tuple[str, ...] = ()
    """Its name in a database, with the database and schema where the engine has them."""
    trailing: int = 0
    """How many empty columns at the end were taken for a separator that ends each line, and left out."""


@dataclass(frozen=True)
class Dataset:
    connection: duckdb.DuckDBPyConnection
    """To a copy: nothing done here reaches the files or the database."""
    tables: list[DataTable]
    label: str = ""
    """Where it is, without a password."""
    engine: str | None = None
    """None for files."""
    left_out: list[str] = field(default_factory=list)
    """Each file or table that could not be read, and why."""
    notes: list[str] = field(default_factory=list)
    """What was guessed about the files' encodings."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def columns_of(connection: duckdb.DuckDBPyConnection, relation: str) -> dict[str, str]:
    return {name: type for name, type, *_ in connection.execute(f"DESCRIBE {relation}").fetchall()}

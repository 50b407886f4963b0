"""What every engine offers: a read-only connection, and the tables that it lists."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

from governance_assets.errors import GovernanceError
from governance_assets.ingest.databases.address import Address

CONNECT_SECONDS = 10
STATEMENT_SECONDS = 300
BATCH_ROWS = 50_000

# By name, so that a command pays only for the driver that it uses.
_ENGINES = {
    "postgres": "postgres:Postgres",
    "mysql": "mysql:MySql",
    "sqlite": "sqlite:Sqlite",
    "duckdb": "duckdb_file:DuckDb",
}


class Unreadable(Exception):
    """The user may not read one table. The others may still be read."""


@dataclass(frozen=True)
class Column:
    name: str
    type: str | None = None
    comment: str | None = None
    position: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class ForeignKey:
    columns: list[str]
    schema: str
    table: str
    targets: list[str]
    """Empty where SQLite refers to the primary key of a table that is gone."""


@dataclass
class Table:
    """Names are spelled as the database stores them."""

    database: str
    """Empty in MySQL, whose databases count as schemas, and in SQLite."""
    schema: str
    """Empty in SQLite."""
    name: str
    kind: str
    """`table`, `view` or `materialized view`. Empty if only its columns were listed."""
    comment: str | None = None
    definition: str | None = None
    """A view's query or its whole CREATE statement, if the user may see it."""
    columns: list[Column] = field(default_factory=list)
    primary_key: list[str] = field(default_factory=list)
    unique_keys: list[list[str]] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    fills: str = ""
    """The table to which a materialized view of ClickHouse writes, as SQL names it."""


class Database(ABC):
    failures: ClassVar[tuple[type[Exception], ...]]
    """What the driver raises."""

    @abstractmethod
    def __init__(self, address: Address) -> None:
        """Connects in a way that cannot write."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """The tables and views of users, without those of the system."""

    @abstractmethod
    def batches(self, table: Table, scratch: Path) -> Iterator[Any]:
        """A table's rows in at least one Arrow batch: typed from DuckDB, and as text from the others."""

    @abstractmethod
    def close(self) -> None: ...

    @staticmethod
    @abstractmethod
    def explain(failure: Exception) -> str:
        """The cause of one of `failures` and its remedy."""


def check_parameters(address: Address, known: Collection[str]) -> None:
    # The name is not repeated, since it may be the end of a password that holds `&`.
    if address.parameters.keys() - known:
        raise GovernanceError(
            f"{address.label}: the URL has an unknown parameter. Use only: {', '.join(sorted(known))}."
        )


def sql_name(*parts: str, mark: str = '"') -> str:
    return ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts if part)


def first_line(failure: object) -> str:
    return str(failure).strip().partition("\n")[0].rstrip(".")


@contextmanager
def opened(address: Address) -> Iterator[Database]:
    """Uses the driver that the address needs, and turns its failures into one line."""
    if address.engine not in _ENGINES:
        raise GovernanceError(
            f"{address.label}: this warehouse's rows cannot be read. Export its tables as Parquet or CSV."
        )
    engine: type[Database] = resolve_name(f"{__package__}.{_ENGINES[address.engine]}")
    try:
        with closing(engine(address)) as database:
            yield database
    except engine.failures as failure:
        raise GovernanceError(f"{address.label}: {engine.explain(failure)}") from None

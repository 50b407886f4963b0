"""Opens a database with the driver that it needs, and turns the driver's failures into one line."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pkgutil import resolve_name

from governance_assets.errors import GovernanceError
from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.database import Database

# By name, so that a command pays only for the driver that it uses.
_ENGINES = {
    "postgres": "postgres:Postgres",
    "mysql": "mysql:MySql",
    "sqlite": "sqlite:Sqlite",
    "duckdb": "duckdb_file:DuckDb",
}


@contextmanager
def opened(address: Address) -> Iterator[Database]:
    engine: type[Database] = resolve_name(f"{__package__}.{_ENGINES[address.engine]}")
    try:
        with closing(engine(address)) as database:
            yield database
    except engine.failures as failure:
        raise GovernanceError(f"{address.label}: {engine.explain(failure)}") from None

"""A connection to a warehouse, whose answers are read like the tables in exported files."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.database import first_line
from governance_assets.ingest.databases.drivers import connect, password_of
from governance_assets.ingest.databases.queries import warehouse
from governance_assets.ingest.files.table import BATCH_ROWS, Batch, Keep, Table, every_column

_LONGEST_REASON = 300


class QueryFailed(Exception):
    """One query failed, perhaps for want of a privilege. Others may still work."""


class Session:
    def __init__(self, address: Address) -> None:
        self._address, self._connection = address, None
        try:
            with self._guarded():
                self._connection = connect(address)
            self.ask(warehouse(address.engine).statement("SELECT 1", {}))  # Some drivers connect only now.
        except QueryFailed as failure:
            self.close()
            raise GovernanceError(f"{address.label}: {self._explained(failure)}") from None

    def ask(self, sql: str, before: Sequence[str] = ()) -> "Answer":
        def run() -> Any:
            assert self._connection is not None
            cursor = self._connection.cursor()
            try:
                for statement in (*before, sql):
                    cursor.execute(statement)
            finally:
                if self._address.engine == "postgres":  # Its driver holds all the rows by now.
                    self._connection.rollback()
            return cursor

        with self._guarded():
            cursor = run()
            columns = tuple(column[0] for column in cursor.description or ())
        return Answer(Path(self._address.engine), columns, run, self._guarded, [cursor])

    def close(self) -> None:
        with suppress(QueryFailed), self._guarded():
            if self._connection is not None:
                self._connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except GovernanceError:
            raise
        except Exception as failure:  # Drivers also let the errors of their HTTP clients through.
            raise QueryFailed(
                self._without_secrets(getattr(failure, "message", None) or failure)
            ) from failure

    def _without_secrets(self, failure: object) -> str:
        address, text = self._address, " ".join(str(failure).split("\n\n")[0].split())
        if address.engine == "postgres":  # It goes on to quote the query.
            text = first_line(failure)
        others = (value for name, value in address.parameters.items() if name.endswith(("token", "pwd")))
        for secret in filter(None, (password_of(address), *others)):
            text = text.replace(secret, "***")
        return text[:_LONGEST_REASON].rstrip(".") or type(failure).__name__

    def _explained(self, failure: QueryFailed) -> str:
        if self._address.engine == "postgres" and isinstance(failure.__cause__, Exception):
            from governance_assets.ingest.databases.postgres import Postgres

            return Postgres.explain(failure.__cause__)
        url = warehouse(self._address.engine).url
        return f"the connection failed ({failure}). Check the credentials, and that the URL is like {url}."


@dataclass(frozen=True)
class Answer(Table):
    """Every value is text, as in a CSV export. Reading it a second time runs the query again."""

    run: Callable[[], Any]
    guarded: Callable[[], Any]
    unread: list[Any] = field(default_factory=list)

    def batches(self, keep: Keep = every_column, size: int = BATCH_ROWS) -> Generator[Batch]:
        kept, first = {name: at for at, name in enumerate(self.columns) if keep(name)}, 1
        with self.guarded():
            cursor = self.unread.pop() if self.unread else self.run()
        while True:
            with self.guarded():
                rows = cursor.fetchmany(size)
            if rows or first == 1:
                columns = {name: [as_written(row[at]) for row in rows] for name, at in kept.items()}
                frame = pl.DataFrame(columns, dict.fromkeys(kept, pl.String))
                yield Batch(frame, pl.int_range(first, first + len(rows), eager=True))
            if not rows:
                return
            first += len(rows)


def as_written(value: object) -> str | None:
    match value:
        case None | str():
            return value
        case bytes():
            return value.decode(errors="replace")
        case datetime():  # The queries ask for UTC wherever a time would come without its zone.
            return (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
        case bool() | list() | dict():
            return json.dumps(value, default=str)
    return str(value)

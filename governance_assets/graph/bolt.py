"""The connection to the graph server, whether Neo4j or the local one, and its failures in plain words."""

import logging
import os
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from governance_assets.errors import DiskFull, GovernanceError
from governance_assets.graph import local_server
from governance_assets.graph.cypher_text import find_keywords, returned_columns
from governance_assets.graph.idle_watch import is_full
from governance_assets.graph.values import Rows, native
from governance_assets.home import Home

T = TypeVar("T")

# Every failure reaches the user once, as an error. The driver would also log it.
logging.getLogger("neo4j").addHandler(logging.NullHandler())
logging.getLogger("neo4j").propagate = False

# A read transaction on Neo4j allows these, though they reach beyond the graph.
_BEYOND_THE_GRAPH = r"LOAD\s+CSV|TERMINATE\s+TRANSACTIONS?"
_PAUSES = (0.1, 0.5, 1, 2, 4)
_READ_ONLY = "Cypher here is read-only: change the graph with `governance ingest` or a spec's `persist`."


class GraphUnavailable(GovernanceError):
    """The server cannot be reached, or refuses the login."""


class OutOfMemory(GovernanceError):
    """A transaction needs more memory than the server allows."""


class CypherError(GovernanceError):
    """The server refused a query, or it ran out of time."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        """The server's status code, if it was asked."""


def default_timeout() -> float:
    text = os.environ.get("GOVERNANCE_CYPHER_TIMEOUT") or "120"
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise GovernanceError("GOVERNANCE_CYPHER_TIMEOUT must be a number of seconds above zero.")


def neo4j_address() -> str | None:
    """The configured Neo4j's address, safe to show; None when the local server is used."""
    return re.sub(r"//.*@", "//", os.environ.get("NEO4J_URI", "").strip()) or None


@dataclass(frozen=True)
class _Drivers:
    writer: neo4j.Driver = field(repr=False)
    reader: neo4j.Driver = field(repr=False)
    database: str | None
    local: local_server.LocalServer | None = field(default=None, repr=False)


class Bolt:
    """Connects on first use, and again if the local server has ended meanwhile. Threads may share it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._drivers: _Drivers | None = None
        self._connecting = threading.Lock()
        self.address = neo4j_address()
        # On a cluster, a read waits for all that this process has written or seen.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager() if self.address else None
        self.restarts = 0
        """How often the local server was found to have ended."""

    def close(self) -> None:
        if self._drivers:
            self._drivers.writer.close()
            self._drivers.reader.close()
            self._drivers = None

    def write(self, work: Callable[[neo4j.Transaction], T]) -> T:
        """Runs `work` in one transaction. The driver's own retries would repeat one that is too large."""

        def attempt(drivers: _Drivers) -> T:
            session = drivers.writer.session(database=drivers.database, bookmark_manager=self._bookmarks)
            with session, session.begin_transaction() as transaction:
                return work(transaction)

        with self._connected() as drivers:
            try:
                return self._with_retries(partial(attempt, drivers))
            except exceptions.Neo4jError as error:
                if isinstance(error, exceptions.AuthError | exceptions.DatabaseUnavailable) or _no_database(
                    error
                ):
                    raise
                self._blame_a_full_disk()
                raise (OutOfMemory if _out_of_memory(error) else GovernanceError)(
                    f"The graph server refused a write: {_message(error)} The journal holds the change, "
                    "and the next command tries again. If that fails too, run `governance rebuild`."
                ) from None

    def read(self, query: str, parameters: Mapping[str, Any], timeout: float | None = None) -> Rows:
        """Runs an analyst's query, which cannot write and is ended after `timeout` seconds."""
        if refused := find_keywords(query, _BEYOND_THE_GRAPH):
            raise CypherError(f"`{refused}` is not allowed. {_READ_ONLY}")
        seconds = timeout or default_timeout()

        def attempt(drivers: _Drivers, tag: str) -> Rows:
            with drivers.reader.session(
                database=drivers.database,
                default_access_mode=neo4j.READ_ACCESS,
                fetch_size=10_000,
                bookmark_manager=self._bookmarks,
            ) as session:
                result = session.run(neo4j.Query(query + tag, timeout=seconds), dict(parameters))
                columns = tuple(result.keys()) or returned_columns(query)
                return Rows(columns, [tuple(map(native, record)) for record in result])

        with self._connected() as drivers, self._time_limit(drivers, seconds) as tag:
            try:
                return self._with_retries(partial(attempt, drivers, tag))
            except exceptions.Neo4jError as error:
                if isinstance(error, exceptions.AuthError) or _no_database(error):
                    raise
                raise CypherError(
                    _explain(error, seconds).replace(tag.strip() or "\0", ""), error.code
                ) from None

    def _with_retries(self, attempt: Callable[[], T]) -> T:
        """A deadlock, a new leader or a dropped connection passes. The local server is restarted instead."""
        for pause in _PAUSES if self.address else ():
            try:
                return attempt()
            except (exceptions.Neo4jError, exceptions.DriverError) as error:
                if not error.is_retryable() or _out_of_memory(error):
                    raise
            time.sleep(pause)
        return attempt()

    @contextmanager
    def _time_limit(self, drivers: _Drivers, seconds: float) -> Iterator[str]:
        """The local server ignores the driver's time-out. Yields a comment by which to find the query."""
        if not drivers.local:
            yield ""
            return
        tag = f"\n// {uuid.uuid4().hex}"

        def terminate() -> None:
            with (
                suppress(exceptions.Neo4jError, exceptions.DriverError),
                drivers.writer.session(database=drivers.database) as session,
            ):
                for running in list(session.run("SHOW TRANSACTIONS")):
                    if tag.strip() in (running["currentQuery"] or ""):
                        session.run("TERMINATE TRANSACTIONS $id", id=running["transactionId"]).consume()

        def watch() -> None:
            # A busy server may not list the query yet.
            pause = seconds
            while not is_over.wait(pause):
                terminate()
                pause = 1

        is_over = threading.Event()
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield tag
        except KeyboardInterrupt:
            terminate()
            raise
        finally:
            is_over.set()

    @contextmanager
    def _connected(self) -> Iterator[_Drivers]:
        try:
            with self._connecting:
                if self._drivers and self._drivers.local and not self._drivers.local.process():
                    self.close()
                    self.restarts += 1
                self._drivers = drivers = self._drivers or self._connect()
            if drivers.local:
                local_server.keep_alive(self._home)
            yield drivers
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            self._blame_a_full_disk()
            raise GraphUnavailable(self._unavailable(error)) from None

    def _blame_a_full_disk(self) -> None:
        """The local server's errors do not name it."""
        if not self.address and is_full(folder := self._home.path / "graph"):
            raise DiskFull(folder) from None

    def _connect(self) -> _Drivers:
        options: dict[str, Any] = {"connection_timeout": 10, "telemetry_disabled": True}
        if not self.address:
            server = local_server.ensure_running(self._home)
            writer, reader = (
                neo4j.GraphDatabase.driver(server.uri, auth=login, **options)
                for login in (("root", server.password), ("reader", server.reader_password))
            )
            return _Drivers(writer, reader, local_server.DATABASE, server)
        password = os.environ.get("NEO4J_PASSWORD")
        login = (os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None
        try:
            driver = neo4j.GraphDatabase.driver(self.address, auth=login, **options)
            driver.verify_connectivity()
        except (exceptions.ConfigurationError, ValueError):
            raise GraphUnavailable(
                f"NEO4J_URI ({self.address}) is not a usable address. Write it like bolt://localhost:7687."
            ) from None
        return _Drivers(driver, driver, os.environ.get("NEO4J_DATABASE") or None)

    def _unavailable(self, error: Exception) -> str:
        if not self.address:
            log = self._home.path / "graph" / "server.log"
            return f"The local graph server stopped answering (see {log}). Run the command again."
        if isinstance(error, exceptions.Neo4jError) and ".Security." in (error.code or ""):
            return f"Neo4j at {self.address} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD."
        if isinstance(error, exceptions.Neo4jError) and _no_database(error):
            return f"Neo4j at {self.address} has no such database. Check NEO4J_DATABASE."
        return (
            f"Cannot reach Neo4j at {self.address}. Start it, correct NEO4J_URI, "
            "or unset NEO4J_URI to use the local server."
        )


def _out_of_memory(error: Exception) -> bool:
    return isinstance(error, exceptions.Neo4jError) and "Memory" in (error.code or "")


def _no_database(error: exceptions.Neo4jError) -> bool:
    return (error.code or "").endswith("DatabaseNotFound")


def _message(error: exceptions.Neo4jError) -> str:
    """Neo4j follows a syntax error with an excerpt of the query, on further lines."""
    first = (error.message or str(error)).strip().split("\n")[0]
    return re.sub(r": expected .{120,}( \(line \d+, column \d+).*", r"\1)", first).rstrip(".") + "."


def _explain(error: exceptions.Neo4jError, seconds: float) -> str:
    code = error.code or ""
    if "TimedOut" in code or "Terminated" in code or "LockClientStopped" in code:
        return (
            f"The query was stopped after {seconds:g} seconds. "
            "Narrow it, or raise the time-out (GOVERNANCE_CYPHER_TIMEOUT)."
        )
    if code.endswith(("Forbidden", "AccessMode")):
        return _READ_ONLY
    return f"Cypher error: {_message(error)}"

"""The statements that a server's log shows to have run, each with an identity, in batches."""

import re
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import TypeVar

import polars as pl

from governance_assets.ingest.connectors.connector import Input, Options
from governance_assets.ingest.files import limits
from governance_assets.ingest.files.table import BATCH_CHARACTERS, BATCH_ROWS
from governance_assets.ingest.files.times import TimeReader
from governance_assets.ingest.store.connector_output import EXECUTIONS, ConnectorOutput, Reject

_FIELDS = ("line", "sql", "user", "role", "time", "id", "session", "database", "schema", "failed")
_COLUMNS = pl.Schema({name: pl.String() if name == "time" else EXECUTIONS[name] for name in _FIELDS})
_NOTHING = re.compile(r"(?:[\s;]+|--[^\n]*|/\*(?!M?!).*?\*/)*+", re.DOTALL)

Value = TypeVar("Value")
MAX_SESSIONS = 20_000
NO_STATEMENT = "lines that hold no new statement, such as connections and checkpoints"
STRAY_LINES = "lines that belong to no entry"


@dataclass(slots=True)
class Execution:
    line: int
    sql: str
    mark: str
    """What the entry itself says of its moment, its connection and its text.

    What earlier lines told of the session is no part of it, since an overlapping export may lack them.
    """
    time: str | None = None
    user: str | None = None
    role: str | None = None
    session: str | None = None
    database: str | None = None
    schema: str | None = None
    failed: bool = False


def holds_statement(text: str) -> bool:
    """Drivers test a connection with an empty statement, or with a comment."""
    return _NOTHING.fullmatch(text) is None


def log_output(
    kind: str,
    dialect: str,
    source: Input,
    options: Options,
    find: Callable[[ConnectorOutput], Iterable[Execution]],
    remedy: str,
) -> ConnectorOutput:
    """`remedy` says how to make the server log its statements, should the log hold none."""
    output = ConnectorOutput(kind, snapshot=False, context=options.context(dialect))

    def frames() -> Iterator[pl.DataFrame]:
        times, count = TimeReader(source.label, options.date_order, options.timezone), 0
        for batch in _batches(find(output), output):
            count += len(batch)
            yield _timed(batch, times, output)
        output.notes += times.notes
        if not count and not output.rejects:
            output.notes.append(f"The log holds no statements. {remedy}")

    output.executions = frames()
    return output


def _batches(executions: Iterable[Execution], output: ConnectorOutput) -> Iterator[pl.DataFrame]:
    rows: list[tuple[object, ...]] = []
    characters = 0
    occurrences: OrderedDict[str, int] = OrderedDict()
    for e in executions:
        if len(e.sql) > limits.MAX_CELL:
            output.rejects.append(Reject(e.line, f"the statement is over {limits.MAX_CELL:,} characters"))
            continue
        identity = None
        if e.time:
            mark = blake2b(e.mark.encode(errors="replace"), digest_size=12).hexdigest()
            remember(occurrences, mark, occurrences.get(mark, 0) + 1, 2 * BATCH_ROWS)
            identity = f"{mark}:{occurrences[mark]}"
        rows.append(
            (e.line, e.sql, e.user, e.role, e.time, identity, e.session, e.database, e.schema, e.failed)
        )
        characters += len(e.sql)
        if len(rows) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield pl.DataFrame(rows, _COLUMNS, orient="row")
            rows, characters = [], 0
    if rows:
        yield pl.DataFrame(rows, _COLUMNS, orient="row")


def _timed(batch: pl.DataFrame, times: TimeReader, output: ConnectorOutput) -> pl.DataFrame:
    batch = batch.sort("line", maintain_order=True)
    read = times.read(batch["time"], batch["line"])
    unread = read.is_null() & batch["time"].is_not_null()
    reason = "its time cannot be read: if its zone is a rare one, name it with --timezone"
    output.rejects += [Reject(line, reason) for line in batch["line"].filter(unread)]
    return batch.with_columns(time=read).filter(~unread)


def remember(
    recent: OrderedDict[str, Value], key: str, value: Value, limit: int = MAX_SESSIONS
) -> Value | None:
    """Bounds the memory that sessions take. Returns the value idle longest, if it had to make room."""
    recent[key] = value
    recent.move_to_end(key)
    return recent.popitem(last=False)[1] if len(recent) > limit else None

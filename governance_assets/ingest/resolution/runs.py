"""Gathers the events of each run, from whichever files or messages brought them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from typing import Any

import polars as pl

from governance_assets.ingest.store.events import STATES, Event, Sql, events_in
from governance_assets.ingest.store.named_tables import NamedTables
from governance_assets.sql.catalogue import NOWHERE, Context
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed

_FAILURES = ("FAIL", "ABORT")


@dataclass(frozen=True)
class RunHistory:
    """The events of one run in their order, or a single event that belongs to no run."""

    events: list[Event]
    state: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    stands_for: int = 1
    """The number of runs that it is counted as. See `typical_runs`."""

    @property
    def id(self) -> str | None:
        return run.id if (run := self.events[0].run) else None

    @property
    def failed(self) -> bool:
        return self.state in _FAILURES

    @property
    def at(self) -> datetime:
        return self.ended_at or self.events[-1].at

    @cached_property
    def accesses(self) -> dict[tuple[str, str], dict[str, Any]]:
        """The metrics and the `change` of each READS or WRITES of an address."""
        found: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        for event in self.events:
            for verb, accesses in (("READS", event.inputs), ("WRITES", event.outputs)):
                for address, access in accesses.items():
                    change = {"change": access.change} if access.change else {}
                    found[verb, address] |= access.metrics | change
        return found

    @property
    def filled(self) -> list[str]:
        """The addresses that it writes, and does not drop."""
        return [
            address
            for (verb, address), said in self.accesses.items()
            if verb == "WRITES" and said.get("change") != "DROP"
        ]

    @property
    def sole_output(self) -> str | None:
        """The address of the one dataset that it fills, if no event gives that dataset's lineage."""
        filled = self.filled
        return filled[0] if len(filled) == 1 and not any(event.flows for event in self.events) else None

    @property
    def statements(self) -> list[Sql]:
        return list(dict.fromkeys(event.sql for event in self.events if event.sql))


class Runs:
    def __init__(self, events: Iterable[Event], stands_for: Mapping[str, int] = {}) -> None:
        ordered = sorted(events, key=lambda event: (event.at, STATES.index(event.state)))
        by_run = defaultdict(list)
        self.tables: dict[str, TableName] = {}
        """By address. One event that knows a folder to be a table settles it for all."""
        self.fields: dict[str, list[str]] = defaultdict(list)
        """By address, as the latest event lists them."""
        for event in ordered:
            if event.run:
                by_run[event.run.id].append(event)
            for address, dataset in event.datasets.items():
                if any(field.position for field in dataset.fields.values()):
                    self.fields[address] = list(dataset.fields)
                if dataset.table:
                    self.tables[address] = TableName.from_uid(dataset.table, dataset.name)
        alone = (RunHistory([event]) for event in ordered if not event.run)
        runs = (replace(_history(own), stands_for=stands_for.get(id, 1)) for id, own in by_run.items())
        self.histories = sorted([*alone, *runs], key=lambda history: history.at)
        self.parsed = cache(Parsed.from_json)

    def names(self) -> Iterator[tuple[TableName, Context]]:
        """The tables that are in use, as written."""
        sound = [history for history in self.histories if not history.failed]
        addresses = {address for history in sound for event in history.events for address in event.datasets}
        yield from ((self.tables[address], NOWHERE) for address in addresses if address in self.tables)
        for sql in {sql for history in sound for sql in history.statements}:
            yield from ((name, Context(*sql.context)) for name in self.parsed(sql.parsed).tables)

    def makers(self) -> list[tuple[str, tuple[str, str, str], TableName | None]]:
        """The IR and context of each statement that may make a table, and the table that a SELECT fills."""
        found: dict[tuple[str, tuple[str, str, str], TableName | None], None] = {}
        for history in (history for history in self.histories if not history.failed):
            for sql in history.statements:
                parsed = self.parsed(sql.parsed)
                filled = self.tables.get(history.sole_output or "") if parsed.kind == "select" else None
                if filled or parsed.changes:
                    found[sql.parsed, sql.context, filled] = None
        return list(found)

    def last_parts(self) -> set[str]:
        """Of every table that is named, also by a run that failed."""
        parses = {sql.parsed for history in self.histories for sql in history.statements}
        in_sql = {
            part for parsed_json in parses for part in NamedTables.of(self.parsed(parsed_json)).last_parts
        }
        return in_sql | {name.last_part for name in self.tables.values()}


def typical_runs(events: pl.LazyFrame) -> Runs:
    """Of the runs whose events have the same shapes, only the first and the last to reach each event.

    A job mostly says the same on every run. The others would change nothing about jobs, datasets and lineage
    but a count, so they are counted and not read.
    """
    history, step = pl.col("history"), pl.col("step")
    steps = (
        events.select("event", "at", "state", "shape", history=pl.coalesce("run", "event"))
        .unique("event")
        .sort("at", "state", "event")
        .with_row_index("order")
        .with_columns(pl.min("order").over(history), step=pl.int_range(pl.len()).over(history))
        .with_columns(kind=pl.struct("shape", step).hash().sum().over(history))
        .sort("at", "order")
        .collect()
    )
    is_at_an_end = pl.struct("kind", step).is_first_distinct() | pl.struct("kind", step).is_last_distinct()
    chosen = steps.filter(history.is_in(history.filter(is_at_an_end).implode()))
    alike = steps.filter(step == 0).group_by("kind").len("runs")
    weights = chosen.filter(step == 0).group_by("kind").agg(history.first(), pl.len()).join(alike, "kind")
    stands_for = dict(weights.select(history, pl.col("runs") - pl.col("len") + 1).iter_rows())
    return Runs(events_in(events.filter(pl.col("event").is_in(chosen["event"].implode()))), stands_for)


def _history(events: list[Event]) -> RunHistory:
    """A COMPLETE after a failure does not undo it. Only a new START does: a retry under the same id."""
    first, failed = 0, False
    for index, event in enumerate(events):
        if failed and event.state == "START":
            first, failed = index, False
        failed = failed or event.state in _FAILURES
    events = events[first:]
    endings = [event for event in events if event.state in (_FAILURES if failed else ("COMPLETE",))]
    started_at = next((event.at for event in events if event.state == "START"), None)
    if endings:
        return RunHistory(events, endings[-1].state, started_at, endings[-1].at)
    return RunHistory(events, "RUNNING", started_at)

"""Gathers the events of each run, from whichever files or messages brought them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from governance_assets.ingest.store.events import Event, Sql
from governance_assets.ingest.store.named_tables import NamedTables
from governance_assets.sql.catalogue import NOWHERE, Context
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed

_FAILURES = ("FAIL", "ABORT")
# Of events at one moment, the later in this list is taken as the later.
_STATES = ("START", "RUNNING", "OTHER", "COMPLETE", "ABORT", "FAIL")


@dataclass(frozen=True)
class RunHistory:
    """The events of one run in their order, or a single event that belongs to no run."""

    events: list[Event]
    state: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def failed(self) -> bool:
        return self.state in _FAILURES

    @property
    def at(self) -> datetime:
        return self.ended_at or self.events[-1].at

    @property
    def sole_output(self) -> str | None:
        """The address of the one dataset that it fills, if no event gives that dataset's lineage."""
        changes: dict[str, str | None] = {}
        for event in self.events:
            changes |= {address: one.change or changes.get(address) for address, one in event.outputs.items()}
        written = [address for address, change in changes.items() if change != "DROP"]
        return written[0] if len(written) == 1 and not any(event.flows for event in self.events) else None

    @property
    def statements(self) -> list[Sql]:
        return list(dict.fromkeys(event.sql for event in self.events if event.sql))


class Runs:
    def __init__(self, events: Iterable[Event]) -> None:
        ordered = sorted(events, key=lambda event: (event.at, _STATES.index(_state(event))))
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
        self.histories = sorted([*alone, *map(_history, by_run.values())], key=lambda history: history.at)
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


def _state(event: Event) -> str:
    return event.run.state if event.run else "OTHER"


def _history(events: list[Event]) -> RunHistory:
    """A COMPLETE after a failure does not undo it. Only a new START does: a retry under the same id."""
    first, failed = 0, False
    for index, event in enumerate(events):
        if failed and _state(event) == "START":
            first, failed = index, False
        failed = failed or _state(event) in _FAILURES
    events = events[first:]
    endings = [event for event in events if _state(event) in (_FAILURES if failed else ("COMPLETE",))]
    started_at = next((event.at for event in events if _state(event) == "START"), None)
    if endings:
        return RunHistory(events, _state(endings[-1]), started_at, endings[-1].at)
    return RunHistory(events, "RUNNING", started_at)

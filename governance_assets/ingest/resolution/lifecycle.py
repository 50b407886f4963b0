"""Which tables the log has dropped or renamed, and which only stood in for another while it was built."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from governance_assets.ingest.resolution.assets import AssetFacts
from governance_assets.ingest.resolution.log import Log, LoggedStatement
from governance_assets.ingest.resolution.sessions import times_of
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.names import TableName

_ENDING = ("dropped", "renamed")
_STAGING = re.compile(r"(?:^|_)(?:te?mp|stg|staging|swap|shadow|new|old|bak|backup)(?:$|[_\d])")
_SHORT_LIVED = re.compile(r"_(?:te?mp|swap|bak|backup)[_\d]*$")


class _Event(NamedTuple):
    table: TableName
    verb: str
    """`made`, `used`, `dropped` or `renamed`."""
    partner: TableName | None = None
    """The other table of a rename or a swap."""


class Lifecycle:
    def __init__(self, log: Log, catalogue: Catalogue) -> None:
        """Tells the catalogue which staging tables count as which."""
        self._catalogue = catalogue
        self._temporary = {name for one in log.issued for name in one.named.creates_temporary}
        ending = [one for one in log.issued if one.succeeded and one.named.changes]
        ended = {e.table.last_part for one in ending for e in self._events(one) if e.verb in _ENDING}
        concerned = [i for i, one in enumerate(log.issued) if not ended.isdisjoint(one.named.last_parts)]
        times = times_of(log, concerned)
        self._history = [
            (log.issued[i], times[i].last.date()) for i in sorted(times, key=lambda i: (times[i], i))
        ]
        self._unordered = [
            (log.issued[i], ran.last.date()) for i, ran in sorted(times.items()) if ran.is_unordered
        ]
        for staging, table in self._staging_tables().items():
            catalogue.count_as(staging, table)

    def annotate(self, facts: AssetFacts) -> None:
        for table, (event, day) in self._ends().items():
            if event.verb == "dropped":
                facts.annotation("Table", table.uid, current=False, dropped_on=day)
            else:
                facts.annotation(
                    "Table", table.uid, current=False, renamed_on=day, renamed_to=str(event.partner)
                )

    def _ends(self) -> dict[TableName, tuple[_Event, date]]:
        """Any later statement that names a table, and does not fail, shows that it is back."""
        last = {event.table: (event, day) for one, day in self._history for event in self._events(one)}
        # Where a day's order is not known, a table that was both ended and used is taken to exist,
        # unless it is named like one that does not last.
        for one, day in self._unordered:
            for table, event in {event.table: event for event in self._events(one)}.items():
                is_brief = bool(_SHORT_LIVED.search(table.last_part)) and not self._catalogue.is_listed(table)
                if last[table][1] == day and (event.verb in _ENDING) == is_brief:
                    last[table] = event, day
        return {table: end for table, end in last.items() if end[0].verb in _ENDING}

    def _staging_tables(self) -> dict[TableName, TableName]:
        """Those that the log made and ended, that traded places with one table, and are named like that."""
        made: set[TableName] = set()
        partners: dict[TableName, set[TableName]] = defaultdict(set)
        for event in (event for one, _ in self._history for event in self._events(one)):
            made |= {event.table} if event.verb == "made" else set()
            partners[event.table] |= {event.partner} if event.partner else set()
        found = {}
        for table in sorted(made & self._ends().keys()):
            if len(partners[table]) == 1 and not self._catalogue.is_listed(table):
                (other,) = partners[table]
                if other.last_part in table.last_part or _STAGING.search(table.last_part):
                    found[table] = other
        return {staging: table for staging, table in found.items() if table not in found}

    def _events(self, statement: LoggedStatement) -> Iterator[_Event]:
        def resolved(name: TableName) -> TableName:
            return self._catalogue.table(name, statement.context)

        def is_own(name: TableName) -> bool:
            """To end a shard or a staging table is not to end the table that it counts as."""
            return resolved(name).last_part == name.last_part and name not in self._temporary

        changes = statement.named.changes
        if any(change.mode == "routine" for change in changes):
            return
        yield from (_Event(resolved(name), "used") for name in statement.named.tables if is_own(name))
        for mode, name, source in changes:
            table, other = resolved(name), source and resolved(source)
            other = None if other == table else other
            if mode == "drop":
                yield from [_Event(table, "dropped")] * is_own(name)
                continue
            if mode == "rename" and source and other and is_own(source):
                yield _Event(other, "renamed", table)
            yield _Event(table, "made" if mode in ("create", "like", "rename") else "used", other)


def annotate_shards(facts: AssetFacts, written: Iterable[TableName]) -> None:
    shards = defaultdict(set)
    for name in written:
        if name.last_part[-1:].isdigit() and (table := facts.catalogue.table(name)).last_part.endswith("*"):
            shards[table].add(name.last_part)
    for table, names in shards.items():
        facts.annotation("Table", table.uid, shards=len(names), first_shard=min(names), last_shard=max(names))

"""Learns the columns of the tables that statements make, so that the statements which read them know them.

Each statement is resolved after those that make its tables, and again while what it depends on changes. The
order comes from the statements themselves, never from the order of loading.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from graphlib import CycleError, TopologicalSorter

from governance_assets.ingest.resolution.assets import AssetFacts
from governance_assets.ingest.resolution.log import Log
from governance_assets.ingest.resolution.sessions import Sessions, times_of
from governance_assets.ingest.store.named_tables import NamedTables
from governance_assets.ingest.store.records import StoredDefinition
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import Parsed
from governance_assets.sql.resolve import resolve, resolve_definition
from governance_assets.sql.usage import Made, Usage

_MOST_ROUNDS = 30
_SHOW_NO_COLUMNS = ("drop", "empty", "touch")
# A table's columns take the order of its definition, else of the statement that made it last.
_REPORTED, _LOGGED, _DEFINED = range(3)


@dataclass(frozen=True)
class _Evidence:
    made: Made
    rank: tuple[int, int]
    day: date | None = None


@dataclass(eq=False)
class _Maker:
    reads: set[TableName]
    makes: set[TableName]
    last_parts: Sequence[str]
    resolve: Callable[[], Iterable[_Evidence]]
    resolved_with: list[str] | None = None


class ColumnLearner:
    """The `add_` methods return what `learn` fills."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._makers: list[_Maker] = []
        self._evidence: dict[TableName, dict[_Maker, list[_Evidence]]] = defaultdict(dict)

    def add_definitions(self, definitions: Sequence[StoredDefinition]) -> dict[int, Usage]:
        """What each does, by its `id`."""
        usages: dict[int, Usage] = {}

        def evidence(one: StoredDefinition, table: TableName | None, order: int) -> list[_Evidence]:
            usages[id(one)] = usage = self._resolved(one.parsed, one.context, table, one.columns)
            return [
                _Evidence(made, (_DEFINED if made.table == table else _REPORTED, -order))
                for made in usage.made
            ]

        for order, one in enumerate(definitions):
            table = None if one.is_routine else self._catalogue.table(one.table)
            self._add(NamedTables.of(one.parsed), one.context, partial(evidence, one, table, order), table)
        return usages

    def add_reported(self, parsed: Parsed, context: Context, filled: TableName | None) -> None:
        """A statement of a job's event. Later ones overrule earlier ones."""
        table, rank = filled and self._catalogue.table(filled), (_REPORTED, len(self._makers))

        def evidence() -> list[_Evidence]:
            return [_Evidence(made, rank) for made in self._resolved(parsed, context, table).made]

        self._add(NamedTables.of(parsed), context, evidence, table)

    def add_log(self, log: Log) -> dict[int, list[Usage]]:
        """What the statements that involve temporary tables do, by their index."""
        sessions, usages = Sessions(log), {}
        making = [
            i for i, one in enumerate(log.issued) if one.succeeded and self._teaches(one.named, one.context)
        ]
        times = times_of(log, making)
        ranks = {
            index: (_LOGGED, rank) for rank, index in enumerate(sorted(times, key=lambda i: (times[i], i)))
        }

        def evidence(index: int, usage: Usage | None = None) -> list[_Evidence]:
            usage = usage or self._resolved(log.issued[index].parsed, log.issued[index].context)
            return [_Evidence(made, ranks[index], times[index].first_day) for made in usage.made]

        def replayed() -> list[_Evidence]:
            usages.update(sessions.replay(self._catalogue))
            return [
                one
                for i in sorted(usages.keys() & ranks)
                for usage in usages[i]
                for one in evidence(i, usage)
            ]

        for index in sorted(ranks.keys() - sessions.statements):
            self._add(log.issued[index].named, log.issued[index].context, partial(evidence, index))
        parts = {part for index in sessions.statements for part in log.issued[index].named.last_parts}
        self._makers.append(_Maker(set(), set(), sorted(parts), replayed))
        return usages

    def learn(self) -> None:
        makers, catalogue = list(self._in_order()), self._catalogue
        for _ in range(_MOST_ROUNDS):
            is_news = False
            for maker in makers:
                if maker.resolved_with != list(map(catalogue.version, maker.last_parts)):
                    is_news |= self._note(maker)
                    maker.resolved_with = list(map(catalogue.version, maker.last_parts))
            if not is_news:
                return

    def assert_columns(self, facts: AssetFacts) -> None:
        for table in self._evidence:
            known = self._catalogue.known_of(table)
            outermost = [field.flows[0].source for field in known.fields] if known.is_complete else []
            positions = {} if known.listed else {column: place for place, column in enumerate(outermost, 1)}
            for column in known.learned:
                if column.key not in known.listed_keys:
                    facts.node("Column", facts.column(column), position=positions.get(column))
            for one in self._of(table):
                for column in one.made.columns if one.made.are_added else ():
                    facts.annotation("Column", column.uid, added_on=one.day)

    def _resolved(
        self,
        parsed: Parsed,
        context: Context,
        table: TableName | None = None,
        names: Sequence[ColumnName] = (),
    ) -> Usage:
        if table is None:
            return resolve(parsed, self._catalogue, context)
        columns = [ColumnName(table, column.key, column.name) for column in names]
        return resolve_definition(parsed, table, columns, self._catalogue, context)

    def _teaches(self, named: NamedTables, context: Context) -> bool:
        return any(
            change.mode == "add"
            or not self._catalogue.is_described(self._catalogue.table(change.table, context))
            for change in named.changes
            if change.mode not in _SHOW_NO_COLUMNS
        )

    def _add(
        self,
        named: NamedTables,
        context: Context,
        evidence: Callable[[], Iterable[_Evidence]],
        table: TableName | None = None,
    ) -> None:
        tables = {found for name in named.tables for found in self._catalogue.tables(name, context)}
        makes = {
            self._catalogue.table(c.table, context)
            for c in named.changes
            if c.mode in ("create", "rename", "like")
        }
        parts = [*named.last_parts, *([table.last_part] if table else ())]
        self._makers.append(_Maker(tables, makes | ({table} if table else set()), parts, evidence))

    def _in_order(self) -> Iterator[_Maker]:
        """Tables stand between their makers and their readers, so that the edges stay few."""
        needs: dict[int | TableName, dict[int | TableName, None]] = {}
        for index, maker in enumerate(self._makers):
            needs[index] = dict.fromkeys(sorted(maker.reads - maker.makes))
            for table in sorted(maker.makes):
                needs.setdefault(table, {})[index] = None
        while True:
            try:
                order = list(TopologicalSorter(needs).static_order())
                return (self._makers[one] for one in order if isinstance(one, int))
            except CycleError as cycle:
                del needs[cycle.args[1][1]][cycle.args[1][0]]

    def _note(self, maker: _Maker) -> bool:
        """Resolves a statement, and returns whether that changed what is known of any table."""
        found = defaultdict(list)
        for one in maker.resolve():
            found[one.made.table].append(one)
        is_news = False
        for table in {*found, *(table for table in maker.makes if maker in self._evidence.get(table, ()))}:
            self._evidence[table][maker] = found[table]
            evidence = self._of(table)
            if self._catalogue.is_described(table):
                # A log may be older than the catalogue.
                evidence = [one for one in evidence if one.rank[0] == _DEFINED or one.made.are_added]
            columns = (column for one in evidence for column in one.made.columns)
            is_news |= self._catalogue.learn(
                table, columns, is_complete=any(one.made.is_complete for one in evidence)
            )
        return is_news

    def _of(self, table: TableName) -> list[_Evidence]:
        """The strongest first."""
        evidence = (one for some in self._evidence[table].values() for one in some)
        return sorted(evidence, key=lambda one: (one.made.is_complete, one.rank), reverse=True)

"""Ranks what comes next in unfinished SQL."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass

import polars as pl

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.cursor import read_cursor
from governance_assets.catalog.assist.evidence import evidence
from governance_assets.catalog.assist.history import History
from governance_assets.catalog.assist.peer_groups import PeerGroups
from governance_assets.catalog.assist.proposals.choice import propose
from governance_assets.catalog.assist.proposals.predicates import Literal
from governance_assets.catalog.assist.schema import Schema
from governance_assets.catalog.assist.scope import Scope
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import ANNOTATION, FACTS
from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import current
from governance_assets.graph.sensitivity import sensitive_assets
from governance_assets.home import Home
from governance_assets.ingest.store.literals import common_literals
from governance_assets.ingest.store.source_store import Store
from governance_assets.sql.catalogue import Context
from governance_assets.sql.dialects import dialect_named
from governance_assets.sql.names import TableName
from governance_assets.sql.tokens import words

_LABELS = words("Table Column PART_OF JOINS REFERENCES Query ISSUED Pattern")
_LABELS |= words("Person Role Organization MEMBER_OF FOLLOWS")
_POLICIES = words("Policy Rule GOVERNS IMPLEMENTS ASSIGNED_TO IS_A")


@dataclass(frozen=True)
class Suggestion:
    text: str
    kind: str
    """`table`, `join`, `column`, `grouping`, `predicate`, `literal`, `function` or `keyword`."""
    refers_to: list[str]
    confidence: float
    evidence: list[str]
    start: int
    end: int
    """Taking it gives `sql[:start] + text + sql[end:]`."""


class Assistant:
    """What one home knew when this was made. It reads the journal, and needs no graph server."""

    MOVED_BY = pl.col("label").is_in(list(_LABELS)) & (
        (pl.col("key") != ANNOTATION) | pl.col("properties").str.contains('"(catalogued|type)":')
    )
    """The changes that call for a new one. After others, `follow` and `with_literals` are enough."""

    def __init__(self, home: Home | None = None) -> None:
        self._home = home or Home.from_environment()
        self._version = self._current_version()
        graph = pl.DataFrame(schema=FACTS)
        if position := self._version[0]:
            graph = current(Journal(self._home), pl.col("label").is_in([*_LABELS, *_POLICIES]), position)
        self._schema = Schema(graph)
        self._history = History(graph, self._schema)
        self._circles = PeerGroups(graph, self._history)
        self._literals = self._read_literals(Journal(self._home)) if self._version[2] else {}

    @property
    def is_stale(self) -> bool:
        """Whether the home has changed since. Then make a new one, since this may hold purged literals."""
        return self._current_version() != self._version

    @property
    def is_empty(self) -> bool:
        return not self._schema.tables

    def follow(self, journal: Journal, changes: pl.LazyFrame) -> bool:
        """Takes in changes to policies and terms. False if the changes call for a new assistant."""
        of_policies = pl.col("label").is_in(list(_POLICIES))
        moved, governed = (
            changes.select(moved=self.MOVED_BY.any(), governed=of_policies.any()).collect().row(0)
        )
        if governed and not moved:
            self._schema.policies = self._schema.policies_in(current(journal, of_policies))
        return not moved

    def with_literals(self, journal: Journal) -> "Assistant":
        """A copy that offers the literals which may be offered now, and so none that were purged."""
        other = copy(self)
        other._literals = self._read_literals(journal) if self._current_version()[2] else {}
        return other

    def knows(self, user: str) -> bool:
        return self._circles.person(user) is not None

    def warm(self) -> None:
        """Reads now the logged queries that would else be read when their table is first typed."""
        for table in (None, *self._schema.tables.values()):
            self._history.examples(table)

    def suggest(
        self,
        sql: str,
        cursor: int | None = None,
        *,
        top: int = 10,
        dialect: str | None = None,
        user: str | None = None,
    ) -> list[Suggestion]:
        """The likeliest first. `cursor` counts characters, and is the end of the text by default."""
        if not (at := self._situation(sql, len(sql) if cursor is None else cursor, top, dialect, user)):
            return []
        best: dict[str, Candidate] = {}
        for candidate in sorted(propose(at, self._literals), key=lambda one: -one.confidence):
            if len(best) < top:
                best.setdefault(candidate.text, candidate)
        return [
            Suggestion(
                " " * at.cursor.touches + one.text,
                one.kind,
                [str(asset) for asset in one.assets],
                round(one.confidence, 4),
                evidence(at, one),
                at.cursor.start,
                at.cursor.end,
            )
            for one in best.values()
        ]

    def _situation(
        self, sql: str, at: int, top: int, dialect: str | None, user: str | None
    ) -> CompletionContext | None:
        if not 0 <= at <= len(sql):
            raise GovernanceError(f"The cursor is at {at}, outside the SQL. Give one from 0 to {len(sql)}.")
        history = self._history
        dialect = history.dialect if dialect is None else dialect_named(dialect)
        if not (cursor := read_cursor(sql, at, dialect)):
            return None
        scope = Scope(cursor.place.block, cursor.tokens, self._schema, Context(dialect, *history.place))
        person = self._circles.person(user) if user else None
        circles, roles = (self._circles.of(person), history.roles[person]) if person else ([], [])
        return CompletionContext(sql, cursor, scope, dialect, self._schema, history, circles, roles, top)

    def _current_version(self) -> tuple[int, str, list[str]]:
        if not self._home.exists:
            return 0, "", []
        journal, manifest = Journal(self._home), Store(self._home).manifest()
        position = journal.position
        files = [file for source in manifest.sources.values() for file in source.occurrences]
        last = journal.change_set(position).id if position else ""
        return position, last, [*manifest.literals, *files] if manifest.literals else []

    def _read_literals(self, journal: Journal) -> dict[str, list[Literal]]:
        # They are purged when a tag is set. This covers a purge that was cut short.
        sensitive = sensitive_assets(journal)
        by_name = {table.name: table for table in self._schema.tables.values()}

        def column_uid(table: TableName, name: str) -> str | None:
            return column.uid if (column := by_name[table].columns.get(name)) else None

        found = defaultdict(list)
        for uid, *literal in common_literals(Store(self._home), by_name, column_uid).iter_rows():
            if uid not in sensitive:
                found[uid].append(Literal(*literal))
        return dict(found)

"""Ranks what comes next in unfinished SQL."""

import re
from collections import defaultdict
from copy import copy
from dataclasses import dataclass

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.cursor import read_cursor
from governance_assets.catalog.assist.evidence import evidence
from governance_assets.catalog.assist.history import History
from governance_assets.catalog.assist.peer_groups import PeerGroups
from governance_assets.catalog.assist.proposals.choice import propose
from governance_assets.catalog.assist.proposals.predicates import Literal
from governance_assets.catalog.assist.quoting import table_text
from governance_assets.catalog.assist.schema import Schema, policies_by_table
from governance_assets.catalog.assist.scope import Scope
from governance_assets.catalog.assist.usual_use import UsualUse, usual_use
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import Changes, ReadModel
from governance_assets.graph.rules.policy_coverage import POLICY_EDGES
from governance_assets.graph.rules.sensitivity import sensitive_assets
from governance_assets.graph.schema import EdgeType, Label
from governance_assets.home import Home
from governance_assets.ingest.store.literals import common_literals
from governance_assets.ingest.store.source_store import Store
from governance_assets.sql.catalogue import Context
from governance_assets.sql.dialects import dialect_named
from governance_assets.sql.names import TableName
from governance_assets.sql.outline import Outline
from governance_assets.sql.tokens import scan

_READ: tuple[Label | EdgeType, ...] = (
    *("Table", "Column", "PART_OF", "JOINS", "REFERENCES", "Query", "ISSUED", "Pattern"),
    *("Person", "Login", "Role", "Organization", "MEMBER_OF", "FOLLOWS"),
)
# A logged query may be a template, whose strings still hold the marks of its parameters.
_PLACEHOLDER = re.compile(r"##.+##|\{\{.*\}\}|\$\{.+\}|%\(\w+\)s|^'(\{\w*\}|%s|\?|<\w+>)'$")
_POLICIES: tuple[Label | EdgeType, ...] = ("Policy", "Rule", *POLICY_EDGES)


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

    def __init__(self, home: Home | None = None) -> None:
        self._home = home or Home.from_environment()
        self._version = self._current_version()
        model = ReadModel.of(self._home).at(self._version[0])
        model.load(*_READ, *_POLICIES)
        self._schema = Schema(model)
        self._history = History(model, self._schema)
        self._peers = PeerGroups(model, self._history)
        self._literals = self._read_literals(model) if self._version[2] else {}

    @property
    def is_stale(self) -> bool:
        """Whether the home has changed since. Then make a new one, since this may hold purged literals."""
        return self._current_version() != self._version

    @property
    def is_empty(self) -> bool:
        return not self._schema.tables

    def follow(self, model: ReadModel, changes: Changes) -> bool:
        """Takes in changes to policies and terms. False if the changes call for a new assistant."""
        if changes.touch(*_READ, annotated=("catalogued", "current", "type")):
            return False
        if changes.touch(*_POLICIES):
            self._schema.policies = policies_by_table(model)
        return True

    def with_literals(self, model: ReadModel) -> "Assistant":
        """A copy that offers the literals which may be offered now, and so none that were purged."""
        other = copy(self)
        other._literals = self._read_literals(model) if self._current_version()[2] else {}
        return other

    def knows(self, user: str) -> bool:
        return self._peers.person(user) is not None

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
        if not (at := self._context(sql, len(sql) if cursor is None else cursor, top, dialect, user)):
            return []
        best: dict[str, Candidate] = {}
        for candidate in sorted(propose(at, self._literals), key=lambda one: -one.confidence):
            if len(best) < top:
                best.setdefault(candidate.text, candidate)
        return [
            Suggestion(
                " " * (at.cursor.touches and one.start is None) + one.text,
                one.kind,
                [str(asset) for asset in one.assets],
                round(one.confidence, 4),
                evidence(at, one),
                at.cursor.start if one.start is None else one.start,
                at.cursor.end,
            )
            for one in best.values()
        ]

    def context(self, dialect: str | None = None) -> Context:
        """Where most logged queries ran. A schema is left open, since the writer's may differ."""
        return Context(self._history.dialect if dialect is None else dialect_named(dialect))

    def table_named(self, name: str) -> TableName | None:
        table = (
            self._schema.table(written, self.context()) if (written := TableName.parse(name)).keys else None
        )
        return table.name if table else None

    def written(self, uid: str) -> str | None:
        """A table's name as SQL needs it."""
        return table_text(table, self._history.dialect) if (table := self._schema.tables.get(uid)) else None

    def asset_at(self, sql: str, offset: int, dialect: str | None = None) -> str | None:
        """The uid of the table or column whose name is at that character."""
        context = Context(self.context(dialect).dialect, *self._history.place)
        tokens = list(scan(sql, context.dialect))
        index = next((i for i, token in enumerate(tokens) if token.start <= offset < token.end), -1)
        scopes = (Scope(block, tokens, self._schema, context) for block in Outline(tokens).blocks)
        return next((asset.uid for scope in scopes if (asset := scope.asset_at(index))), None)

    def usual_use(self, uid: str) -> UsualUse:
        if uid not in self._schema.tables:
            raise GovernanceError(f"`{uid}` is not a table that can be queried now.")
        return usual_use(self._schema.tables[uid], self._schema, self._history, self._literals)

    def _context(
        self, sql: str, at: int, top: int, dialect: str | None, user: str | None
    ) -> CompletionContext | None:
        if not 0 <= at <= len(sql):
            raise GovernanceError(f"The cursor is at {at}, outside the SQL. Give one from 0 to {len(sql)}.")
        history = self._history
        dialect = history.dialect if dialect is None else dialect_named(dialect)
        if not (cursor := read_cursor(sql, at, dialect)):
            return None
        scope = Scope(cursor.place.block, cursor.tokens, self._schema, Context(dialect, *history.place))
        person = self._peers.person(user) if user else None
        peers, roles = (self._peers.of(person), history.roles[person]) if person else ([], [])
        return CompletionContext(sql, cursor, scope, dialect, self._schema, history, peers, roles, top)

    def _current_version(self) -> tuple[int, str, list[str]]:
        if not self._home.exists:
            return 0, "", []
        manifest = Store(self._home).manifest()
        files = [file for source in manifest.sources.values() for file in source.occurrences]
        return *ReadModel.of(self._home).version, [*manifest.literals, *files] if manifest.literals else []

    def _read_literals(self, model: ReadModel) -> dict[str, list[Literal]]:
        # They are purged when a tag is set. This covers a purge that was cut short.
        sensitive = sensitive_assets(model)
        by_name = {table.name: table for table in self._schema.tables.values()}

        def column_uid(table: TableName, name: str) -> str | None:
            return column.uid if (column := by_name[table].columns.get(name)) else None

        found = defaultdict(list)
        for uid, *literal in common_literals(Store(self._home), by_name, column_uid).iter_rows():
            if uid not in sensitive and not _PLACEHOLDER.search(literal[1]):
                found[uid].append(Literal(*literal))
        return dict(found)

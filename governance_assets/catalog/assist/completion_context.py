"""One request, and the form of what is proposed for it."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from governance_assets.catalog.assist.cursor import Cursor
from governance_assets.catalog.assist.history import Example, History
from governance_assets.catalog.assist.peer_groups import PeerQueries
from governance_assets.catalog.assist.quoting import column_text
from governance_assets.catalog.assist.schema import Column, Schema, Table
from governance_assets.catalog.assist.scope import Bound, Scope
from governance_assets.catalog.assist.votes import Likeness
from governance_assets.catalog.assist.weights import probability
from governance_assets.sql.tokens import Token

_MOST_VOTERS = 900
_WORD_STARTS = re.compile(r"(?<=[_. ])(?=\w)|(?<=[a-z])(?=[A-Z])")


@dataclass
class Candidate:
    text: str
    kind: str
    confidence: float
    assets: tuple[Table | Column, ...] = ()
    label: str = ""
    """What queries that have it are labelled with. Evidence counts them."""
    among: tuple[Table, ...] = ()
    """The tables whose queries are counted."""
    reasons: tuple[str, ...] = ()
    signs: dict[str, float] = field(default_factory=dict)
    """What the confidence was computed from, kept so that the weights can be fitted."""
    start: int | None = None
    """Where the text that it replaces starts, if that is before what is being typed."""


@dataclass(frozen=True)
class CompletionContext:
    sql: str
    cursor: Cursor
    scope: Scope
    dialect: str
    schema: Schema
    history: History
    peers: list[PeerQueries]
    roles: list[str]
    top: int

    @cached_property
    def labels(self) -> set[str]:
        return self.scope.labels() | {role.lower() for role in self.roles}

    @cached_property
    def likeness(self) -> Likeness:
        place = self.cursor.place
        return Likeness(self.scope.traits, self.peers, more_tables=place.clause in ("from", "join"))

    def examples(self, table: Table | None) -> list[Example]:
        return self.history.examples(table)[: _MOST_VOTERS // max(len(self.scope.tables), 1)]

    def nearby_examples(self) -> list[Example]:
        """Those that share a table with the block, or any if it has none."""
        tables: list[Table | None] = [*self.scope.tables] or [None]
        return list({id(one): one for table in tables for one in self.examples(table)}.values())

    def fit(self, *names: str) -> float:
        """1 if a name starts as typed, less if a later word in it does, and else 0."""
        typed = self.cursor.typed
        if not typed or any(name.lower().startswith(typed) for name in names):
            return 1
        later = (name[match.start() :] for name in names for match in _WORD_STARTS.finditer(name))
        return 0.1 * any(rest.lower().startswith(typed) for rest in later)

    def weigh(self, candidate: Candidate, model: str, signs: dict[str, float]) -> Candidate:
        """Multiplies its confidence by what the signs, and any pattern that applies, make of it."""
        rule = self.history.rule(candidate.label, self.labels)
        candidate.signs = signs | {"pattern": rule.strength if rule else 0}
        candidate.confidence *= probability(model, candidate.signs)
        return candidate

    def written(self, bound: Bound, name: Column | Token, *, qualified: bool) -> str:
        text = column_text(name, self.dialect, self.cursor.quote) if isinstance(name, Column) else name.text
        return f"{bound.source.label.text}.{text}" if qualified and bound.source.label else text

    def keyword(self, text: str) -> str:
        """In the writer's letter case."""
        verb = next((t.text for t in self.cursor.tokens if t.tag in ("SELECT", "UPDATE", "DELETE")), "")
        return text.lower() if verb.islower() else text

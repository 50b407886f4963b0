"""What has been asked before and by whom: counts over all queries, their patterns, and examples."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from governance_assets.catalog.assist.schema import Schema, Table
from governance_assets.catalog.assist.scope import Scope, Traits
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.people import peer_groups
from governance_assets.sql.catalogue import Context
from governance_assets.sql.outline import Outline
from governance_assets.sql.tokens import scan

_MOST_EXAMPLES = 400
"""For each table. It bounds the work of a keystroke, however long the log is."""

_HALF_LIFE_DAYS, _MOST_HALVINGS = 365, 5


class Example(NamedTuple):
    """One block of a logged query."""

    query: int
    weight: float
    traits: Traits


class Rule(NamedTuple):
    """Of the `total` queries that have all of `given`, `hits` have the item as well."""

    given: frozenset[str]
    hits: int
    total: int

    @property
    def strength(self) -> float:
        return self.hits / (self.total + 2)


class History:
    """A set of queries is an integer with one bit for each. Queries that never succeeded are left out."""

    def __init__(self, model: ReadModel, schema: Schema) -> None:
        self._schema = schema
        runs = issued(model).filter(pl.col("runs") != pl.col("failed"))
        people = dict(runs.group_by("query").agg(pl.col("person").unique()).rows())
        queries = model.nodes("Query").sort("uid").iter_rows()
        found = [(uid, json.loads(text)) for uid, _, text in queries if uid in people]
        weights = _weights(runs)
        found.sort(key=lambda query: -weights[query[0]])
        self._queries = [query for _, query in found]
        self._weights = [weights[uid] for uid, _ in found]
        self.everything = (1 << len(found)) - 1
        self.spelled: dict[str, str] = {}
        self._with: dict[str, list[int]] = defaultdict(list)
        self._sets: dict[str, int] = {}
        self.roles: dict[str, list[str]] = defaultdict(list)
        for person, role in peer_groups(model).filter(kind="role")["person", "group_name"].iter_rows():
            self.roles[person].append(f"role:{role}")
        for index, (uid, query) in enumerate(found):
            roles = (role for person in people[uid] for role in self.roles[person])
            for label, spelled in {x.lower(): x for x in (*query.get("labels", ()), *roles)}.items():
                self._with[label].append(index)
                self.spelled[label] = spelled
            for person in people[uid]:
                self._with[person].append(index)
        # With no log, the definitions of views and models say how names are quoted.
        dialects = model.nodes("Query").select(prop("dialect").fill_null("")).to_series() if not found else ()
        self.dialect = _commonest([*dialects, *(query.get("dialect", "") for query in self._queries)])
        places = Counter((query.get("database", ""), query.get("schema", "")) for query in self._queries)
        self.place: tuple[str, str] = places.most_common(1)[0][0] if places else ("", "")
        self.popular = sorted(
            schema.tables.values(), key=lambda t: (-self.count(f"table:{t}"), not t.catalogued)
        )
        self._patterns: dict[str, list[frozenset[str]]] = defaultdict(list)
        for text in model.nodes("Pattern").sort("uid")["properties"]:
            items = frozenset(str(item).lower() for item in json.loads(text).get("items", ()))
            for item in items:
                self._patterns[item].append(items - {item})
        self._rule = lru_cache(maxsize=50_000)(self._count_rule)
        self._blocks: dict[int, list[Example]] = {}
        self._examples: dict[Table | None, list[Example]] = {}

    def count(self, label: str) -> int:
        return len(self._with.get(label.lower(), ()))

    def having(self, labels: Iterable[str]) -> int:
        """The queries that have all these labels. A person's uid stands for the queries they ran."""
        found = self.everything
        for label in map(str.lower, labels):
            if label not in self._with:
                return 0
            if label not in self._sets:
                self._sets[label] = sum(1 << index for index in self._with[label])
            found &= self._sets[label]
        return found

    def rule(self, label: str, present: set[str]) -> Rule | None:
        """The strongest that leads from labels that are present to this one. Its counts are today's."""
        label = label.lower()
        # Any part of a frequent pattern is frequent too, so the part that is present makes a rule.
        parts = {others & present for others in self._patterns.get(label, ())}
        rules = (rule for given in parts if given and (rule := self._rule(given, label)).hits)
        return min(
            rules, key=lambda rule: (-rule.strength, len(rule.given), sorted(rule.given)), default=None
        )

    def _count_rule(self, given: frozenset[str], label: str) -> Rule:
        queries = self.having(given)
        return Rule(given, (queries & self.having([label])).bit_count(), queries.bit_count())

    def examples(self, table: Table | None) -> list[Example]:
        """The blocks that read a table, or any blocks, from the queries that weigh most."""
        if table not in self._examples:
            indexes = self._with.get(f"table:{table}".lower(), []) if table else range(len(self._queries))
            blocks = (example for index in indexes[:_MOST_EXAMPLES] for example in self._read(index))
            found = [one for one in blocks if not table or table in one.traits["table"]]
            self._examples[table] = found[:_MOST_EXAMPLES]
        return self._examples[table]

    def _read(self, index: int) -> list[Example]:
        if index not in self._blocks:
            query = self._queries[index]
            context = Context(*(query.get(key, "") for key in ("dialect", "database", "schema")))
            tokens = list(scan(query.get("text", ""), context.dialect))
            scopes = (Scope(block, tokens, self._schema, context) for block in Outline(tokens).blocks)
            traits = [scope.traits for scope in scopes if scope.tables]
            # A query that repeats one block many times is still one voice.
            weight = self._weights[index] / math.sqrt(len(traits) or 1)
            self._blocks[index] = [Example(index, weight, one) for one in traits]
        return self._blocks[index]


def _weights(runs: pl.DataFrame) -> dict[str, float]:
    """A query weighs more the more people ran it, and the more lately."""
    queries = runs.group_by("query").agg(last=pl.max("day"), people=pl.col("person").n_unique()).sort("query")
    age = (pl.col("last").max() - pl.col("last")).dt.total_days().fill_null(0) / _HALF_LIFE_DAYS
    fresh = 0.5 ** age.clip(0, _MOST_HALVINGS)
    return dict(
        queries.select("query", weight=fresh / fresh.mean() * (1 + pl.col("people").log() / 2)).rows()
    )


def _commonest(values: Iterable[str]) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), "")

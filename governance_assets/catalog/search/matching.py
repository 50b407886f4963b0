"""Makes a parsed query into one for the engine."""

import math
from dataclasses import dataclass, field

import polars as pl
from tantivy import Occur, Query

from governance_assets.catalog.search.fields import PRESENT, resolve
from governance_assets.catalog.search.index import SCHEMA, SearchIndex
from governance_assets.catalog.search.subqueries import Subquery, any_of, range_probes, text_probes
from governance_assets.catalog.search.syntax import Clause, Group, InColumn, Not, Present, Range, Text
from governance_assets.catalog.search.words import split, whole

_EVERYTHING = Query.const_score_query(Query.all_query(), 1.0)
_WHOLE_NAME = 6.0


@dataclass
class Matcher:
    query: Query
    leaves: list[list[Subquery]] = field(default_factory=list)
    """The probes of each word, phrase or range that is not under a NOT."""
    columns: list["Matcher"] = field(default_factory=list)

    @property
    def corrects(self) -> bool:
        return any(p.typo for leaf in self.leaves for p in leaf) or any(c.corrects for c in self.columns)


def matcher(clause: Clause, index: SearchIndex, *, typos: bool) -> Matcher:
    match clause:
        case Present(field=""):
            return Matcher(_EVERYTHING)
        case Present():
            subqueries = [Subquery(PRESENT, (name,), 1.0) for name in resolve(clause.field, index.fields)]
            return Matcher(any_of(subqueries), [subqueries])
        case Range():
            subqueries = range_probes(clause, index)
            return Matcher(any_of(subqueries), [subqueries])
        case Text():
            subqueries = text_probes(clause, index, typos=typos)
            exact = index.count(any_of(subquery for subquery in subqueries if not subquery.typo))
            rarity = math.log(2 + len(index.assets) / (exact or index.count(any_of(subqueries)) or 1))
            return Matcher(any_of(subqueries, rarity), [subqueries])
        case Not():
            unwanted = matcher(clause.part, index, typos=False).query
            return Matcher(Query.boolean_query([(Occur.Must, _EVERYTHING), (Occur.MustNot, unwanted)]))
        case InColumn():
            return _through_columns(matcher(clause.part, index, typos=typos), index)
    parts = [matcher(part, index, typos=typos) for part in clause.parts]
    clauses = [(Occur.Must if clause.all else Occur.Should, part.query) for part in parts]
    return Matcher(
        Query.boolean_query(clauses + _as_one_name(clause)),
        [leaf for part in parts for leaf in part.leaves],
        [column for part in parts for column in part.columns],
    )


def _as_one_name(group: Group) -> list[tuple[Occur, Query]]:
    """`order items` should find `order_items` before what merely has both words."""
    texts = [part.text for part in group.parts if isinstance(part, Text) and not part.field]
    if not group.all or len(texts) < 2:
        return []
    name = whole(split(" ".join(texts)))
    return [(Occur.Should, any_of([Subquery("name", (name,), _WHOLE_NAME * len(texts))]))]


def _through_columns(inner: Matcher, index: SearchIndex) -> Matcher:
    columns = inner.query.and_must_match(any_of([Subquery("kind", (whole(["column"]),), 0.0)]))
    tables = index.matches(columns, "table").group_by("id").agg(pl.max("text").round(3))
    by_score = [
        (Occur.Should, Query.const_score_query(Query.term_set_query(SCHEMA, "id", ids), score))
        for score, ids in tables.group_by("text").agg("id").iter_rows()
    ]
    return Matcher(Query.boolean_query(by_score) if by_score else Query.empty_query(), columns=[inner])

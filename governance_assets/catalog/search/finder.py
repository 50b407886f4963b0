"""Answers queries: one page of assets, best first, each with the reasons for its place."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from tantivy import Query

from governance_assets.catalog.search import usage
from governance_assets.catalog.search.evidence import match_evidence
from governance_assets.catalog.search.index import SCHEMA, SearchIndex, up_to_date
from governance_assets.catalog.search.matching import Matcher, matcher
from governance_assets.catalog.search.syntax import Clause, Group, Text, parse
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import CORE_LABELS
from governance_assets.graph.writer import Progress, no_progress
from governance_assets.home import Home

# Most people look for a table. Columns and runs are many, and would crowd the tables out.
_KIND_WEIGHTS = {"Table": 1.0, "File": 0.9, "Term": 0.9, "Column": 0.55, "Run": 0.4}
_OTHER_KINDS = 0.7


@dataclass(frozen=True)
class Result:
    name: str
    kind: str
    score: float
    evidence: list[str]
    uid: str
    description: str | None


@dataclass(frozen=True)
class Page:
    results: list[Result] = field(default_factory=list)
    total: int = 0
    kinds: dict[str, int] = field(default_factory=dict)
    """The matches of each kind, whichever kinds were asked for."""


class Finder:
    """Keep one for as long as you like, and share it between threads: it follows the journal."""

    def __init__(
        self, home: Home, model_now: Callable[[], ReadModel] | None = None, progress: Progress = no_progress
    ) -> None:
        self._home, self._progress = home, progress
        self._model_now = model_now or (lambda: ReadModel.of(home))
        self._held: SearchIndex | None = None

    def _index(self) -> SearchIndex:
        if (index := self._held) is None or index.version != ReadModel.of(self._home).version:
            index = self._held = up_to_date(self._home, self._model_now, self._progress)
        return index

    def fields(self) -> dict[str, int]:
        """Each field, and the number of assets that have it."""
        return dict(self._index().fields) if self._home.exists else {}

    def search(
        self,
        query: str,
        *,
        user: str | None = None,
        kinds: Collection[str] = (),
        filters: Mapping[str, Collection[str]] | None = None,
        limit: int = 20,
        offset: int = 0,
    ) -> Page:
        """`filters` keeps the assets that have, in each of its fields, one of the values as a whole."""
        clause = parse(query)
        if limit < 0 or offset < 0:
            raise GovernanceError("The limit and the offset cannot be negative.")
        if not self._home.exists:
            return Page()
        index = self._index()
        near = usage.weighted_peers(index.people, index.peer_groups, user) if user else []
        found, ranked = _ranked(clause, filters or {}, near, index)
        counts = dict(
            ranked["kind"].value_counts().sort("count", "kind", descending=[True, False]).iter_rows()
        )
        if kinds:
            ranked = ranked.filter(pl.col("kind").is_in([_kind(kind, index) for kind in kinds]))
        start = min(offset, len(ranked))
        best = ranked.top_k(min(start + limit, len(ranked)), by=["score", "uid"], reverse=[False, True])
        page = best.sort("score", "uid", descending=[True, False])[start:]
        uses = index.usage.filter(pl.col("uid").is_in(page["uid"].implode())).rows_by_key("uid", named=True)
        results = [_result(row, found, uses.get(row["uid"], []), near, index) for row in page.to_dicts()]
        return Page(results, len(ranked), counts)


def _kind(typed: str, index: SearchIndex) -> str:
    known = {label.lower() for label in (*(CORE_LABELS - {"Query"}), *index.assets["label"].unique())}
    if typed.lower() not in known:
        raise GovernanceError(
            f"There is no kind `{typed}`.{did_you_mean(typed, known)} There are {', '.join(sorted(known))}."
        )
    return typed.lower()


def _ranked(
    clause: Clause, filters: Mapping[str, Collection[str]], near: list[usage.Peers], index: SearchIndex
) -> tuple[Matcher, pl.DataFrame]:
    conditions = [
        Group(False, tuple(Text(name.lower(), value, whole=True) for value in values))
        for name, values in filters.items()
        if values
    ]
    allowed = [Query.const_score_query(matcher(one, index, typos=False).query, 0.0) for one in conditions]
    found = matcher(clause, index, typos=True)
    rows = index.matches(found.query.and_must_match(*allowed)).join(index.assets, on="id")
    weight = pl.col("label").replace_strict(_KIND_WEIGHTS, default=_OTHER_KINDS, return_dtype=pl.Float64)
    score = pl.col("text") * weight * pl.col("prior") * pl.col("factor")
    if near:
        rows = rows.join(usage.closeness(index.usage, near), on="uid", how="left")
        score *= pl.col("near").fill_null(1.0)
    rows = rows.with_columns(score=score, kind=pl.col("label").str.to_lowercase())
    if found.corrects:
        # However popular it is, what needed a correction stays below every exact match.
        exact = pl.col("id").is_in(index.matches(matcher(clause, index, typos=False).query)["id"].implode())
        room = 0.9 * pl.col("score").filter(exact).min() / pl.col("score").filter(~exact).max()
        lowered = pl.col("score") * room.fill_null(1.0).clip(upper_bound=1.0)
        rows = rows.with_columns(score=pl.when(exact).then("score").otherwise(lowered))
    return found, rows.with_columns(pl.col("score").round(3))


def _result(
    row: dict[str, Any],
    found: Matcher,
    uses: list[dict[str, Any]],
    near: list[usage.Peers],
    index: SearchIndex,
) -> Result:
    (document,) = index.stored(Query.term_query(SCHEMA, "id", row["id"]))
    evidence = [
        *match_evidence(found, row["id"], document, index),
        *usage.use_evidence(uses),
        *(sentence for group in near for sentence in group.evidence(uses)),
        *(sentence for _, sentence in document["trust"]),
    ]
    description = next((text for name, text, _ in document["entries"] if name == "description"), None)
    return Result(row["name"], row["kind"], row["score"], evidence, row["uid"], description)

"""Whether a recommendation has been overtaken, by a link that was made or one that was taken away."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

import polars as pl

from governance_assets.catalog.recommend.recommendation import (
    MUTUAL_LINKS,
    OWNER,
    UNCATALOGUED,
    UNGOVERNED,
    Edge,
    Recommendation,
)
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.rules.ownership import ownership
from governance_assets.graph.rules.policy_coverage import (
    POLICY_EDGES,
    PolicyCoverage,
)
from governance_assets.graph.schema import Custom


class StatusResolver:
    def __init__(
        self,
        model: ReadModel,
        links: Iterable[str],
        subjects: Collection[str] | None = None,
        dismissed: Iterable[Edge] = (),
    ) -> None:
        """With `subjects`, it can judge only recommendations about those assets, and reads far less.

        `dismissed` holds the mutual links that stewards have turned down, in either direction.
        """
        self._model, self._subjects = model, subjects
        self._dismissed = set(dismissed)
        self._near = model if subjects is None else model.about(subjects)
        self._types = [*POLICY_EDGES, *map(Custom, links)]

    def status(self, one: Recommendation) -> str:
        if self._is_met(one):
            return "resolved"
        edges = self._either_way(one)
        return "dismissed" if edges & self._removed or edges & self._dismissed else "open"

    def _either_way(self, one: Recommendation) -> set[Edge]:
        if not one.edge:
            return set()
        return {one.edge, one.edge[::-1]} if one.link in MUTUAL_LINKS else {one.edge}

    def _is_met(self, one: Recommendation) -> bool:
        if one.kind == UNCATALOGUED:
            return one.subject_uid in self._catalogued
        if one.kind == UNGOVERNED:
            return one.subject_uid in self._coverage.governed_tables
        if one.kind == OWNER and one.link == "OWNED_BY":
            return one.subject_uid in self._owned
        if one.kind == "term":
            return bool(self._near.sources(one.subject_uid, "ASSIGNED_TO"))
        if one.link == "GOVERNS" and one.link_from == "object" and one.object_uid:
            # A policy stands for its rules, and a rule for its policy.
            over = self._coverage.of(one.subject_uid)
            same = {one.object_uid, *self._model.targets(one.object_uid, "IMPLEMENTS")}
            return not same.isdisjoint(over) or one.object_uid in self._coverage.implemented(over)
        return bool(self._either_way(one) & self._links)

    @cached_property
    def _coverage(self) -> PolicyCoverage:
        return PolicyCoverage(self._near)

    @cached_property
    def _links(self) -> set[Edge]:
        types = self._types[len(POLICY_EDGES) :]
        pairs = self._model.pairs(*types, sources=self._subjects, targets=self._subjects)
        return set(pairs["source", "type", "target"].iter_rows())

    @cached_property
    def _owned(self) -> set[str]:
        return set(ownership(self._near)["asset"])

    @cached_property
    def _catalogued(self) -> set[str]:
        return set(self._near.nodes("Table").filter(prop("catalogued") == "true")["uid"])

    @cached_property
    def _removed(self) -> set[Edge]:
        """The links that stewards took away. One of their own leaves a trace only in the history."""
        theirs = self._model.changes().table.filter("by_steward", pl.col("label").is_in(self._types))
        rows = theirs.select("uid", "label", "target", "is_removal", "is_denial", "position").collect()
        removed: dict[Edge, bool] = {}
        for start, type, end, is_removal, is_denial, position in rows.iter_rows():
            on_purpose = is_removal and {"undoes", "moved"}.isdisjoint(
                self._model.change_set(position).provenance
            )
            removed[start, type, end] = is_denial or on_purpose
        return {(self._now(a), type, self._now(b)) for (a, type, b), gone in removed.items() if gone}

    def _now(self, uid: str) -> str:
        """An asset may have got a fuller name since."""
        label, _, name = uid.partition(":")
        if label in ("table", "column") and not self._model.names.get(uid):
            with suppress(GovernanceError):
                return self._model.names.find(name, [label.title()]).uid
        return uid

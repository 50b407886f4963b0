"""Whether a recommendation has been overtaken, by a link that was made or one that was taken away."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

import polars as pl

from governance_assets.catalog.recommend.recommendation import UNCATALOGUED, UNGOVERNED, Edge, Recommendation
from governance_assets.catalog.stewardship.draft import STEWARDS
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import DENIED, IS_NODE
from governance_assets.graph.journal import Journal
from governance_assets.graph.name_index import NameIndex
from governance_assets.graph.projection import current

# Along these a policy reaches from a term, a wider term or a container. True: it runs with the edge.
_REACH = {"ASSIGNED_TO": True, "IS_A": False, "PART_OF": False}


def _near(journal: Journal, subjects: list[str]) -> pl.Expr:
    """The facts on the subjects, on their tables and columns, and on no table or column at all."""
    uid, target = pl.col("uid"), pl.col("target")
    in_table = (pl.col("label") == "PART_OF") & uid.str.starts_with("column:")
    family = journal.asserted(in_table & (uid.is_in(subjects) | target.is_in(subjects)))
    assets = list({*subjects, *family["uid"], *family["target"]})
    of_others = pl.any_horizontal(
        end.str.starts_with(kind) for end in (uid, target) for kind in ("table:", "column:")
    )
    return uid.is_in(assets) | target.is_in(assets) | ~of_others


class Standing:
    def __init__(
        self,
        journal: Journal,
        directory: NameIndex,
        links: Iterable[str],
        subjects: Collection[str] | None = None,
    ) -> None:
        """With `subjects`, it can judge only recommendations about those assets, and reads far less."""
        self._near = pl.lit(True) if subjects is None else _near(journal, list(subjects))
        self._journal, self._directory = journal, directory
        self._types = [*_REACH, "GOVERNS", "IMPLEMENTS", *links]

    def status(self, one: Recommendation) -> str:
        if self._is_met(one):
            return "resolved"
        return "dismissed" if self._either_way(one) & self._removed else "open"

    def _either_way(self, one: Recommendation) -> set[Edge]:
        if not one.edge:
            return set()
        return {one.edge, one.edge[::-1]} if one.link == "RELATED_TO" else {one.edge}

    def _is_met(self, one: Recommendation) -> bool:
        if one.kind == UNCATALOGUED:
            return one.subject_uid in self._catalogued
        if one.kind == UNGOVERNED:
            assets = (one.subject_uid, *self._starts["PART_OF"].get(one.subject_uid, ()))
            return any(map(self._policies_over, assets))
        if one.kind == "term":
            return one.subject_uid in self._starts["ASSIGNED_TO"]
        if one.link == "GOVERNS" and one.link_from == "object":
            over, implementing = self._policies_over(one.subject_uid), self._starts["IMPLEMENTS"]
            same = {one.object_uid, *implementing.get(one.object_uid or "", ())}
            return any(uid in same or one.object_uid in implementing.get(uid, ()) for uid in over)
        return any(start in self._starts[type].get(end, ()) for start, type, end in self._either_way(one))

    def _policies_over(self, asset: str) -> set[str]:
        seen, waiting = {asset}, [asset]
        while waiting:
            reached = self._above.get(waiting.pop(), set()) - seen
            seen |= reached
            waiting += reached
        return {policy for uid in seen for policy in self._starts["GOVERNS"].get(uid, ())}

    @cached_property
    def _starts(self) -> dict[str, dict[str, set[str]]]:
        """By type and target, the nodes at which edges start."""
        edges = current(self._journal, pl.col("label").is_in(self._types) & self._near)
        starts: dict[str, dict[str, set[str]]] = {type: {} for type in self._types}
        for type, start, end in edges.select("label", "uid", "target").iter_rows():
            starts[type].setdefault(end, set()).add(start)
        return starts

    @cached_property
    def _above(self) -> dict[str, set[str]]:
        above = defaultdict(set)
        for type, forwards in _REACH.items():
            for end, starts in self._starts[type].items():
                for start in starts:
                    if forwards:
                        above[end].add(start)
                    elif type == "IS_A" or not start.startswith("term:"):
                        above[start].add(end)
        return above

    @cached_property
    def _catalogued(self) -> set[str]:
        tables = current(self._journal, (pl.col("label") == "Table") & self._near)
        return set(tables.filter(pl.col("properties").str.json_path_match("$.catalogued") == "true")["uid"])

    @cached_property
    def _removed(self) -> set[Edge]:
        """The links that stewards took away. One of their own leaves a trace only in the history."""
        theirs = (pl.col("origin") == STEWARDS) & ~IS_NODE & pl.col("label").is_in(self._types)
        changes = self._journal.changes().filter(theirs).sort("position").collect()
        removed: dict[Edge, bool] = {}
        for start, type, end, text, position in changes.select(
            "uid", "label", "target", "properties", "position"
        ).iter_rows():
            if text is None:
                cause = self._journal.change_set(position).provenance
                removed[start, type, end] = "undoes" not in cause and "moved" not in cause
            else:
                removed[start, type, end] = text == DENIED
        return {(self._now(a), type, self._now(b)) for (a, type, b), gone in removed.items() if gone}

    def _now(self, uid: str) -> str:
        """An asset may have got a fuller name since."""
        label, _, name = uid.partition(":")
        if label in ("table", "column") and not self._directory.get(uid):
            with suppress(GovernanceError):
                return self._directory.find(name, [label.title()]).uid
        return uid

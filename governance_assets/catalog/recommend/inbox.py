"""All recommendations, kept for paging. After an edit, only those within its reach are judged again."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from governance_assets.catalog.recommend.listing import best_first, chosen, once_per_pair, recommendations
from governance_assets.catalog.recommend.recommendation import ABOUT, LABEL, RECOMMENDS, Recommendation
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.inheritance import spread, with_table
from governance_assets.graph.schema import EdgeType

_LABEL, _BY_STEWARD = pl.col("label"), pl.col("by_steward")
_STRUCTURE = ["PART_OF", "IS_A", "ASSIGNED_TO", "IMPLEMENTS"]
_STEPS: tuple[EdgeType, ...] = ("ASSIGNED_TO", "IS_A", "PART_OF", "TAGGED")


@dataclass(frozen=True)
class Selection:
    recommendations: list[Recommendation]
    """Best first."""
    kinds: dict[str, int]
    """How many of each kind have the statuses that were asked for."""
    statuses: dict[str, int]
    """How many of the kinds that were asked for have each status."""


class Inbox:
    def __init__(self, model: ReadModel, known: list[Recommendation] | None = None) -> None:
        self._model = model
        self._all = recommendations(model, statuses=["all"]) if known is None else known

    def select(
        self, name: str | None = None, kinds: Collection[str] = (), statuses: Collection[str] = ("open",)
    ) -> Selection:
        """`name` is a table with its columns; or a column, schema, term, policy or person."""
        about = chosen(self._model, self._all, name, kinds, statuses)
        about = self._pairs_once if name is None else once_per_pair(about)
        in_status = about if "all" in statuses else [one for one in about if one.status in statuses]
        return Selection(
            [one for one in in_status if not kinds or one.kind in kinds],
            dict(Counter(one.kind for one in in_status).most_common()),
            dict(Counter(one.status for one in about if not kinds or one.kind in kinds)),
        )

    @cached_property
    def _pairs_once(self) -> list[Recommendation]:
        return once_per_pair(self._all)

    def after_edits(self, model: ReadModel) -> "Inbox | None":
        """None if more than stewards' edits and what they propagate has happened since."""
        changes = model.changes(self._model.position).table.collect()
        nodes = pl.col("is_node") & ~pl.col("is_annotation") & (_LABEL != "Tag")
        added_by_hand = _BY_STEWARD & ~pl.col("is_removal")
        links = list(
            {one.link for one in self._all if one.link} | {"GOVERNS", ABOUT, RECOMMENDS, *_STRUCTURE}
        )
        if len(changes.filter((nodes & ~added_by_hand) | (_LABEL.is_in(_STRUCTURE) & ~_BY_STEWARD))):
            return None
        catalogues = (_LABEL == "Table") & _BY_STEWARD
        governed = pl.concat(one.pairs("GOVERNS")["target"] for one in (self._model, model))
        covers = (_LABEL == "TAGGED") & pl.col("target").is_in(governed.implode())
        subjects = _reached(model, changes.filter(_LABEL.is_in([*links, LABEL]) | catalogues | covers))
        if not subjects:
            return Inbox(model, self._all)
        found = recommendations(model, statuses=["all"], subjects=subjects)
        judged = {one.id: one for one in found if one.subject_uid in subjects}
        placed = (judged.pop(one.id, None) if one.subject_uid in subjects else one for one in self._all)
        kept = list(filter(None, placed))
        return Inbox(model, best_first([*kept, *judged.values()]) if judged else kept)


def _reached(model: ReadModel, changes: pl.DataFrame) -> set[str]:
    """The ends of the changes, all that a policy reaches from them, and the tables of such columns."""
    decisions = changes.filter(_LABEL == LABEL)["uid"].to_list()
    ends = {*changes["uid"], *changes["target"]} - {""}
    ends |= {one.target for one in model.assertions(ABOUT, RECOMMENDS, sources=decisions)}
    start = changes.filter(_LABEL.is_in(["GOVERNS", "OWNED_BY", *_STEPS])).select(asset="subject")
    reached = with_table(model, spread(model, start, _STEPS, pl.lit(True)))
    return {*ends, *reached["asset"], *reached["table"].drop_nulls()}

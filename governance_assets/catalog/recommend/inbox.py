"""All recommendations, kept for paging. After an edit, only those within its reach are judged again."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from governance_assets.catalog.recommend.listing import best_first, chosen, recommendations
from governance_assets.catalog.recommend.recommendation import ABOUT, LABEL, Recommendation
from governance_assets.catalog.stewardship.draft import STEWARDS
from governance_assets.graph.facts import ANNOTATION, IS_NODE
from governance_assets.graph.journal import Journal
from governance_assets.graph.name_index import NameIndex

_LABEL, _UID, _TARGET = pl.col("label"), pl.col("uid"), pl.col("target")
_BY_STEWARDS = pl.col("origin") == STEWARDS
_STRUCTURE = ["PART_OF", "IS_A", "ASSIGNED_TO", "IMPLEMENTS"]


@dataclass(frozen=True)
class Selection:
    recommendations: list[Recommendation]
    """Best first."""
    kinds: dict[str, int]
    """How many of each kind have the statuses that were asked for."""
    statuses: dict[str, int]
    """How many of the kinds that were asked for have each status."""


class Inbox:
    def __init__(self, journal: Journal, known: list[Recommendation] | None = None) -> None:
        self._journal = journal
        self._all = recommendations(journal, statuses=["all"]) if known is None else known

    def select(
        self, name: str | None = None, kinds: Collection[str] = (), statuses: Collection[str] = ("open",)
    ) -> Selection:
        """`name` is a table with its columns; or a column, schema, term, policy or person."""
        about = chosen(NameIndex(self._journal), self._journal, self._all, name, kinds, statuses)
        in_status = about if "all" in statuses else [one for one in about if one.status in statuses]
        return Selection(
            [one for one in in_status if not kinds or one.kind in kinds],
            dict(Counter(one.kind for one in in_status).most_common()),
            dict(Counter(one.status for one in about if not kinds or one.kind in kinds)),
        )

    def after_edits(self, journal: Journal) -> "Inbox | None":
        """None if more than stewards' edits and what they propagate has happened since."""
        changes = journal.changes(self._journal.position).collect()
        nodes = IS_NODE & (pl.col("key") != ANNOTATION) & (_LABEL != "Tag")
        added_by_hand = _BY_STEWARDS & pl.col("properties").is_not_null()
        links = list({one.link for one in self._all if one.link} | {"GOVERNS", ABOUT, *_STRUCTURE})
        if len(changes.filter((nodes & ~added_by_hand) | (_LABEL.is_in(_STRUCTURE) & ~_BY_STEWARDS))):
            return None
        catalogues = (_LABEL == "Table") & _BY_STEWARDS
        subjects = _reached(journal, changes.filter(_LABEL.is_in([*links, LABEL]) | catalogues))
        if not subjects:
            return Inbox(journal, self._all)
        found = recommendations(journal, statuses=["all"], subjects=subjects)
        judged = {one.id: one for one in found if one.subject_uid in subjects}
        placed = (judged.pop(one.id, None) if one.subject_uid in subjects else one for one in self._all)
        kept = list(filter(None, placed))
        return Inbox(journal, best_first([*kept, *judged.values()]) if judged else kept)


def _reached(journal: Journal, changes: pl.DataFrame) -> set[str]:
    """The ends of the changes, all that a policy reaches from them, and the tables of such columns."""
    decisions = changes.filter(_LABEL == LABEL)["uid"].to_list()
    ends = {*changes["uid"], *changes["target"]} - {""}
    ends |= set(journal.asserted((_LABEL == ABOUT) & _UID.is_in(decisions))["target"])
    widening = changes.filter(_LABEL.is_in(["GOVERNS", "ASSIGNED_TO"]))["target"]
    found, new = set[str](), {*widening, *changes.filter(_LABEL.is_in(["PART_OF", "IS_A"]))["uid"]}
    while new:
        found |= new
        narrower = _LABEL.is_in(["PART_OF", "IS_A"]) & _TARGET.is_in(list(new))
        edges = journal.asserted(narrower | ((_LABEL == "ASSIGNED_TO") & _UID.is_in(list(new))))
        new = set(edges.select(pl.when(narrower).then(_UID).otherwise(_TARGET)).to_series()) - found
    columns = [uid for uid in found if uid.startswith("column:")]
    return ends | found | set(journal.asserted((_LABEL == "PART_OF") & _UID.is_in(columns))["target"])

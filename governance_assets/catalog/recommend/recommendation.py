"""What a recommendation is, and how it is written in the graph."""

from dataclasses import dataclass
from datetime import date
from typing import Final

import polars as pl

from governance_assets.catalog.stewardship.findings import finding
from governance_assets.graph.facts import digest, node_uid

LABEL: Final = "Recommendation"
ABOUT: Final = "ABOUT"
RECOMMENDS: Final = "RECOMMENDS"
UNCATALOGUED, UNGOVERNED = "uncatalogued_table", "ungoverned_table"
OWNER, UNUSED, DUPLICATE = "owner", "unused_table", "duplicate_table"
FOR_READERS = ("related_table", "expert")
"""These are many and ask for no action, so they would bury the rest."""
SHIPPED_KINDS = (
    *("tag", UNGOVERNED, UNCATALOGUED, "policy", "term", OWNER, UNUSED, DUPLICATE, "poor_quality"),
    *("violation", "unused_grant", *FOR_READERS),
)
MUTUAL_LINKS = ("RELATED_TO", "DUPLICATE_OF")
"""A recommendation of such a link is about the pair, whichever end is its subject."""

# Recommendations as a table. It is also how each partition keeps them.
COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("kind", "subject_uid", "subject", "object_uid", "object"), pl.String()),
        "score": pl.Float64(),
        "evidence": pl.List(pl.String),
        **dict.fromkeys(("link", "link_from"), pl.String()),
    }
)

Edge = tuple[str, str, str]
"""Source, type and target."""


def recommendation_id(kind: str, subject_uid: str, object_uid: str | None) -> str:
    return digest(kind, subject_uid, object_uid or "")[:12]


def recommendation_uid(id: str) -> str:
    return node_uid(LABEL, id)


@dataclass(frozen=True)
class Decision:
    uid: str
    """The node that it was recorded on. It keeps the id of that time, even if a table is renamed."""
    status: str
    actor: str
    reason: str | None = None
    until: date | None = None
    """The last day of an exception."""


@dataclass(frozen=True)
class Recommendation:
    kind: str
    subject_uid: str
    subject: str
    object_uid: str | None
    object: str | None
    score: float
    evidence: list[str]
    link: str | None
    """The type of the edge that accepting it makes."""
    link_from: str | None
    """Where that edge starts: `subject` or `object`."""
    status: str = "open"
    decision: Decision | None = None

    @property
    def id(self) -> str:
        return recommendation_id(self.kind, self.subject_uid, self.object_uid)

    @property
    def edge(self) -> Edge | None:
        if not self.link or not self.object_uid:
            return None
        if self.link_from == "object":
            return self.object_uid, self.link, self.subject_uid
        return self.subject_uid, self.link, self.object_uid

    @property
    def finding(self) -> str:
        return finding(self.kind, self.subject, self.object)

    @property
    def title(self) -> str:
        return f"{self.kind} {self.subject}" + (f" -> {self.object}" if self.object else "")

"""The clusters, topics and patterns that specs have made, each with the run that made it."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from governance_assets.errors import did_you_mean
from governance_assets.graph.facts import ANNOTATION, CORE_LABELS, IS_NODE, decode
from governance_assets.graph.journal import Journal
from governance_assets.graph.name_index import NameIndex, Node, UnknownName

_LABEL, _UID, _TARGET = pl.col("label"), pl.col("uid"), pl.col("target")
_FROM_A_SPEC = pl.col("origin").str.starts_with("spec:")
_SHOWN_ELSEWHERE = [*CORE_LABELS, "Recommendation", "Measurement"]
_IS_GROUP = IS_NODE & _FROM_A_SPEC & (pl.col("key") != ANNOTATION) & ~_LABEL.is_in(_SHOWN_ELSEWHERE)


@dataclass(frozen=True)
class ProducedBy:
    spec: str
    version: str | None
    partition: str | None
    run: str | None
    """The id of the Dagster run. A later run that found the same wrote nothing, and is not named."""
    at: str


@dataclass(frozen=True)
class Kind:
    label: str
    count: int
    made_by: ProducedBy


@dataclass(frozen=True)
class Group:
    uid: str
    label: str
    name: str
    properties: dict[str, Any]
    members: list[Node]
    """The first few."""
    member_count: int
    made_by: ProducedBy


def kinds(journal: Journal) -> list[Kind]:
    """The labels that specs have added, such as TableCluster, Topic and Pattern."""
    counts = journal.asserted(_IS_GROUP).group_by("label").agg(_UID.n_unique(), pl.max("position"))
    return [Kind(label, n, _provenance(journal, at)) for label, n, at in counts.sort("label").iter_rows()]


def groups(
    journal: Journal, label: str, *, offset: int = 0, limit: int = 20, members: int = 12
) -> tuple[list[Group], int]:
    """One page, the largest first, and how many there are."""
    nodes = journal.asserted(_IS_GROUP & (label == _LABEL)).unique("uid", keep="last")
    if nodes.is_empty():
        advice = did_you_mean(label, (kind.label for kind in kinds(journal)))
        raise UnknownName(f"No spec has made a `{label}`.{advice or ' `governance run` runs the specs.'}")
    said = pl.col("properties").str.json_path_match
    size = pl.coalesce(said("$.size"), said("$.count")).cast(pl.Float64, strict=False).fill_null(0)
    page = nodes.sort(-size, "uid").slice(offset, limit)
    linked = _members(journal, page["uid"].to_list()).partition_by("group", as_dict=True, include_key=False)
    found = []
    for uid, text, position in page["uid", "properties", "position"].iter_rows():
        properties, own = decode(text), linked.get((uid,), pl.DataFrame())
        name, first = str(properties.pop("name", uid)), [Node(*row) for row in own.head(members).iter_rows()]
        found.append(Group(uid, label, name, properties, first, len(own), _provenance(journal, position)))
    return found, len(nodes)


def members(journal: Journal, uid: str, *, offset: int = 0, limit: int = 50) -> tuple[list[Node], int]:
    found = _members(journal, [uid]).drop("group")
    return [Node(*row) for row in found.slice(offset, limit).iter_rows()], len(found)


def _members(journal: Journal, uids: list[str]) -> pl.DataFrame:
    """Whatever a spec linked to each group, in either direction. Tables come first."""
    edges = journal.asserted(~IS_NODE & _FROM_A_SPEC & (_UID.is_in(uids) | _TARGET.is_in(uids)))
    ends = pl.concat([edges.select(group="uid", uid="target"), edges.select(group="target", uid="uid")])
    named = ends.filter(pl.col("group").is_in(uids)).unique().join(NameIndex(journal).nodes, on="uid")
    return named.sort(_LABEL != "Table", "name", "uid").select("group", "uid", "label", "name")


def _provenance(journal: Journal, position: int) -> ProducedBy:
    made = journal.change_set(position)
    version, partition, run = map(made.provenance.get, ("version", "partition", "run"))
    return ProducedBy(made.origin.removeprefix("spec:"), version, partition, run, made.time)

"""The clusters, topics and patterns that specs have made, each with the run that made it."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from governance_assets.errors import did_you_mean
from governance_assets.graph.model import Assertion, Node, ReadModel, UnknownName, prop
from governance_assets.graph.schema import CORE_LABELS, Custom, Label

_SHOWN_ELSEWHERE = {*CORE_LABELS, "Recommendation", "Measurement", "ExternalNode"}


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


def _made(model: ReadModel, label: Label) -> dict[str, Assertion]:
    said = [] if label in _SHOWN_ELSEWHERE else model.said_by("spec:").assertions(label)
    return {one.uid: one for one in said if not one.is_annotation and not one.target}


def kinds(model: ReadModel) -> list[Kind]:
    """The labels that specs have added, such as TableCluster, Topic and Pattern."""
    return [
        Kind(label, len(made), _produced_by(model, max(one.position for one in made.values())))
        for label in sorted(model.labels)
        if (made := _made(model, label))
    ]


def groups(
    model: ReadModel, label: str, *, offset: int = 0, limit: int = 20, members: int = 12
) -> tuple[list[Group], int]:
    """One page, the largest first, and how many there are."""
    if not (made := _made(model, Custom(label))):
        advice = did_you_mean(label, (kind.label for kind in kinds(model)))
        raise UnknownName(f"No spec has made a `{label}`.{advice or ' `governance run` runs the specs.'}")
    nodes = pl.DataFrame({"uid": list(made), "properties": [one.text for one in made.values()]})
    size = pl.coalesce(prop("size"), prop("count")).cast(pl.Float64, strict=False).fill_null(0)
    page = nodes.sort(-size, "uid").slice(offset, limit)["uid"].to_list()
    linked = _members(model, page).partition_by("group", as_dict=True, include_key=False)
    found = []
    for uid in page:
        properties, own = made[uid].properties, linked.get((uid,), pl.DataFrame())
        name, first = str(properties.pop("name", uid)), [Node(*row) for row in own.head(members).iter_rows()]
        by = _produced_by(model, made[uid].position)
        found.append(Group(uid, label, name, properties, first, len(own), by))
    return found, len(made)


def members(model: ReadModel, uid: str, *, offset: int = 0, limit: int = 50) -> tuple[list[Node], int]:
    found = _members(model, [uid]).drop("group")
    return [Node(*row) for row in found.slice(offset, limit).iter_rows()], len(found)


def _members(model: ReadModel, uids: list[str]) -> pl.DataFrame:
    """Whatever a spec linked to each group, in either direction. Tables come first."""
    edges = model.said_by("spec:").pairs(sources=uids, targets=uids)
    ends = pl.concat([edges.select(group="source", uid="target"), edges.select(group="target", uid="source")])
    named = ends.filter(pl.col("group").is_in(uids)).unique().join(model.names.nodes, on="uid")
    return named.sort(pl.col("label") != "Table", "name", "uid").select("group", "uid", "label", "name")


def _produced_by(model: ReadModel, position: int) -> ProducedBy:
    made = model.change_set(position)
    version, partition, run = map(made.provenance.get, ("version", "partition", "run"))
    return ProducedBy(made.origin.removeprefix("spec:"), version, partition, run, made.time)

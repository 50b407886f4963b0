"""What sets each cluster apart: what most of its members have, and few others do.

A model's own features are often blends that nobody can read, so this is counted from the graph.
"""

from dataclasses import dataclass

import polars as pl

from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import Custom, EdgeType

LINKS: dict[str, EdgeType] = {
    "TableCluster": Custom("IN_CLUSTER"),
    "TermCluster": Custom("IN_TERM_CLUSTER"),
    "UserSegment": Custom("IN_SEGMENT"),
}
"""The edge from each member to its cluster."""
_MOST, _LEAST_LEAD = 4, 0.25


@dataclass(frozen=True)
class Trait:
    kind: str
    """Such as `column`, `word` or `table`."""
    name: str
    inside: int
    """How many of the cluster's members have it."""
    outside: float
    """The share of other clusters' members that do."""


def traits(model: ReadModel) -> dict[str, dict[str, list[Trait]]]:
    """By the label of the clusters, and then by the uid of each."""
    return {
        label: _leading(members, _had(model, label, members["member"]))
        for label, type in LINKS.items()
        if len(members := model.pairs(type).select(member="source", cluster="target"))
    }


def _had(model: ReadModel, label: str, members: pl.Series) -> pl.DataFrame:
    """Each `member`, with the `kind` and `name` of each thing that it has."""
    names, name = model.names.nodes.select(thing="uid", name="name"), pl.col("name")
    own_name = name.str.extract(r"([^.]*)$")

    def named(pairs: pl.DataFrame, member: str, thing: str, kind: str, shown: pl.Expr = name) -> pl.DataFrame:
        found = pairs.select(member=member, thing=thing).unique().join(names, "thing")
        return found.select("member", kind=pl.lit(kind), name=shown)

    if label == "UserSegment":
        reads = model.pairs("READS").select(target="source", table="target")
        used = model.pairs("ISSUED", sources=members).join(reads, "target")
        groups = named(model.pairs("MEMBER_OF", sources=members), "source", "target", "role or team")
        return pl.concat([groups, named(used, "source", "table", "table")]).unique()
    if label == "TermCluster":
        assigned = model.pairs("ASSIGNED_TO", sources=members)
        tables = model.pairs("PART_OF", sources=assigned["target"]).select(target="source", whole="target")
        return named(assigned.join(tables, "target"), "source", "whole", "table")
    columns = named(model.pairs("PART_OF", targets=members), "target", "source", "column", own_name)
    spaced = own_name.str.replace_all(r"([a-z])([A-Z])", "$1 $2").str.to_lowercase()
    words = named(members.to_frame(), "member", "member", "word", spaced.str.extract_all(r"\p{L}{3,}"))
    return pl.concat([columns, words.explode("name").drop_nulls()]).unique()


def _leading(members: pl.DataFrame, had: pl.DataFrame) -> dict[str, list[Trait]]:
    inside, size = pl.col("inside"), pl.col("size")
    counted = had.join(members, "member").group_by("cluster", "kind", "name").agg(inside=pl.len())
    others = (inside.sum().over("kind", "name") - inside) / (len(members) - size).clip(1)
    found = (
        counted.join(members.group_by("cluster").agg(size=pl.len()), "cluster")
        .with_columns(outside=others, lead=inside / size - others)
        .filter(pl.col("lead") >= _LEAST_LEAD, (inside > 1) | (size == 1))
        .sort(-pl.col("lead"), "kind", "name")
        .group_by("cluster", maintain_order=True)
        .head(_MOST)
    )
    leading: dict[str, list[Trait]] = {}
    for cluster, *trait in found["cluster", "kind", "name", "inside", "outside"].iter_rows():
        leading.setdefault(cluster, []).append(Trait(*trait))
    return leading

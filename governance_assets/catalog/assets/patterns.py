"""What a learned pattern refers to: its roles and terms, and the queries that have it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from governance_assets.graph.facts import node_uid
from governance_assets.graph.model import Node, ReadModel

_NAMED = {"role": "Role", "term": "Term"}


def named_in(model: ReadModel, patterns: Mapping[str, Mapping[str, Any]]) -> dict[str, list[Node]]:
    """The roles and terms among the `items` of each."""
    nodes = model.names.nodes.filter(pl.col("label").is_in(list(_NAMED.values())))
    found: dict[str, list[Node]] = {}
    for uid, said in patterns.items():
        items = said["items"] if isinstance(said.get("items"), list) else []
        found[uid] = [node for item in items for node in _meant(nodes, str(item))]
    return found


def queries_of(model: ReadModel, items: Sequence[str]) -> pl.DataFrame:
    """The `uid`, `label` and `name` of each query that has all the items."""
    queries = model.nodes("Query")
    for item in items:
        kind = item.partition(":")[0]
        uids = [node.uid for node in _meant(model.names.nodes, item)]
        if kind == "role":
            having = model.pairs("ISSUED", sources=model.pairs("MEMBER_OF", targets=uids)["source"])["target"]
        elif kind == "term":
            assets = model.pairs("ASSIGNED_TO", sources=uids)["target"]
            having = model.pairs("READS", "REFERS_TO", targets=assets)["source"]
        else:
            quoted = json.dumps(item, ensure_ascii=False)
            having = queries.filter(pl.col("properties").str.contains(quoted, literal=True))["uid"]
        queries = queries.filter(pl.col("uid").is_in(having.implode()))
    return model.names.nodes.filter(pl.col("uid").is_in(queries["uid"].implode())).sort(
        pl.col("name").str.len_chars(), "uid"
    )


def _meant(nodes: pl.DataFrame, item: str) -> list[Node]:
    kind, _, name = item.partition(":")
    if kind not in _NAMED:
        return []
    fits = (pl.col("name") == name) | (pl.col("uid") == node_uid(_NAMED[kind], name))
    return [Node(*row) for row in nodes.filter(label=_NAMED[kind]).filter(fits).iter_rows()]

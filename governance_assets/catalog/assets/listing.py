"""Lists for browsing: tables by schema, the vocabulary, what a tag or a policy is on, and names to type."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from governance_assets.graph.model import Node, ReadModel, prop
from governance_assets.graph.schema import EdgeType, Label

_NAME, _LABEL = pl.col("name"), pl.col("label")
_SCHEMA = _NAME.str.extract(r"^(.*)\.[^.]*$").fill_null("")
# The edge that attaches each label to an asset, and whether it starts there.
_ATTACHES: dict[str, tuple[EdgeType, bool]] = {
    "Tag": ("TAGGED", True),
    "Person": ("OWNED_BY", True),
    "Organization": ("OWNED_BY", True),
    "Term": ("ASSIGNED_TO", False),
    "Policy": ("GOVERNS", False),
    "Rule": ("GOVERNS", False),
}


@dataclass(frozen=True)
class Listed(Node):
    description: str | None
    attached: int
    """How many things it is on, governs or owns."""


def named(model: ReadModel, labels: Collection[Label], text: str = "") -> pl.DataFrame:
    """The `uid`, `label` and `name` of those whose names hold all the words."""
    nodes = model.names.nodes.filter(_LABEL.is_in(list(labels)))
    for word in text.lower().split():
        nodes = nodes.filter(_NAME.str.to_lowercase().str.contains(word, literal=True))
    return nodes


def completions(model: ReadModel, labels: Collection[Label], text: str, most: int) -> list[Node]:
    """First the names that start or end with the text, and of those the shortest."""
    folded, typed = _NAME.str.to_lowercase(), text.strip().lower()
    is_near = folded.str.starts_with(typed) | folded.str.ends_with(f".{typed}")
    order = [~is_near, _NAME.str.len_chars() * bool(typed), folded, pl.col("uid")]
    return [Node(*row) for row in named(model, labels, text).bottom_k(most, by=order).sort(order).iter_rows()]


def schemas(tables: pl.DataFrame) -> dict[str, int]:
    """How many of the tables each schema has. The empty name is for those in none."""
    return dict(tables.group_by(schema=_SCHEMA).len().sort("schema").iter_rows())


def in_schema(tables: pl.DataFrame, schema: str) -> pl.DataFrame:
    return tables.filter(schema == _SCHEMA)


def described(model: ReadModel, nodes: pl.DataFrame, offset: int, limit: int) -> list[Listed]:
    """One page, by name."""
    page = nodes.sort(_NAME.str.to_lowercase(), "uid").slice(offset, limit)
    if page.is_empty():
        return []
    labels = set(page["label"])
    said = dict(model.nodes(*labels, uids=page["uid"]).select("uid", prop("description")).iter_rows())
    counts = {
        uid: count
        for label in labels & _ATTACHES.keys()
        for uid, count in _attached(model, label, page["uid"].to_list())["own"].value_counts().iter_rows()
    }
    return [
        Listed(uid, label, name, said.get(uid), counts.get(uid, 0)) for uid, label, name in page.iter_rows()
    ]


def attached_to(model: ReadModel, node: Node) -> pl.DataFrame | None:
    """The `uid`, `label` and `name` of what carries a tag or a term, or has this policy or owner."""
    if node.label not in _ATTACHES:
        return None
    uids = _attached(model, node.label, [node.uid])["uid"]
    return model.names.nodes.filter(pl.col("uid").is_in(uids.implode())).sort("name", "uid")


def _attached(model: ReadModel, label: str, uids: list[str]) -> pl.DataFrame:
    type, from_asset = _ATTACHES[label]
    if from_asset:
        return model.pairs(type, targets=uids).select(own="target", uid="source")
    return model.pairs(type, sources=uids).select(own="source", uid="target")

"""The read model: the graph's tables, with lookups of one node and its neighbours."""

from collections.abc import Mapping
from typing import Any, Self

import polars as pl

from governance_assets.graph.change_set import ChangeSet
from governance_assets.graph.facts import decode
from governance_assets.graph.journal import Journal
from governance_assets.graph.model.changes import Changes
from governance_assets.graph.model.tables import Edge, GraphTables
from governance_assets.graph.schema import Custom, EdgeType, Label
from governance_assets.home import Home

Neighbours = list[tuple[str, dict[str, Any]]]
"""For each edge, the uid at its other end and its properties."""


class ReadModel(GraphTables):
    """The lookups index a whole label or edge type on first use. For a few nodes, call `about` first."""

    _label_of: dict[str, Label] | None

    @classmethod
    def of(cls, home: Home) -> Self:
        """The graph as it is now. A home that does not exist gives an empty one, and is not created."""
        return cls(Journal(home) if home.exists else None)

    def at(self, position: int) -> "ReadModel":
        return self if position == self.position else ReadModel(self._journal, position)

    @property
    def version(self) -> tuple[int, str]:
        """The position, and the id of its change set, which tells a restored or emptied home apart."""
        return self.position, self.change_set(self.position).id if self.position else ""

    def change_set(self, position: int) -> ChangeSet:
        assert self._journal, "an empty graph has no change sets"
        return self._journal.change_set(position)

    def changes(self, after: int = 0) -> Changes:
        return Changes(self._journal, after, self.position)

    def label(self, uid: str) -> Label:
        """Empty if there is no such node."""
        if self._label_of is None:
            self._label_of = dict(self._live.iter_rows())
        return self._label_of.get(uid, Custom(""))

    def labelled(self, *labels: Label) -> list[str]:
        return self._live.filter(pl.col("label").is_in(labels))["uid"].sort().to_list()

    def properties(self, uid: str) -> dict[str, Any]:
        if uid not in self._decoded:
            label = self.label(uid)
            self._decoded[uid] = decode(self.index_nodes(label).get(uid, "{}")) if label else {}
        return self._decoded[uid]

    def index_nodes(self, label: Label) -> Mapping[str, str]:
        if label not in self._texts:
            # The part that `about` gives is small, so one reading serves for all its labels.
            labels = [label] if self._scope is None else [label, *self.labels]
            texts = dict(self.nodes(*labels)["uid", "properties"].iter_rows())
            self._texts |= dict.fromkeys(labels, texts)
        return self._texts[label]

    def name(self, uid: str) -> str:
        """A column's name includes its table's."""
        return str(self.properties(uid).get("qualified_name") or self.short_name(uid))

    def short_name(self, uid: str) -> str:
        return str(self.properties(uid).get("name") or uid)

    def adjacency(self, type: EdgeType, *, inward: bool = False) -> Mapping[str, list[str]]:
        """For each source its targets in order, or with `inward`, for each target its sources."""
        if (type, inward) not in self._adjacency:
            near, far = ("target", "source") if inward else ("source", "target")
            found: dict[str, list[str]] = {}
            for one, other in self.pairs(type).select(near, far).sort(near, far).iter_rows():
                found.setdefault(one, []).append(other)
            self._adjacency[type, inward] = found
        return self._adjacency[type, inward]

    def targets(self, uid: str, type: EdgeType) -> list[str]:
        return self.adjacency(type).get(uid, [])

    def sources(self, uid: str, type: EdgeType) -> list[str]:
        return self.adjacency(type, inward=True).get(uid, [])

    def out(self, uid: str, type: EdgeType) -> Neighbours:
        return self._neighbours(uid, type, "source", "target")

    def into(self, uid: str, type: EdgeType) -> Neighbours:
        return self._neighbours(uid, type, "target", "source")

    def all_edges(self, type: EdgeType) -> list[Edge]:
        rows = self.edges(type).sort("source", "target", "key")["source", "target", "key", "properties"]
        return [Edge(source, target, _whole(key, text)) for source, target, key, text in rows.iter_rows()]

    def parts(self, uid: str, label: Label) -> list[str]:
        return [part for part, _ in self.into(uid, "PART_OF") if self.label(part) == label]

    def container(self, uid: str, *labels: Label) -> str | None:
        return next((whole for whole, _ in self.out(uid, "PART_OF") if self.label(whole) in labels), None)

    def dataset(self, uid: str) -> str:
        """A column's table or file. Anything else is its own."""
        return (self.label(uid) == "Column" and self.container(uid, "Table", "File")) or uid

    def _neighbours(self, uid: str, type: EdgeType, near: str, far: str) -> Neighbours:
        # There can be millions of edges, so they stay in their frame, and only the places are indexed.
        if (type, near) not in self._slices:
            if type not in self._edges:
                self._edges[type] = self.edges(type)
            edges = self._edges[type].sort(near, far, "key")
            places = edges.with_row_index().group_by(near).agg(pl.col("index").min(), pl.len())
            slices = {node: (first, count) for node, first, count in places.iter_rows()}
            self._slices[type, near] = slices, edges.select(far, "key", "properties")
        slices, edges = self._slices[type, near]
        rows = edges.slice(*slices[uid]).iter_rows() if uid in slices else ()
        return [(other, _whole(key, text)) for other, key, text in rows]

    def _forget(self) -> None:
        super()._forget()
        self._label_of = None
        self._texts: dict[str, dict[str, str]] = {}
        self._decoded: dict[str, dict[str, Any]] = {}
        self._edges: dict[str, pl.DataFrame] = {}
        self._adjacency: dict[tuple[str, bool], dict[str, list[str]]] = {}
        self._slices: dict[tuple[str, str], tuple[dict[str, tuple[int, int]], pl.DataFrame]] = {}


def _whole(key: str, properties: str) -> dict[str, Any]:
    return decode(properties) | decode(key) if key[:1] == "{" else decode(properties)

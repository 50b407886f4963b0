"""A spec's tables as the nodes, edges and properties that it declares."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.batches import TRANSACTION_CAP
from governance_assets.graph.external import DISPLAY_NAME
from governance_assets.graph.facts import IS_NODE, Facts, digest, node_uid
from governance_assets.graph.schema import CORE_LABELS, EXTERNAL
from governance_assets.ingest.resolution.source_facts import Names
from governance_assets.ingest.store.connector_output import asset_uid
from governance_assets.pipeline.models.columns import column, table_named
from governance_assets.pipeline.persist.config import Annotation, Edge, End, Graph, Node
from governance_assets.pipeline.persist.external import ExternalNodes
from governance_assets.pipeline.stages.registry import errors_at
from governance_assets.sql.catalogue import Catalogue

# Half of a transaction, since replacing results retracts the old ones as well.
MOST_FACTS = TRANSACTION_CAP // 2


@dataclass
class Results:
    """Builds the facts of one run."""

    spec: str
    tables: Mapping[str, pl.DataFrame]
    existing: dict[str, str]
    """The label of each node that another origin asserts, by uid."""
    current: pl.DataFrame
    """The spec's facts in the graph now."""
    catalogue: Callable[[], Catalogue]
    clustered: bool
    capped: bool
    external: ExternalNodes
    unmatched: dict[str, int] = field(default_factory=dict)
    """How many rows named a node that does not exist, by the spec's key."""
    _facts: Facts = field(default_factory=Facts)
    _clusters: dict[str, dict[str, str]] = field(default_factory=dict)
    _matched: dict[tuple[str | None, str], dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """The uids of the user's own nodes, by label, property and value."""

    def build(self, graph: Graph, besides: pl.DataFrame) -> pl.DataFrame:
        """`besides` holds the run's other facts, which share the transaction."""
        for place, edge in enumerate(graph.edges):
            self._match(f"persist.graph.edges[{place}]", edge.table, edge.source, edge.target)
        for place, annotation in enumerate(graph.properties):
            self._match(f"persist.graph.properties[{place}]", annotation.table, annotation)
        for place, node in enumerate(graph.nodes):
            with errors_at(f"persist.graph.nodes[{place}]"):
                if self.clustered and node.key == "cluster" and node.label not in CORE_LABELS:
                    self._clusters[node.label] = self._lasting_uids(node, graph.edges)
                self._nodes(node)
        for place, edge in enumerate(graph.edges):
            with errors_at(key := f"persist.graph.edges[{place}]"):
                self._edges(edge, key)
        for place, annotation in enumerate(graph.properties):
            with errors_at(key := f"persist.graph.properties[{place}]"):
                self._annotations(annotation, key)
        self._within_the_cap(len(self._facts) + len(besides))
        return pl.concat([self._facts.frame(), besides])

    def _match(self, where: str, table: str, *ends: End) -> None:
        for end in ends:
            if end.match:
                with errors_at(where):
                    found = self.external.find(end, column(table_named(self.tables, table), end.column))
                self._matched[end.label, end.match] |= found
                for value, uid in found.items():
                    self.existing[uid] = EXTERNAL
                    self._facts.node(EXTERNAL, uid, **{DISPLAY_NAME: f"{end.label} {value}"})

    def _nodes(self, node: Node) -> None:
        named = f"{node.key}_name"
        name = node.name or (named if named in table_named(self.tables, node.table).columns else None)
        columns = ({"name": name} if name else {}) | node.properties
        for (key,), properties in self._rows(node.table, [node.key], {}, columns):
            uid = self._uid(node.label, key)
            if uid.startswith("asset:"):
                raise GovernanceError(f"`{key}` names no known {node.label}, and only sources add those.")
            if self.existing.setdefault(uid, node.label) != node.label:
                raise GovernanceError(
                    f"`{key}` is a {self.existing[uid]} already, so it cannot be a {node.label}."
                )
            given = properties.pop("name", None)
            self._facts.node(node.label, uid, name=key if given is None else str(given), **properties)

    def _edges(self, edge: Edge, where: str) -> None:
        rows = list(
            self._rows(edge.table, [edge.source.column, edge.target.column], edge.key, edge.properties)
        )
        missed = []
        for (start, finish), values in rows:
            source, target = self._find(edge.source, start), self._find(edge.target, finish)
            if source and target:
                key = {name: values.pop(name) for name in edge.key}
                self._facts.edge(source, edge.type, target, key, **values)
            else:
                missed.append((edge.target, finish) if source else (edge.source, start))
        self._account(where, missed, len(rows))

    def _annotations(self, annotation: Annotation, where: str) -> None:
        rows = list(self._rows(annotation.table, [annotation.column], {}, annotation.properties))
        missed: list[tuple[End, str]] = []
        for (value,), properties in rows:
            if uid := self._find(annotation, value):
                if annotation.match:
                    self.external.refuse_to_overwrite(uid, properties)
                self._facts.annotation(self.existing[uid], uid, **properties)
            else:
                missed.append((annotation, value))
        self._account(where, missed, len(rows))

    def _account(self, where: str, missed: Sequence[tuple[End, str]], rows: int) -> None:
        if missed and len(missed) == rows:
            end, value = missed[0]
            advice = "Return `uid` from the query, or use `key` for names." if end.uid else "Check `label`."
            advice += " For a node of your own in Neo4j, name its key property in `match`." * (not end.match)
            raise GovernanceError(
                f"no row names nodes that exist: `{value}` in column `{end.column}` is no "
                f"{end.label or 'node'}'s {'uid' if end.uid else end.match or 'key'}. {advice}"
            )
        if missed:
            self.unmatched[where] = len(missed)

    def _rows(
        self, table: str, ends: Sequence[str], key: Mapping[str, str], properties: Mapping[str, str]
    ) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
        """Each distinct combination of the `ends` columns and the key, with its properties."""
        source, named = table_named(self.tables, table), {**properties, **key}
        # Property names begin with a letter, so these cannot clash with them.
        places = [f"_{place}" for place in range(len(ends))]
        wanted = {**dict(zip(places, ends, strict=True)), **named}
        rows = pl.DataFrame([column(source, name).alias(alias) for alias, name in wanted.items()])
        for place, name in zip(places, ends, strict=True):
            rows = rows.explode(place) if rows[place].dtype == pl.List else rows
            if rows[place].dtype.is_nested():
                raise GovernanceError(
                    f"column `{name}` holds {rows[place].dtype}, which cannot identify a node."
                )
        rows = rows.drop_nulls(places).cast(dict.fromkeys(places, pl.String)).unique(maintain_order=True)
        identity = [*places, *key]
        if len(repeated := rows.filter(pl.len().over(identity) > 1)):
            alike = repeated.join(repeated.head(1), identity, "semi", nulls_equal=True)
            differs = next(name for name in properties if alike[name].n_unique() > 1)
            which = " and ".join(
                f"{name} = {alike[0, place]}" for place, name in zip(places, ends, strict=True)
            )
            raise GovernanceError(
                f"the rows with {which} differ in `{properties[differs]}`. "
                "Aggregate that column first, or leave it out."
            )
        self._within_the_cap(len(rows))
        for row in rows.iter_rows():
            yield row[: len(ends)], dict(zip(named, row[len(ends) :], strict=True))

    def _uid(self, label: str, key: str) -> str:
        if label in ("Table", "Column"):
            return Names(self.catalogue(), ()).uid(asset_uid(key))
        return self._clusters.get(label, {}).get(key) or node_uid(label, key)

    def _find(self, end: End, value: str) -> str | None:
        if end.match:
            return self._matched[end.label, end.match].get(value)
        uid = value if end.uid else self._uid(end.label or "", value)
        return uid if uid in self.existing and end.label in (None, self.existing[uid]) else None

    def _lasting_uids(self, node: Node, edges: Sequence[Edge]) -> dict[str, str]:
        """A cluster's members are the nodes at the other end of the first edges that reach it."""
        members: dict[str, set[str]] = {
            key: set() for (key,), _ in self._rows(node.table, [node.key], {}, {})
        }
        ours = self.current.filter(IS_NODE, pl.col("label") == node.label)["uid"].implode()
        for edge in edges:
            for own, other, side in ((edge.target, edge.source, "target"), (edge.source, edge.target, "uid")):
                if (own.label, own.key) == (node.label, node.key) and other.label != node.label:
                    for (key, value), _ in self._rows(edge.table, [own.column, other.column], {}, {}):
                        if key in members and other.match:
                            members[key].add(self._find(other, value) or value)
                        elif key in members:
                            members[key].add(value if other.uid else self._uid(other.label or "", value))
                    before = defaultdict(set)
                    old = self.current.filter(pl.col("label") == edge.type, pl.col(side).is_in(ours))
                    for uid, member in old.select(side, "uid" if side == "target" else "target").iter_rows():
                        before[uid].add(member)
                    return cluster_uids(self.spec, node.label, members, before)
        return cluster_uids(self.spec, node.label, members, {})

    def _within_the_cap(self, facts: int) -> None:
        if self.capped and facts > MOST_FACTS:
            raise GovernanceError(
                f"{facts:,} nodes, edges and properties exceed the {MOST_FACTS:,} that a spec may persist. "
                "Keep the best with a `filter` or `sql` stage, persist to files, "
                "or set `persist.graph.capped = false`."
            )


def cluster_uids(
    spec: str, label: str, members: Mapping[str, Set[str]], before: Mapping[str, Set[str]]
) -> dict[str, str]:
    """The uid of each cluster by its key. `before` holds the members of the current ones, by uid.

    A cluster keeps its id from run to run while most of its members stay.
    """
    was_in = defaultdict(list)
    for uid, old in before.items():
        for member in old:
            was_in[member].append(uid)
    matches = []
    for key, new in members.items():
        for uid, shared in Counter(uid for member in new for uid in was_in[member]).items():
            if 2 * shared > min(len(new), len(before[uid])):
                matches.append((-shared / (len(new) + len(before[uid]) - shared), uid, key))
    uids: dict[str, str] = {}
    taken: set[str] = set()
    for _, uid, key in sorted(matches):
        if key not in uids and uid not in taken:
            uids[key] = uid
            taken.add(uid)
    for key in sorted(members.keys() - uids.keys()):
        uid = node_uid(label, digest(spec, *sorted(members[key] or {key})))
        # An older cluster may have begun with these very members, and drifted since.
        while uid in taken:
            uid = node_uid(label, digest(uid))
        uids[key] = uid
        taken.add(uid)
    return uids

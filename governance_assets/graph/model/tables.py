"""The graph at one position of the journal, as tables of nodes and edges."""

from collections.abc import Collection, Iterable
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple, Self

import polars as pl

from governance_assets.graph.facts import ANNOTATION, DENIED, IS_NODE, decode
from governance_assets.graph.journal import CHANGES, Journal
from governance_assets.graph.model.names import NameIndex
from governance_assets.graph.projection import edge_elements, living, node_elements, ranked
from governance_assets.graph.schema import DESCRIBE_TARGET, DESCRIBING, EdgeType, Label

Uids = Collection[str] | pl.Series
_LABEL, _UID, _TARGET, _ORIGIN = map(pl.col, ("label", "uid", "target", "origin"))
_OF_TARGET = _LABEL.is_in(DESCRIBE_TARGET)
SUBJECT = pl.when(_OF_TARGET).then(_TARGET).otherwise(_UID)
OBJECT = pl.when(_OF_TARGET).then(_UID).otherwise(_TARGET)


def prop(name: str) -> pl.Expr:
    """A property of each node or edge in a table, as text."""
    return pl.col("properties").str.json_path_match(f"$.{name}")


def among(column: pl.Expr, uids: Uids) -> pl.Expr:
    return column.is_in(
        (uids if isinstance(uids, pl.Series) else pl.Series(list(uids), dtype=pl.String)).implode()
    )


class Edge(NamedTuple):
    source: str
    target: str
    properties: dict[str, Any]


class Assertion(NamedTuple):
    """What one origin says of a node or an edge. The graph holds what they add up to."""

    label: str
    uid: str
    target: str
    """Empty for a node."""
    is_annotation: bool
    text: str
    origin: str
    position: int

    @property
    def properties(self) -> dict[str, Any]:
        return decode(self.text)

    @property
    def is_denial(self) -> bool:
        return self.text == DENIED

    @property
    def is_inherited(self) -> bool:
        return self.origin.startswith(("spec:", "source:")) and '"inherited":true' in self.text


class GraphTables:
    """It never changes, so threads may share it. Each label and edge type is read when it is first needed."""

    def __init__(self, journal: Journal | None, at: int | None = None) -> None:
        self._journal = journal
        self.position = at if at is not None else journal.position if journal else 0
        self.names = NameIndex(journal, self.position)
        self._origins: pl.Expr = pl.lit(True)
        self._extra = CHANGES.to_frame()
        self._scope: pl.Series | None = None
        self._forget()

    def nodes(self, *labels: Label, uids: Uids | None = None, having: Collection[str] = ()) -> pl.DataFrame:
        """The `uid`, `label` and `properties` of each. With `having`, only those properties are reliable."""
        uids = self._scope if uids is None else uids
        where = None if uids is None else among(_UID, uids)
        facts = self._facts(labels or self.labels, where)
        if having:
            facts = facts.filter(pl.col("properties").str.contains_any([f'"{key}":' for key in having]))
        return node_elements(facts.filter(IS_NODE), self._live).select("uid", "label", "properties")

    def edges(
        self, *types: EdgeType, sources: Uids | None = None, targets: Uids | None = None
    ) -> pl.DataFrame:
        """Those that start at `sources` or end at `targets`, of any type if none is named.

        The columns are `type`, `source`, `target`, `source_label`, `target_label`, `properties`, and `key`,
        which holds the properties that tell parallel edges apart.
        """
        facts = self._facts(types, _at(sources, targets))
        return edge_elements(facts.filter(~IS_NODE), self._live).rename({"label": "type", "uid": "source"})

    def pairs(
        self, *types: EdgeType, sources: Uids | None = None, targets: Uids | None = None
    ) -> pl.DataFrame:
        """Like `edges` and quicker: just each `type`, `source` and `target`, once."""
        return self._existing(self._facts(types, _at(sources, targets))).rename(
            {"label": "type", "uid": "source"}
        )

    def keys(self, type: EdgeType) -> pl.DataFrame:
        """Each `key` that an edge of this type has, once."""
        return self._facts([type]).select(pl.col("key").unique())

    def described_by(self, objects: Uids, *types: EdgeType) -> pl.DataFrame:
        """The `type`, `object` and `subject` of describing edges: a term's assets, or a table's columns."""
        self.load(*types)
        found = self._existing(self._facts(types, among(OBJECT, objects)))
        return found.select(type=_LABEL, object=OBJECT, subject=SUBJECT)

    def assertions(
        self, *labels: Label | EdgeType, sources: Uids | None = None, targets: Uids | None = None
    ) -> list[Assertion]:
        """The strongest last. They include denials, and edges that wait for a node to exist."""
        facts = ranked(self._facts(labels, _at(sources, targets)))
        rows = facts.with_columns(key=pl.col("key") == ANNOTATION).iter_rows()
        return list(map(Assertion._make, rows))

    def asserted_nodes(self) -> dict[str, str]:
        """The label of each node that these origins assert themselves, and do not merely annotate."""
        return dict(self._facts((), IS_NODE & (pl.col("key") != ANNOTATION))["uid", "label"].iter_rows())

    def denials(self, *types: EdgeType) -> set[tuple[str, str]]:
        """The source and target of each edge that a steward took away from a source or a spec."""
        return set(self._facts(types).filter(pl.col("properties") == DENIED)["uid", "target"].iter_rows())

    def counts(self) -> dict[str, int]:
        """How many nodes have each label."""
        return dict(self._live["label"].value_counts().sort("label").iter_rows())

    @cached_property
    def labels(self) -> list[Label]:
        return self._live["label"].unique().to_list()

    def vocabulary(self) -> set[str]:
        """Every label and edge type in use."""
        journalled = self._journal.labels(self._origins, self.position) if self._journal else ()
        return {*journalled, *self._extra.filter(self._origins)["label"].unique()}

    def load(self, *labels: Label | EdgeType) -> None:
        """Reads these in one pass over the journal, which is quicker than one pass for each."""
        if not any(loaded.issuperset(labels) for loaded, _ in self._loaded):
            self._facts(labels)

    def about(self, uids: Uids) -> Self:
        """The small part of the graph that describes these nodes and their parts."""
        facts = self._facts(DESCRIBING)
        given = pl.Series(list(uids), dtype=pl.String)
        parts = facts.filter(_LABEL == "PART_OF", among(_TARGET, given))["uid"]
        scope = new = pl.concat([given, parts]).unique()
        found = [facts.clear()]
        while len(new):
            found.append(facts.filter(among(SUBJECT, new)))
            new = found[-1].select(uid=OBJECT.unique()).filter(~among(_UID, scope))["uid"]
            scope = pl.concat([scope, new])
        part = self._derived(_scope=scope, _live=self._live.filter(among(_UID, scope)))
        part._loaded = [(frozenset(DESCRIBING), pl.concat(found))]
        return part

    def dependants(self, changes: pl.DataFrame) -> list[str]:
        """The nodes whose description may differ after some rows of `Changes.table`."""

        def steps(edges: pl.DataFrame) -> pl.DataFrame:
            # A table is described by its columns too.
            columns = edges.filter(_LABEL == "PART_OF", _UID.str.starts_with("column:"))
            pairs = edges.select(subject=SUBJECT, object=OBJECT), columns.select(subject=_TARGET, object=_UID)
            return pl.concat(pairs)

        known = steps(self._facts(DESCRIBING))
        found = new = steps(changes)["subject"].unique()
        while len(new):
            reached = known.filter(among(pl.col("object"), new)).select(uid=pl.col("subject").unique())
            found = pl.concat([found, new := reached.filter(~among(_UID, found))["uid"]])
        return found.to_list()

    def said_by(self, origin: str) -> Self:
        """Only what the origins with this prefix say, such as `spec:`."""
        return self._derived(_origins=self._origins & _ORIGIN.str.starts_with(origin))

    def without(self, origin: str) -> Self:
        """Without what the origin says, though its nodes still exist. `spec:` stands for every spec."""
        is_it = _ORIGIN.str.starts_with(origin) if origin.endswith(":") else origin == _ORIGIN
        return self._derived(_origins=self._origins & ~is_it)

    def within(self, uids: Uids) -> Self:
        """Only these nodes, and the edges between them."""
        inside = among(_UID, uids)
        return self._derived(_origins=self._origins & inside, _live=self._live.filter(inside))

    def _add(self, facts: pl.DataFrame) -> None:
        """Lays facts that the journal does not hold beneath those that it does."""
        self._extra = facts.with_columns(origin=pl.lit("spec:"), position=pl.lit(0, pl.Int64))
        new = living(facts.filter(IS_NODE)).join(self._live, "uid", "anti")
        self._live = pl.concat([self._live, new])

    @cached_property
    def _live(self) -> pl.DataFrame:
        """The `uid` and `label` of every node."""
        if self._journal and not self.names.is_built:
            return self._journal.node_table(living, self.position)
        return self.names.nodes.select("uid", "label")

    def _facts(self, labels: Iterable[str], where: pl.Expr | None = None) -> pl.DataFrame:
        wanted = frozenset(labels)
        chosen = _LABEL.is_in(sorted(wanted)) if wanted else pl.lit(True)
        for loaded, facts in self._loaded if wanted else ():
            if wanted <= loaded:
                tests = [chosen] * (wanted != loaded) + ([] if where is None else [where])
                return facts.filter(*tests) if tests else facts
        chosen = chosen & self._origins if where is None else chosen & self._origins & where
        facts = self._journal.asserted(chosen, self.position) if self._journal else CHANGES.to_frame()
        facts = pl.concat([facts, self._extra.filter(chosen)]) if len(self._extra) else facts
        if wanted and where is None:
            self._loaded.append((wanted, facts))
        return facts

    def _existing(self, facts: pl.DataFrame) -> pl.DataFrame:
        """The edges that nobody denies, between nodes that exist."""
        if facts.is_empty():
            return facts.select("label", "uid", "target")
        ends, live = ["label", "uid", "target"], self._live["uid"]
        if len(facts) < len(live):
            live = live.filter(live.is_in(pl.concat([facts["uid"], facts["target"]]).implode()))
        denied = (pl.col("properties") == DENIED).any().alias("denied")
        pairs = facts.lazy().filter(among(_UID, live), among(_TARGET, live)).group_by(ends).agg(denied)
        return pairs.filter(~pl.col("denied")).select(ends).collect()

    def _derived(self, **changed: object) -> Self:
        other = copy(self)
        other._forget()
        vars(other).update(changed)
        return other

    def _forget(self) -> None:
        self._loaded: list[tuple[frozenset[str], pl.DataFrame]] = []
        vars(self).pop("labels", None)


def _at(sources: Uids | None, targets: Uids | None) -> pl.Expr | None:
    ends = [among(end, uids) for end, uids in ((_UID, sources), (_TARGET, targets)) if uids is not None]
    return pl.any_horizontal(ends) if ends else None

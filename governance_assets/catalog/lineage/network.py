"""The part of the graph that lineage walks, with the product's own spec runs laid over it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import polars as pl

from governance_assets.catalog.lineage.executions import Run, SpecRecord, moment
from governance_assets.graph.facts import ANNOTATION, IS_NODE, decode, encode
from governance_assets.graph.journal import Journal
from governance_assets.graph.name_index import NameIndex, Node
from governance_assets.graph.projection import current

_EDGES = ("DERIVED_FROM", "READS", "WRITES", "RAN", "PART_OF", "OWNED_BY", "ISSUED", "REFERS_TO")
_OWN_LABELS = {"file": "File", "spec": "Spec", "graph": "Graph"}
Edges = list[tuple[str, dict[str, Any]]]


class Network:
    """One position of the journal. Each kind of edge is read when it is first asked for."""

    MOVED_BY = pl.col("label").is_in([type for type in _EDGES if type != "OWNED_BY"]) | (
        IS_NODE & (pl.col("key") != ANNOTATION) & ~pl.col("label").is_in(["Tag", "Recommendation"])
    )
    """The changes that can alter a trace."""

    def __init__(self, journal: Journal, records: Iterable[SpecRecord] = ()) -> None:
        position = journal.position
        self.directory = NameIndex(journal, position)
        elements = current(journal, IS_NODE | pl.col("label").is_in(_EDGES), position)
        nodes = elements.filter(IS_NODE).select("uid", "label", "properties")
        self._nodes: dict[str, tuple[str, str]] = {
            uid: (label, text) for uid, label, text in nodes.iter_rows()
        }
        self._values: dict[str, dict[str, Any]] = {}
        self._indexes: dict[tuple[str, str], tuple[dict[str, tuple[int, int]], pl.DataFrame]] = {}
        self.own: list[Node] = []
        """What only spec runs know of."""
        own_edges = dict(edge for record in sorted(records, key=lambda r: r.at) for edge in self._add(record))
        edges = elements.filter(~IS_NODE).select("label", "uid", "target", "key", "properties")
        rows = [(*identity, text) for identity, text in own_edges.items()]
        self._edges = pl.concat([edges, pl.DataFrame(rows, edges.schema, orient="row")])

    def label(self, uid: str) -> str:
        return self._nodes.get(uid, ("", ""))[0]

    def labelled(self, label: str) -> list[str]:
        return sorted(uid for uid, (own, _) in self._nodes.items() if own == label)

    def values(self, uid: str) -> dict[str, Any]:
        if uid not in self._values:
            self._values[uid] = decode(self._nodes.get(uid, ("", "{}"))[1])
        return self._values[uid]

    def name(self, uid: str) -> str:
        return str(self.values(uid).get("qualified_name") or self.values(uid).get("name") or uid)

    def out(self, uid: str, type: str) -> Edges:
        return self._adjacent(uid, type, "uid", "target")

    def into(self, uid: str, type: str) -> Edges:
        return self._adjacent(uid, type, "target", "uid")

    def parts(self, uid: str, label: str) -> list[str]:
        return [part for part, _ in self.into(uid, "PART_OF") if self.label(part) == label]

    def whole(self, uid: str, *labels: str) -> str | None:
        return next((whole for whole, _ in self.out(uid, "PART_OF") if self.label(whole) in labels), None)

    def dataset(self, uid: str) -> str:
        """A column's table or file. Anything else is its own."""
        return (self.label(uid) == "Column" and self.whole(uid, "Table", "File")) or uid

    def owners(self, uid: str) -> list[str]:
        """Its own, or else those of the nearest thing that it is part of."""
        seen = set()
        while uid and uid not in seen:
            if owners := self.out(uid, "OWNED_BY"):
                return sorted({self.name(owner) for owner, _ in owners})
            seen.add(uid)
            uid = self.whole(uid, "Table", "File", "Schema", "Database", "Job") or ""
        return []

    def run(self, uid: str) -> Run:
        values, job, configuration = self.values(uid), self.whole(uid, "Job"), {}
        with suppress(TypeError, ValueError):
            configuration = dict(json.loads(values.get("configuration", "{}")))
        return Run(
            id=self.name(uid),
            job=job and self.name(job),
            state=values.get("state"),
            at=moment(values.get("at")),
            user=values.get("user"),
            configuration=configuration,
            metrics={key[7:]: value for key, value in values.items() if key.startswith("metric_")},
            code_version=values.get("code_version"),
            error=values.get("error"),
        )

    def _adjacent(self, uid: str, type: str, near: str, far: str) -> Edges:
        if (type, near) not in self._indexes:
            edges = self._edges.filter(pl.col("label") == type).sort(near, far, "key")
            places = edges.with_row_index().group_by(near).agg(pl.col("index").min(), pl.len())
            slices = {node: (first, count) for node, first, count in places.iter_rows()}
            self._indexes[type, near] = slices, edges.select(far, "key", "properties")
        slices, edges = self._indexes[type, near]
        rows = edges.slice(*slices[uid]).iter_rows() if uid in slices else ()
        return [(other, decode(text) | (decode(key) if key[:1] == "{" else {})) for other, key, text in rows]

    def _add(self, record: SpecRecord) -> Iterable[tuple[tuple[str, str, str, str], str]]:
        """Gives a spec's run the form of a reported one. Several specs and days can share a run's id."""
        spec, job = f"spec:{record.spec}", f"job:governance/{record.spec}"
        run = f"run:{record.run}/{record.spec}/{record.partition}"
        self._own("Job", job, name=f"governance run {record.spec}")
        self._own(
            "Run",
            run,
            name=record.run,
            state="COMPLETE",
            at=record.at,
            user=record.user,
            code_version=record.version,
            configuration={"version": record.version, "partition": record.partition},
            **{f"metric_{name}": value for name, value in record.metrics.items()},
        )
        for uid in (spec, *record.reads, *record.writes):
            kind, _, rest = uid.partition(":")
            self._own(_OWN_LABELS[kind], uid, name=rest if kind == "file" else uid)
        yield ("PART_OF", run, job, ""), "{}"
        # The spec's tables stand between its inputs and what it persists, so the run reads them too.
        for verb, uids in (("READS", record.reads), ("WRITES", record.writes)):
            yield from (((verb, run, uid, ""), "{}") for uid in (*uids, spec))
        yield from ((("READS", job, uid, ""), "{}") for uid in record.reads)
        pairs = [*((spec, source) for source in record.reads), *((target, spec) for target in record.writes)]
        yield from ((("DERIVED_FROM", *pair, encode({"via": job})), "{}") for pair in pairs)

    def _own(self, label: str, uid: str, **values: Any) -> None:
        if uid not in self._nodes:
            self._nodes[uid] = (label, encode(values))
            self.own.append(Node(uid, label, values["name"]))

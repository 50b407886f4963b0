"""The read model with the product's own spec runs added, which are kept outside the journal."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import polars as pl

from governance_assets.catalog.lineage.executions import Run, SpecRecord, as_datetime
from governance_assets.graph.facts import Facts, decode
from governance_assets.graph.model import Changes, Node, ReadModel
from governance_assets.graph.rules.ownership import owners_by_asset
from governance_assets.graph.schema import ACCESSES, Custom, EdgeType

_EDGES: tuple[EdgeType, ...] = (*ACCESSES, "DERIVED_FROM", "LINEAGE_GAP", "RAN", "PART_OF", "ISSUED")
_OWN_LABELS = {"file": "File", "spec": "Spec", "graph": "Graph"}


class LineageGraph(ReadModel):
    def __init__(self, model: ReadModel, records: Iterable[SpecRecord] = ()) -> None:
        super().__init__(model._journal, model.position)
        self.names, facts = model.names, Facts()
        for record in sorted(records, key=lambda record: record.at):
            _add_run(facts, record)
        own = {
            uid: Node(uid, Custom(label), decode(text)["name"])
            for label, uid, to, _, text in facts.rows()
            if not to
        }
        known = self.names.of(own)
        self.own = [node for uid, node in own.items() if uid not in known]
        """What only spec runs know of."""
        if len(facts):
            self._add(facts.frame())
        self.load(*self.labels, *_EDGES, "OWNED_BY")

    def follows(self, changes: Changes) -> bool:
        """Whether traces are still right after these changes."""
        comes_or_goes = pl.col("is_node") & ~pl.col("is_annotation")
        label = pl.col("label")
        moved = label.is_in(_EDGES) | (comes_or_goes & ~label.is_in(["Tag", "Recommendation"]))
        return not changes.table.select(moved.any()).collect().item()

    def warm(self) -> None:
        """Indexes now what the first trace would."""
        for label in ("Table", "Column", "File", "Query", "Job", "Run"):
            self.index_nodes(label)
        for type in _EDGES:
            self.out("", type)
            self.into("", type)
        self.label("")

    def owners(self, uid: str) -> list[str]:
        """Their names. A column with none has its table's."""
        owners = self._owners.get(uid) or self._owners.get(self.dataset(uid), [])
        return sorted(set(map(self.name, owners)))

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        return owners_by_asset(self)

    def run(self, uid: str) -> Run:
        values, job, configuration = self.properties(uid), self.container(uid, "Job"), {}
        with suppress(TypeError, ValueError):
            configuration = dict(json.loads(values.get("configuration", "{}")))
        return Run(
            id=self.name(uid),
            job=job and self.name(job),
            state=values.get("state"),
            at=as_datetime(values.get("at")),
            user=values.get("user"),
            configuration=configuration,
            metrics={key[7:]: value for key, value in values.items() if key.startswith("metric_")},
            code_version=values.get("code_version"),
            error=values.get("error"),
        )


def _add_run(facts: Facts, record: SpecRecord) -> None:
    """Gives a spec's run the form of a reported one. Several specs and days can share a run's id."""
    spec = f"spec:{record.spec}"
    job = facts.node("Job", f"job:governance/{record.spec}", name=f"governance run {record.spec}")
    run = facts.node(
        "Run",
        f"run:{record.run}/{record.spec}/{record.partition}",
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
        facts.node(_OWN_LABELS[kind], uid, name=rest if kind == "file" else uid)
    facts.edge(run, "PART_OF", job)
    # The spec's tables stand between its inputs and what it persists, so the run reads them too.
    for verb, uids in (("READS", record.reads), ("WRITES", record.writes)):
        for uid in (*uids, spec):
            facts.edge(run, verb, uid)
    for source in record.reads:
        facts.edge(job, "READS", source)
        facts.edge(spec, "DERIVED_FROM", source, {"via": job})
    for target in record.writes:
        facts.edge(target, "DERIVED_FROM", spec, {"via": job})

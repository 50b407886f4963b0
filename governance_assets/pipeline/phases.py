"""Retrieve, train and persist for one spec and one day. Dagster and `preview` both run these."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.exchange.write_back.targets import Export
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import FACTS
from governance_assets.graph.rules.sensitivity import sensitive_tags
from governance_assets.ingest.resolution.resolve import current_catalogue, finish_pending_load
from governance_assets.ingest.store.purging import purge_sensitive
from governance_assets.pipeline.absent_names import absent_in_run
from governance_assets.pipeline.data_versions import content_hash
from governance_assets.pipeline.models.clustering import Clustering
from governance_assets.pipeline.partitions import time_parameters, today
from governance_assets.pipeline.persist.delivery import deliver, news
from governance_assets.pipeline.persist.exports import export, planned
from governance_assets.pipeline.persist.external import ExternalNodes
from governance_assets.pipeline.persist.recommendations import best, facts_of, unsettled
from governance_assets.pipeline.persist.results import Results
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.retrieve.config import RECOMMENDED
from governance_assets.pipeline.retrieve.gather import gather, read_cypher
from governance_assets.pipeline.run_checks import blocking_failures, refuse_loss
from governance_assets.pipeline.run_records import read_by, record_of
from governance_assets.pipeline.stages.registry import errors_at
from governance_assets.pipeline.stages.stage import StageContext
from governance_assets.pipeline.staleness import inputs_of
from governance_assets.pipeline.tables import PhaseOutput, Tables
from governance_assets.pipeline.train import train
from governance_assets.pipeline.watermarks import ReadPoint, advance, overtaken, partition_in_graph


@dataclass(frozen=True)
class PersistPlan:
    """What persisting would do."""

    facts: pl.DataFrame
    changes: pl.DataFrame
    unmatched: dict[str, int]
    files: dict[Path, Any]
    current: str | None
    """The partition whose results are in the graph."""
    withheld: str | None = None
    """Why these results would not enter the graph."""
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """What the partition keeps besides the tables of the earlier phases."""


class SpecRun:
    def __init__(
        self,
        project: Project,
        name: str,
        day: date,
        graph: ContextGraph,
        tables: Tables,
        trace: Callable[[str, pl.DataFrame], None] = lambda step, table: None,
    ) -> None:
        self.file, self.spec, self.day = project.specs[name], project.specs[name].spec, day
        self._project, self._graph, self._tables, self._trace = project, graph, tables, trace
        self._origin = f"spec:{name}"

    @cached_property
    def context(self) -> StageContext:
        parameters = self.spec.retrieve.parameters | time_parameters(self.day, self.spec.window)
        parameters["sensitive_tags"] = sensitive_tags(self._graph.model())
        return StageContext(
            self.file.folder,
            parameters,
            lambda query, **more: read_cypher(self._graph, query, parameters | more),
            cache(lambda: current_catalogue(self._graph)),
            self.spec.train.seed,
            trace=self._trace,
            model=self._graph.model,
            origin=self._origin,
            home=self._graph.home,
        )

    def retrieve(self) -> PhaseOutput:
        with self.file.reporting():
            read_at, inputs, tables = self._gather()
            if inputs["graph"] != self._graph.input_version():
                # An ingest began meanwhile, and may have been visible part-way. This time it must wait.
                with self._graph.writing():
                    read_at, inputs, tables = self._gather()
        rows, reads = len(tables["retrieved"]), read_by(self.file)
        absent = [
            {"name": self.file.document.redact(one.name), "kind": one.kind, "problem": str(one.problem)}
            for one in absent_in_run(self._project, self.file.name, self._graph)
        ]
        note = self._note(content_hash(tables), read_at, inputs=inputs, rows=rows, reads=reads, absent=absent)
        return PhaseOutput(tables, note)

    def train(self, retrieved: PhaseOutput) -> PhaseOutput:
        with self.file.reporting():
            context = replace(self.context, tables=retrieved.tables)
            trained = train(self.spec.train, retrieved.tables["retrieved"], context)
        fit = asdict(replace(trained.fit, saved={})) if trained.fit else None
        read_at = ReadPoint.of(retrieved.note)
        note = self._note(content_hash(trained.tables), read_at, made_from=retrieved.note["data"], fit=fit)
        return PhaseOutput(
            trained.tables, note, trained.fit.saved if trained.fit and trained.fit.fitted else None
        )

    def plan(self, retrieved: PhaseOutput, trained: PhaseOutput) -> PersistPlan:
        tables, graph, fit = {**retrieved.tables, **trained.tables}, self._graph, trained.note["fit"]
        old, current = graph.facts(self._origin), partition_in_graph(graph, self.file.name)
        if fit and not fit["fitted"]:
            return PersistPlan(
                old.clear(), old.clear(), {}, {}, current, f"{fit['outcome']} Nothing was replaced."
            )
        model = graph.model()
        clustered = any(isinstance(one, Clustering) for one in self.spec.train.models)
        existing = model.without(self._origin).asserted_nodes()
        capped = self.spec.persist.graph.capped
        results = Results(
            self.file.name,
            tables,
            existing,
            old,
            self.context.catalogue,
            clustered,
            capped,
            ExternalNodes(graph),
        )
        with self.file.reporting():
            kept, besides = {}, FACTS.to_frame()
            if recommending := self.spec.persist.recommendations:
                names = model.names.of()
                with errors_at(key := "persist.recommendations"):
                    kept[RECOMMENDED], missed = best(recommending, tables["result"], names)
                results.unmatched |= {key: missed} if missed else {}
                besides = facts_of(kept[RECOMMENDED])
            facts, files = results.build(self.spec.persist.graph, besides), {}
            if wanted := self.spec.persist.files:
                root = self.file.folder / Path(wanted.path).expanduser() if wanted.path else None
                folder = (root or graph.home.path / "exports") / self.file.name / str(self.day)
                with errors_at("persist.files"):
                    files = planned(wanted, folder, tables | kept, trained.model)
        is_older = current and current > str(self.day)
        withheld = f"The graph keeps {current}, which is newer." if is_older else None
        changes = old.clear() if withheld else differences(old, facts)
        return PersistPlan(facts, changes, results.unmatched, files, current, withheld, kept)

    def sizes(self, plan: PersistPlan, trained: PhaseOutput) -> dict[str, dict[str, int]]:
        """Of this result, and of the one that it replaces. A day older than the newest replaces none."""
        if self.spec.persist.graph.model_fields_set or self.spec.persist.recommendations:
            old = plan.facts.clear() if plan.withheld else self._graph.facts(self._origin)
            now, previous = (dict(facts.group_by("label").len().iter_rows()) for facts in (plan.facts, old))
        else:
            notes = {} if plan.withheld else self._tables.notes(self.file.name, "persist")
            days = [day for day, note in notes.items() if not note.get("withheld")]
            now = {"rows": len(trained.tables.get("result", ()))}
            previous = notes[max(days)].get("sizes", {}) if days and max(days) <= self.day else {}
            previous = previous if "rows" in previous else {}
        return {"sizes": now, "previous_sizes": previous}

    def deliver(self, plan: PersistPlan, trained: PhaseOutput, *, dry_run: bool = False) -> list[str]:
        """Only today's results leave the home, and only if they were kept."""
        persist, redact = self.spec.persist, self.file.document.redact
        if plan.withheld or self.day != today() or not (persist.notify or persist.write_back.targets):
            return []
        export = Export(self._graph.home, self._graph.model(), self.file.folder, dry_run)
        with self.file.reporting():
            with errors_at("persist.notify.kinds"):
                found = news(persist, export.model, trained.tables["result"], plan.tables.get(RECOMMENDED))
            lines = {id: redact(line) for id, line in found.items()}
            return list(map(redact, deliver(self.file.name, persist, export, lines)))

    def persist(self, trained: PhaseOutput, run_id: str, *, is_backfill: bool = False) -> PhaseOutput:
        """Never replaces results that come from a later reading of the graph."""
        name, recomputed = self.file.name, None
        with self._graph.writing():
            retrieved = self._tables.load(name, self.day, "retrieve")
            upstream = self._project.upstream[name]
            late = overtaken(self._graph, name, upstream, ReadPoint.of(trained.note), self.day)
            is_past = (partition_in_graph(self._graph, name) or "") > str(self.day)
            if late and late.recompute and not is_past:
                # Writers wait meanwhile, so this cannot be overtaken again.
                self._tables.save(name, self.day, "retrieve", retrieved := self.retrieve())
                self._tables.save(name, self.day, "train", trained := self.train(retrieved))
                recomputed = f"{late.reason} It was retrieved and trained again."
            if late and not late.recompute:
                nothing = FACTS.to_frame()
                plan = PersistPlan(nothing, nothing, {}, {}, None, late.reason)
                if trained.note["made_from"] == retrieved.note["data"]:
                    plan = replace(plan, tables=self.plan(retrieved, trained).tables)
                sizes = self.sizes(plan, trained)
            else:
                self._refuse_unfit(retrieved, trained)
                plan = self.plan(retrieved, trained)
                refuse_loss(name, self.spec, sizes := self.sizes(plan, trained))
                if self._tables.has_later(name, self.day, "persist", trained.note):
                    plan = replace(plan, files={})
                self._write(plan, ReadPoint.of(trained.note), run_id)
        kept = plan.facts.clear() if plan.withheld else plan.facts
        counts = plan.facts.group_by("label").len().sort("label")
        recommending, waiting = self.spec.persist.recommendations, {}
        if recommending and recommending.expect_none and RECOMMENDED in plan.tables:
            waiting = unsettled(plan.tables[RECOMMENDED], trained.tables["result"], self._graph.model())
        note = self._note(
            trained.note["data"] + self.file.version,
            ReadPoint.of(trained.note),
            made_from=trained.note["data"],
            written=len(plan.changes),
            counts=dict(counts.iter_rows()),
            unmatched=plan.unmatched,
            withheld=plan.withheld,
            recomputed=recomputed,
            files=[self.file.document.redact(str(path)) for path in plan.files],
            run=run_id,
            delivered=[] if is_backfill else self.deliver(plan, trained),
            record=record_of(self.file, retrieved.note.get("reads", []), kept, plan.files),
            **sizes,
            **waiting,
        )
        return PhaseOutput(plan.tables, note)

    def _refuse_unfit(self, retrieved: PhaseOutput, trained: PhaseOutput) -> None:
        """Dagster's checks guard a whole run. These guard a persist that is launched by itself."""
        if failures := blocking_failures(self.spec, retrieved, trained):
            raise GovernanceError(f"`{self.file.name}` is not persisted. {failures[0]}")
        if trained.note["made_from"] != retrieved.note["data"] or not self.file.has_version(
            trained.note["version"]
        ):
            raise GovernanceError(
                f"`{self.file.name}/train` is out of date for {self.day}. Materialise it first."
            )

    def _write(self, plan: PersistPlan, read_at: ReadPoint, run_id: str) -> None:
        with self.file.reporting(), errors_at("persist.files"):
            for path, content in plan.files.items():
                export(path, content)
        if plan.withheld:
            return
        # A newer day is recorded even if nothing differs, or an older day could replace it later.
        advances = plan.current != str(self.day) and bool(
            plan.current or self.spec.persist.graph.model_fields_set or self.spec.persist.recommendations
        )
        if len(plan.changes) or advances:
            details = {"version": self.file.version, "partition": str(self.day), "run": run_id}
            provenance = Provenance(f"results of {self.file.name} for {self.day}", details=details)
            with self.file.reporting():
                self._graph.record(self._origin, plan.changes, provenance)
            purge_sensitive(self._graph)
        advance(self._graph, self.file.name, read_at, self.day, run_id, self.file.version)

    def _gather(self) -> tuple[ReadPoint, dict[str, Any], dict[str, pl.DataFrame]]:
        read_at = ReadPoint.now(self._graph)
        # It holds the sensitive tags and the catalogue, which must be no older than `read_at`.
        vars(self).pop("_context", None)
        inputs = inputs_of(self._project, self.file.name, self._graph, self._tables)
        finish_pending_load(self._graph)
        return read_at, inputs, gather(self.spec.retrieve, self._graph, self.other_table, self.context)

    def _note(self, data: str, read_at: ReadPoint, **more: object) -> dict[str, Any]:
        return {"version": self.file.version, "data": data, "read_at": list(read_at), **more}

    def other_table(self, spec: str, table: str) -> pl.DataFrame:
        known: list[str] = []
        for phase in ("train", "retrieve"):
            tables = self._tables.load(spec, self.day, phase).tables
            if table in tables:
                return tables[table]
            known += tables
        raise GovernanceError(
            f"`{spec}` has no table `{table}`.{did_you_mean(table, known)} It has: {', '.join(known)}."
        )

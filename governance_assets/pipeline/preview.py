"""A run that shows every step and writes nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from threading import Lock
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.pipeline.hocon.problems import short_path
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.run_checks import phase_checks
from governance_assets.pipeline.tables import PhaseOutput, Tables


@dataclass(frozen=True)
class Preview:
    fit: dict[str, Any] | None
    counts: pl.DataFrame
    """For each `label`: its `facts` in all, those `asserted` anew, and those `retracted`."""
    remarks: list[str]

    def summary(self) -> dict[str, Any]:
        return {"fit": self.fit, "would_write": self.counts.to_dicts(), "remarks": self.remarks}


def pipeline_named(project: Project, spec: str) -> str:
    """The name of the spec, if it is of the kind that has a preview."""
    name = project.usable(spec)
    if name in project.sources:
        raise GovernanceError(f"`{name}` is a source. `governance ingest PATH --dry-run` previews its input.")
    if name in project.quality:
        raise GovernanceError(f"`{name}` is a quality spec. `governance quality {spec}` runs it.")
    return name


class _WithUpstream(Tables):
    """Works out the tables of a spec that has not run for the day, and does not keep them."""

    def __init__(self, project: Project, graph: ContextGraph) -> None:
        super().__init__(graph.home)
        self._project, self._graph = project, graph
        self._made: dict[str, dict[str, PhaseOutput]] = {}
        # A spec's queries are read in several threads.
        self._making = {name: Lock() for name in project.specs}

    def load(self, spec: str, day: date, name: str) -> PhaseOutput:
        if spec not in self._making or self.has(spec, day, "train"):
            return super().load(spec, day, name)
        with self._making[spec]:
            if spec not in self._made:
                run = SpecRun(self._project, spec, day, self._graph, self)
                self._made[spec] = {"retrieve": (retrieved := run.retrieve()), "train": run.train(retrieved)}
        return self._made[spec][name]


def preview(
    project: Project, name: str, day: date, graph: ContextGraph, show: Callable[[str, pl.DataFrame], None]
) -> Preview:
    """`show` gets each step's table as it is made, so that a later failure hides none of them."""
    run = SpecRun(project, name, day, graph, _WithUpstream(project, graph), show)
    retrieved = run.retrieve()
    trained = run.train(retrieved)
    if "candidates" in trained.tables:
        show(
            "candidates, best first",
            trained.tables["candidates"].sort("chosen", "score", descending=True, nulls_last=True),
        )
    plan = run.plan(retrieved, trained)
    gone = pl.col("properties").is_null()
    counts = pl.concat(
        [plan.facts.select("label", facts=1), plan.changes.select("label", asserted=~gone, retracted=gone)],
        how="diagonal",
    )
    notes = {"retrieve": retrieved.note, "train": trained.note, "persist": run.sizes(plan, trained)}
    remarks = [
        *(
            f"A check would {'block it' if check.blocking else 'warn'}. {check.message}"
            for phase, note in notes.items()
            for check in phase_checks(run.spec, phase, note)
            if not check.passed
        ),
        *filter(None, [plan.withheld]),
        *(f"{key}: {rows:,} rows name a node that does not exist." for key, rows in plan.unmatched.items()),
    ]
    remarks += run.deliver(plan, trained, dry_run=True)
    if files := list(plan.files):
        names = ", ".join(file.name for file in files)
        remarks.append(run.file.document.redact(f"Files in {short_path(files[0].parent)}: {names}"))
    return Preview(trained.note["fit"], counts.group_by("label").sum().sort("label"), remarks)

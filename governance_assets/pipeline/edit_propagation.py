"""Runs the tag propagation spec right after a steward's edit, without Dagster."""

from dataclasses import dataclass
from pathlib import Path

from governance_assets.catalog.stewardship.undo import edit_id
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import ChangeLog, ChangeSet, Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.schema import STEWARDS
from governance_assets.ingest.store.purging import purge_sensitive
from governance_assets.pipeline.hocon.document import read_hocon
from governance_assets.pipeline.hocon.problems import short_path
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.project import SUFFIXES, Project, shipped_specs, specs_folder
from governance_assets.pipeline.run_checks import blocking_failures
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import spec_file
from governance_assets.pipeline.tables import Tables

SPEC = "tag_propagation"


@dataclass(frozen=True)
class Propagated:
    changed: int = 0
    """How many other assets gained or lost something."""
    problem: str | None = None


def propagate_now(graph: ContextGraph, edit: ChangeSet, folder: Path | None = None) -> Propagated:
    """Writes what the spec's next run would. It never raises for the spec's sake: the edit stands."""
    try:
        return Propagated(_run(graph, edit, propagation_project(folder or specs_folder())))
    except GovernanceError as error:
        return Propagated(
            problem=f"The edit is kept, but it was not propagated. {error}\nThen: governance run {SPEC}"
        )


def last_edit_if_newest(journal: ChangeLog) -> ChangeSet | None:
    """An edit that nothing follows may have been interrupted before it was propagated."""
    last = journal.latest().get(STEWARDS)
    return last if last and last.position == journal.position else None


def propagation_project(folder: Path) -> Project:
    """The other specs are not even read, which saves time and keeps their mistakes out of the way."""
    for path in (folder / f"{SPEC}{suffix}" for suffix in SUFFIXES):
        if path.is_file():
            return Project(folder, {SPEC: spec_file(SPEC, read_hocon(path), Spec)}, upstream={SPEC: ()})
    raise GovernanceError(
        f"There is no {SPEC}.conf in {short_path(folder)}. Copy it from {short_path(shipped_specs())}."
    )


def _run(graph: ContextGraph, edit: ChangeSet, project: Project) -> int:
    run = SpecRun(project, SPEC, today(), graph, Tables(graph.home))
    with graph.writing():
        graph.progress("Following the lineage", 0, 0)
        retrieved = run.retrieve()
        trained = run.train(retrieved)
        if failures := blocking_failures(run.spec, retrieved, trained):
            raise GovernanceError(f"A check of `{SPEC}` failed. {failures[0]}")
        graph.progress(f"Comparing what is inherited ({len(trained.tables['result']):,} rows)", 0, 0)
        plan = run.plan(retrieved, trained)
        if plan.withheld:
            raise GovernanceError(plan.withheld)
        if len(plan.changes):
            details = {"version": run.file.version, "partition": str(run.day), "run": edit_id(edit)}
            provenance = Provenance(f"follows from {edit_id(edit)}: {edit.reason}", edit.actor, details)
            graph.record(f"spec:{SPEC}", plan.changes, provenance)
            purge_sensitive(graph)
    return plan.changes.filter(plan.changes["label"] != "Tag")["uid"].n_unique()

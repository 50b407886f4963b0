"""Runs the tag propagation spec right after a steward's edit, without Dagster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from governance_assets.catalog.stewardship.undo import edit_id
from governance_assets.errors import GovernanceError
from governance_assets.graph.bolt import GraphUnavailable
from governance_assets.graph.change_set import ChangeSet, Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.schema import STEWARDS
from governance_assets.ingest.store.purging import purge_sensitive
from governance_assets.pipeline.hocon.document import read_hocon
from governance_assets.pipeline.hocon.problems import short_path
from governance_assets.pipeline.near_propagation import changes_near_edits
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.project import SUFFIXES, Project, shipped_specs, specs_folder
from governance_assets.pipeline.run_checks import blocking_failures
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import spec_file
from governance_assets.pipeline.tables import Tables
from governance_assets.pipeline.watermarks import PROPAGATION, ReadPoint, advance, watermark_of

SPEC = PROPAGATION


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


def propagate_owed(graph: ContextGraph) -> Propagated:
    """Propagates the edit that was just made, and any whose command was interrupted."""
    edit = _unpropagated(graph)
    return propagate_now(graph, edit) if edit else Propagated()


@contextmanager
def propagating_if_refused(graph: ContextGraph) -> Iterator[None]:
    """Repeating an interrupted `untag` or `undo` is refused, and must finish it all the same."""
    try:
        yield
    except GraphUnavailable:
        raise
    except GovernanceError:
        propagate_owed(graph)
        raise


def _unpropagated(graph: ContextGraph) -> ChangeSet | None:
    """The newest edit that the spec's results have not seen. A dismissal changes nothing that flows."""
    last, mark = graph.journal.latest().get(STEWARDS), watermark_of(graph, SPEC)
    unseen = range(last.position if last else 0, mark.read_at.position if mark else 0, -1)
    changes = map(graph.journal.change_set, unseen)
    return next(
        (one for one in changes if one.origin == STEWARDS and "dismissed" not in one.provenance), None
    )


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
        read_at = ReadPoint.now(graph)
        if (changes := changes_near_edits(run, graph)) is None:
            changes, read_at = _of_whole_run(run, graph)
        if len(changes):
            details = {"version": run.file.version, "partition": str(run.day), "run": edit_id(edit)}
            provenance = Provenance(f"follows from {edit_id(edit)}: {edit.reason}", edit.actor, details)
            graph.record(f"spec:{SPEC}", changes, provenance)
            purge_sensitive(graph)
        advance(graph, SPEC, read_at, run.day, edit_id(edit), run.file.version)
    return changes.filter(changes["label"] != "Tag")["uid"].n_unique()


def _of_whole_run(run: SpecRun, graph: ContextGraph) -> tuple[pl.DataFrame, ReadPoint]:
    retrieved = run.retrieve()
    trained = run.train(retrieved)
    if failures := blocking_failures(run.spec, retrieved, trained):
        raise GovernanceError(f"A check of `{SPEC}` failed. {failures[0]}")
    graph.progress(f"Comparing what is inherited ({len(trained.tables['result']):,} rows)", 0, 0)
    plan = run.plan(retrieved, trained)
    if plan.withheld:
        raise GovernanceError(plan.withheld)
    return plan.changes, ReadPoint.of(retrieved.note)

"""A spec with a `quality` block: running it, checking it, and telling whether it is stale."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from governance_assets.config import ConfigModel, Keys
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance, login_name
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import digest
from governance_assets.home import Home, replacing
from governance_assets.ingest.files.paths import expand
from governance_assets.ingest.files.stamps import stamp
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.spec import Schedule
from governance_assets.pipeline.spec_file import SpecFile
from governance_assets.quality.config import Quality
from governance_assets.quality.lake import Lake
from governance_assets.quality.operations import assess_dataset
from governance_assets.quality.report import Report
from governance_assets.quality.requirements.relations import Reference
from governance_assets.quality.source import Source


class QualitySpec(ConfigModel):
    """A file with a `quality` block. It is the asset `<stem>/quality`, with a check for each requirement.

    Its stem names its measurements, and what it writes to the lake.
    """

    description: str | None = None
    """What the dataset is needed for. Dagster shows it."""
    schedule: Schedule | None = None
    """When to run."""
    quality: Quality
    """What to assess."""


def run_quality(
    file: SpecFile[QualitySpec], graph: ContextGraph, run: str = "", actor: str | None = None
) -> Report:
    day, inputs = today(), _inputs(file, graph.home)
    details = {"version": file.version, "partition": str(day), "run": run}
    provenance = Provenance(
        f"ran {file.name}", actor or login_name(), {k: v for k, v in details.items() if v}
    )
    with file.reporting():
        report = assess_dataset(graph, file.spec.quality, file.name, file.folder, day, provenance)
    report.notes = list(map(file.document.redact, report.notes))
    # An unchanged rerun journals nothing, so the journal cannot tell when the spec last ran.
    note = _note(graph.home, file.name)
    note.parent.mkdir(parents=True, exist_ok=True)
    with replacing(note) as draft:
        draft.write_text(json.dumps({"day": str(day), "version": file.version, "inputs": inputs}))
    return report


def last_run(file: SpecFile[QualitySpec], home: Home) -> tuple[date | None, tuple[str, ...]]:
    """Its day, and why it is stale."""
    try:
        note = json.loads(_note(home, file.name).read_text())
    except (OSError, ValueError):
        return None, ("never run",)
    reasons = {
        "the spec was edited": not file.has_version(note["version"]),
        "its files changed": note["inputs"] != _inputs(file, home),
    }
    return date.fromisoformat(note["day"]), tuple(reason for reason, holds in reasons.items() if holds)


def forget_runs(home: Home, name: str) -> None:
    _note(home, name).unlink(missing_ok=True)


def absent_data(file: SpecFile[QualitySpec]) -> Iterator[Problem]:
    for keys, location in _locations(file):
        try:
            expand(location)
        except GovernanceError as error:
            yield file.document.problem(keys, str(error))


def _note(home: Home, name: str) -> Path:
    return Lake(home).path / "runs" / f"{name}.json"


def datasets_of(file: SpecFile[QualitySpec]) -> dict[Keys, Source]:
    """Its own dataset, and those that its requirements refer to."""
    quality = file.spec.quality
    sources: dict[Keys, Source] = {("quality",): quality.dataset}
    steps = {("quality", "promote", place): step for place, step in enumerate(quality.promote)}
    for keys, context in (*steps.items(), (("quality",), quality)):
        for place, one in enumerate(context.requirements):
            if isinstance(one, Reference) and one.dataset:
                sources[(*keys, "requirements", place)] = one.dataset
    return sources


def _locations(file: SpecFile[QualitySpec]) -> Iterator[tuple[Keys, str]]:
    """The files and folders that it reads."""
    for place_of, source in datasets_of(file).items():
        if source.path and "://" not in source.path:
            yield (*place_of, "dataset", "path"), source.location(file.folder)


def _inputs(file: SpecFile[QualitySpec], home: Home) -> str:
    stamps, quality = [], file.spec.quality
    for _, location in _locations(file):
        with suppress(GovernanceError):
            stamps += [stamp(path) for path in expand(location)]
    if quality.dataset.stored:
        with suppress(GovernanceError):
            stamps.append(Lake(home).find(f"{quality.zone}/{quality.dataset.stored}").last_version.name)
    return digest(*stamps)

"""Tells whether a spec's newest results are stale, and why."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import digest
from governance_assets.ingest.files.stamps import stamp
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.retrieve.config import files_of
from governance_assets.pipeline.tables import Tables


@dataclass(frozen=True)
class Freshness:
    day: date | None
    """The newest partition that has run."""
    reasons: tuple[str, ...]
    """Why it is stale. Empty if it is not."""


def inputs_of(project: Project, name: str, graph: ContextGraph, tables: Tables) -> dict[str, Any]:
    """Versions of all that a spec reads. It needs no graph server."""
    file, stamps = project.specs[name], []
    for query in file.spec.retrieve.queries.values():
        with suppress(GovernanceError):
            stamps += [stamp(path) for path in (files_of(query.file, file.folder) if query.file else ())]
    notes = {other: tables.latest_notes(other) for other in project.upstream[name]}
    return {
        "graph": graph.input_version(),
        "files": digest(*stamps),
        "specs": {
            other: latest and latest[1].get("persist", {}).get("data") for other, latest in notes.items()
        },
    }


def freshness(project: Project, graph: ContextGraph, tables: Tables) -> dict[str, Freshness]:
    found: dict[str, Freshness] = {}
    for name, file in project.specs.items():
        if not (latest := tables.latest_notes(name)):
            found[name] = Freshness(None, ("never run",))
            continue
        day, notes = latest
        retrieved, trained, persisted = (notes.get(phase, {}) for phase in ("retrieve", "train", "persist"))
        then, now = retrieved["inputs"], inputs_of(project, name, graph, tables)
        finished = (
            trained.get("made_from") == retrieved["data"] and persisted.get("made_from") == trained["data"]
        )
        reasons = {
            "the spec was edited": not all(file.has_version(note["version"]) for note in notes.values()),
            "new input": then["graph"] != now["graph"],
            "its files changed": then["files"] != now["files"],
            "its last run did not persist": not finished,
        }
        for other, version in now["specs"].items():
            reasons[f"{other} has new results"] = then["specs"].get(other) != version
            reasons[f"{other} is stale"] = bool(found[other].reasons)
        found[name] = Freshness(day, tuple(reason for reason, holds in reasons.items() if holds))
    return found

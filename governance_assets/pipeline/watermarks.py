"""How recent a reading of the graph each spec's persisted results come from.

The journal cannot tell, since a run that confirms the results writes nothing to it. A watermark is saved
after the results, so a crash leaves it too low, and the work is at worst done again.
"""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple, Self

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.schema import STEWARDS
from governance_assets.home import replacing

PROPAGATION = "tag_propagation"
"""The spec that every edit runs."""


class ReadPoint(NamedTuple):
    """When a retrieve began. The time orders two that saw the same graph, and perhaps different files."""

    position: int
    time: float

    @classmethod
    def now(cls, graph: ContextGraph) -> Self:
        return cls(graph.journal.position, time.time())

    @classmethod
    def of(cls, note: Mapping[str, Any]) -> Self:
        """A partition from a home of format 1 has none, and counts as older than everything."""
        return cls(*note.get("read_at", (0, 0.0)))


@dataclass(frozen=True)
class Watermark:
    read_at: ReadPoint
    day: str
    run: str
    """The id of a run or of an edit."""
    change_set: str | None
    """The id of the spec's last change set at that time."""
    version: str | None = None
    """Of the spec."""


@dataclass(frozen=True)
class Overtaken:
    """Results that must not be persisted as they are."""

    reason: str
    recompute: bool
    """Whether the graph would lack something if they were merely dropped."""


def partition_in_graph(graph: ContextGraph, spec: str) -> str | None:
    last = graph.journal.latest().get(f"spec:{spec}")
    return last.provenance.get("partition") if last else None


def watermark_of(graph: ContextGraph, spec: str) -> Watermark | None:
    try:
        saved = json.loads(_path(graph, spec).read_bytes())
        mark = Watermark(**saved | {"read_at": ReadPoint(*saved["read_at"])})
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    # After a journal has lost its end, or a clock was set back, it would hold up every run.
    if mark.read_at.position > graph.journal.position:
        return None
    if mark.read_at.time > time.time():
        return replace(mark, read_at=ReadPoint(mark.read_at.position, 0.0))
    return mark


def advance(graph: ContextGraph, spec: str, read_at: ReadPoint, day: date, run: str, version: str) -> None:
    """Call it while `writing`, once the results are in the journal."""
    last = graph.journal.latest().get(f"spec:{spec}")
    mark = Watermark(read_at, str(day), run, last.id if last else None, version)
    with replacing(_path(graph, spec)) as draft:
        draft.write_text(json.dumps(asdict(mark)), encoding="utf-8")


def overtaken(
    graph: ContextGraph, spec: str, upstream: Sequence[str], read_at: ReadPoint, day: date
) -> Overtaken | None:
    """Call it while `writing`. A change that has not touched the spec's results overtakes nothing."""
    latest, mark = graph.journal.latest(), watermark_of(graph, spec)
    newer = {origin: last for origin, last in latest.items() if last.position > read_at.position}
    own = newer.get(f"spec:{spec}")
    if own and not own.provenance:
        return Overtaken(f"`{spec}` was forgotten after this run read the graph.", recompute=False)
    if own and (not mark or mark.change_set != own.id):
        return Overtaken("Its results changed after this run read the graph.", recompute=True)
    if mark and mark.read_at > read_at:
        by = mark.run if mark.run.startswith("edit-") else f"run {mark.run}"
        if mark.day == str(day):
            return Overtaken(f"The graph keeps the results of {by}, which read it later.", recompute=False)
        read = {f"spec:{other}" for other in upstream}
        saw_more = any(origin in read or not origin.startswith("spec:") for origin in newer)
        if saw_more and f"spec:{spec}" in latest:
            return Overtaken(f"The results for {mark.day}, of {by}, saw newer input.", recompute=True)
    if spec == PROPAGATION and STEWARDS in newer:
        return Overtaken("A steward made an edit after this run read the graph.", recompute=True)
    return None


def _path(graph: ContextGraph, spec: str) -> Path:
    return graph.home.folder("watermarks") / f"{spec}.json"

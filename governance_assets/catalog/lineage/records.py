"""The files and the runs behind a dataset, with what identifies them and what was measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from governance_assets.catalog.lineage.executions import DAWN, Run, Span, as_datetime
from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.links import Links
from governance_assets.catalog.lineage.trace import family, trace
from governance_assets.graph.schema import EdgeType

_SHOWN_APART = ("name", "kind", "checksum", "size", "created_at")


@dataclass(frozen=True)
class File:
    name: str
    checksum: str | None
    size: int | None
    created_at: datetime | None
    run: str | None
    """The last that wrote it, or else the last that read it."""
    metrics: dict[str, Any]
    """That run's, where they are of this file alone."""
    owners: list[str]
    properties: dict[str, Any]


@dataclass(frozen=True)
class Report:
    run: Run
    read: dict[str, dict[str, Any]]
    wrote: dict[str, dict[str, Any]]
    """The metrics on each dataset, by its name."""


def files(graph: LineageGraph, uids: Sequence[str], span: Span) -> list[File]:
    """Those that are named, and those from which the other assets derive. The oldest comes first."""
    named = [uid for uid in uids if graph.label(uid) == "File"]
    others = [graph.dataset(uid) for uid in uids if graph.label(uid) != "File"]
    sources = [hop.source_uid for hop in trace(graph, others, upstream=True, span=span).hops]
    inside = [part for uid in uids for part in graph.parts(uid, "File")]
    dated = [
        uid
        for uid in (*named, *inside)
        if _within(span, as_datetime(graph.properties(uid).get("created_at")))
    ]
    found = [_file(graph, uid) for uid in {*dated, *sources, *others} if graph.label(uid) == "File"]
    return sorted(found, key=lambda file: (file.created_at or DAWN, file.name))


def runs(graph: LineageGraph, uids: Sequence[str], span: Span) -> list[Report]:
    """Those that wrote the datasets, with the failures of the same jobs. The oldest comes first."""
    found: set[str] = set()
    for uid in map(graph.dataset, uids):
        if graph.label(uid) in ("Run", "Job"):
            found |= {run for one in family(graph, uid) for run in (one, *graph.parts(one, "Run"))}
            continue
        # A file that a provider delivered has no writer, so the runs that loaded it speak for it.
        delivered = graph.label(uid) == "File" and not graph.into(uid, "WRITES")
        found |= (movers := {mover for mover, _ in graph.into(uid, "READS" if delivered else "WRITES")})
        found |= {run for query in (uid, *movers) for run, _ in graph.into(query, "RAN")}
        if graph.label(uid) == "Table":
            attempts = (run for job in movers for run in graph.parts(job, "Run"))
            found |= {run for run in attempts if graph.properties(run).get("state") in ("FAIL", "ABORT")}
    links = Links(graph)
    reports = [
        Report(graph.run(run), _accesses(graph, run, "READS"), _accesses(graph, run, "WRITES"))
        for run in found
        if graph.label(run) == "Run" and (not (one := links.of_run(run)) or one.span.meets(span))
    ]
    return sorted(reports, key=lambda report: (report.run.at or DAWN, report.run.id, report.run.job or ""))


def _within(span: Span, at: datetime | None) -> bool:
    return at is None or span.meets(Span(at, at))


def _accesses(graph: LineageGraph, run: str, verb: EdgeType) -> dict[str, dict[str, Any]]:
    return {
        graph.name(dataset): {key: value for key, value in values.items() if type(value) in (int, float)}
        for dataset, values in graph.out(run, verb)
        if not (verb == "READS" and dataset.startswith("spec:") and f"/{dataset[5:]}/" in run)
    }


def _file(graph: LineageGraph, uid: str) -> File:
    values, name, run, metrics = graph.properties(uid), graph.name(uid), None, {}
    for verb in ("READS", "WRITES"):
        if movers := [mover for mover, _ in graph.into(uid, verb) if graph.label(mover) == "Run"]:
            last = max(movers, key=lambda mover: as_datetime(graph.properties(mover).get("at")) or DAWN)
            run, own, wrote = (
                graph.run(last),
                _accesses(graph, last, verb),
                _accesses(graph, last, "WRITES"),
            )
            alone = len(own) == len(wrote) == 1
            metrics = (run.metrics | next(iter(wrote.values())) if alone else {}) | own[name]
    return File(
        name=name,
        checksum=values.get("checksum"),
        size=values.get("size"),
        created_at=as_datetime(values.get("created_at")),
        run=run.id if run else None,
        metrics=metrics,
        owners=graph.owners(uid),
        properties={
            k: v for k, v in values.items() if k not in _SHOWN_APART and not k.startswith("written_")
        },
    )

"""Follows lineage up or down, breadth first, so that each hop comes once and cycles end."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

from governance_assets.catalog.lineage.executions import ALWAYS, Execution, Run, Span
from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.links import Link, Links

_MOST_RUNS = 20
_MOVERS = ("Run", "Job", "Query")


@dataclass(frozen=True)
class Hop:
    source: str
    target: str
    via: str | None
    expression: str | None
    depth: int
    source_uid: str
    target_uid: str
    source_kind: str
    target_kind: str
    via_uid: str | None
    via_kind: str | None
    sql: str | None
    who: list[str]
    first_at: datetime | date | None
    last_at: datetime | date | None
    """A query log gives only the day."""
    executions: int
    configuration: dict[str, Any]
    """That of the latest run."""
    runs: list[Run]
    """The latest first, and at most 20."""

    def plain(self) -> dict[str, Any]:
        """With the keys `from` and `to`, which cannot name fields."""
        return {k.replace("source", "from").replace("target", "to"): v for k, v in asdict(self).items()}


@dataclass(frozen=True)
class Trace:
    upstream: bool
    roots: dict[str, str]
    """The names of the assets from which the hops lead, by uid."""
    hops: list[Hop]


def trace(
    graph: LineageGraph,
    uids: Sequence[str],
    *,
    upstream: bool,
    span: Span = ALWAYS,
    depth: int | None = None,
    columns: bool = False,
) -> Trace:
    """From a run, a job or a query, the first hops are its own. `columns` starts at datasets' columns."""
    links = Links(graph)
    around = links.upstream if upstream else links.downstream
    first: list[tuple[Link, list[Execution]]] = []
    roots = [uid for uid in uids if graph.label(uid) not in _MOVERS]
    if columns:
        roots = [part for uid in roots for part in graph.parts(uid, "Column") or [uid]]
    for mover in (uid for uid in uids if graph.label(uid) in _MOVERS):
        first += _made_by(links, mover, span, columns)
    if first and all(graph.label(uid) == "Run" for uid in uids):
        # What a run read was made before it, and what it wrote is used after it.
        spans = [one.span for _, executions in first for one in executions]
        start, end = min(one.start for one in spans), max(one.end for one in spans)
        span = Span(span.start, min(span.end, end)) if upstream else Span(max(span.start, start), span.end)
    waiting = deque((link, executions, 1) for link, executions in first)
    waiting += [(link, link.during(span), 1) for uid in roots for link in around(uid)]
    roots += [link.target if upstream else link.source for link, _ in first]
    reached, hops = set(roots[: len(roots) - len(first)]), {}
    while waiting:
        link, executions, level = waiting.popleft()
        if (link.source, link.target, link.via) in hops or not (executions or link.is_definition):
            continue
        hops[link.source, link.target, link.via] = hop_of(links, link, executions, level)
        far = link.source if upstream else link.target
        if far not in reached and level != depth:
            reached.add(far)
            waiting += [(further, further.during(span), level + 1) for further in around(far)]
    return Trace(upstream, {uid: graph.name(uid) for uid in roots}, list(hops.values()))


def family(graph: LineageGraph, mover: str) -> list[str]:
    """A run or a job, with those that it started."""
    found = [mover]
    for uid in found:
        found += [part for part in graph.parts(uid, graph.label(mover)) if part not in found]
    return found


def _made_by(links: Links, mover: str, span: Span, columns: bool) -> Iterator[tuple[Link, list[Execution]]]:
    graph, members = links.graph, set(family(links.graph, mover))
    members |= {query for uid in members for query, _ in graph.out(uid, "RAN")}
    of_run = graph.label(mover) == "Run"
    for dataset in sorted({dataset for uid in members for dataset, _ in graph.out(uid, "WRITES")}):
        for target in graph.parts(dataset, "Column") if columns else [dataset]:
            for link in links.upstream(target):
                executions = [one for one in link.during(span) if not of_run or one.run in members]
                if executions if of_run else link.via in members:
                    yield link, executions


def hop_of(links: Links, link: Link, executions: Sequence[Execution], depth: int) -> Hop:
    graph = links.graph
    latest = [one.run for one in reversed(executions) if one.run][:_MOST_RUNS]
    runs, times = list(map(graph.run, latest)), [one.at if one.run else one.at.date() for one in executions]
    kind = "definition" if links.defines_view(link.via) else graph.label(link.via).lower()
    return Hop(
        source=graph.name(link.source),
        target=graph.name(link.target),
        via=graph.name(link.via) if link.via else None,
        expression=link.values.get("expression"),
        depth=depth,
        source_uid=link.source,
        target_uid=link.target,
        source_kind=graph.label(link.source).lower(),
        target_kind=graph.label(link.target).lower(),
        via_uid=link.via or None,
        via_kind=kind or None,
        sql=graph.properties(link.via).get("text"),
        who=sorted({str(one.user) for one in executions if one.user}),
        first_at=times[0] if times else None,
        last_at=times[-1] if times else None,
        executions=sum(one.count for one in executions),
        configuration=runs[0].configuration if runs else {},
        runs=runs,
    )

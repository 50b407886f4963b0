"""What must be made again when an input was wrong for a time. Wrong data only travels forward in time."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from graphlib import CycleError, TopologicalSorter

from governance_assets.catalog.lineage.executions import DAWN, FOREVER, Execution, Run, Span, as_datetime
from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.links import Link, Links
from governance_assets.catalog.lineage.trace import family
from governance_assets.errors import GovernanceError
from governance_assets.graph.rules.column_reads import column_reads

_REPLACING = ("OVERWRITE", "TRUNCATE", "CREATE")
_EMPTIES = re.compile(
    r"\s*(TRUNCATE|INSERT\s+OVERWRITE(?!.*\bPARTITION\b)|CREATE\s+OR\s+REPLACE\s+TABLE)\b", re.I | re.S
)


@dataclass(frozen=True)
class Step:
    name: str
    uid: str
    kind: str
    wrong_from: datetime | None
    wrong_until: datetime | None
    """Set if the data has since been replaced from sound input."""
    via: list[str]
    runs: list[str]
    days: list[date]
    """On which logged queries filled it."""
    owners: list[str]
    consumers: list[str]


@dataclass(frozen=True)
class Plan:
    wrong: list[Step]
    steps: list[Step]
    """Each after all that it is made from."""
    runs: list[Run]
    """In the order in which they ran."""


@dataclass
class _Damage:
    spans: list[Span] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)
    via: set[str] = field(default_factory=set)
    executions: set[Execution] = field(default_factory=set)


def redo(graph: LineageGraph, uids: Sequence[str], span: Span) -> Plan:
    links = Links(graph)
    replacements = cache(lambda uid: _replacements(links, graph.dataset(uid)))
    damage: dict[str, _Damage] = defaultdict(_Damage)
    waiting: deque[tuple[str, Span]] = deque()

    def spoil(uid: str, wrong: Span) -> None:
        if not any(known.holds(wrong) for known in damage[uid].spans):
            damage[uid].spans.append(wrong)
            waiting.append((uid, wrong))

    def written(uid: str, execution: Execution, start: datetime) -> None:
        """A replacement that read wrong data too starts a span of its own."""
        end = min((one.end for one in replacements(uid) if one.start > execution.span.end), default=FOREVER)
        damage[uid].executions.add(execution)
        spoil(uid, Span(max(execution.span.start, start), end))

    for uid in uids:
        if graph.label(uid) in ("Job", "Query"):
            raise GovernanceError(
                f"`{graph.name(uid)}` is not data. Name the files, tables or runs that were wrong."
            )
        if graph.label(uid) == "Run":
            for execution in filter(None, map(links.of_run, family(graph, uid))):
                for dataset, _ in graph.out(execution.run or "", "WRITES"):
                    written(dataset, execution, DAWN)
        elif wrong := _wrong_during(links, uid, span, alone=len(uids) == 1):
            spoil(uid, wrong)
    given = set(damage) & set(uids)
    while waiting:
        uid, wrong = waiting.popleft()
        for link in links.downstream(uid):
            for execution in (executions := [] if link.is_definition else link.during(wrong)):
                written(link.target, execution, wrong.start)
            if link.is_definition:
                spoil(link.target, wrong)
            if link.is_definition or executions:
                _blame(damage[link.target], link)
    steps = {uid: _step(links, uid, damage[uid]) for uid in _in_order(damage)}
    runs = {one.run: one.span.start for found in damage.values() for one in found.executions if one.run}
    return Plan(
        [step for uid, step in steps.items() if uid in given],
        [step for uid, step in steps.items() if uid not in given or damage[uid].sources],
        [graph.run(run) for run in sorted(runs, key=lambda run: (runs[run], run))],
    )


def _blame(damage: _Damage, link: Link) -> None:
    damage.sources.add(link.source)
    damage.via |= {link.via} - {""}


def _wrong_during(links: Links, uid: str, span: Span, alone: bool) -> Span | None:
    """A file that arrived in the range is wrong for good. All else is wrong for those who read it then."""
    if links.graph.label(uid) != "File":
        return span
    if created := as_datetime(links.graph.properties(uid).get("created_at")):
        if span.meets(Span(created, created)):
            return Span(span.start)
        if not alone:
            return None
    return span if alone or any(link.during(span) for link in links.downstream(uid)) else None


def _replacements(links: Links, dataset: str) -> list[Span]:
    """When all of its rows went. A writer that also reads the dataset may keep them."""
    graph, found = links.graph, []
    readers = {reader for reader, _ in graph.into(dataset, "READS")}
    for writer, values in graph.into(dataset, "WRITES"):
        if writer in readers:
            continue
        if values.get("change") in _REPLACING and (execution := links.of_run(writer)):
            found.append(execution.span)
        elif _EMPTIES.match(str(graph.properties(writer).get("text", ""))):
            found += [execution.span for execution in links.of_query(writer)]
    return found


def _in_order(damage: dict[str, _Damage]) -> list[str]:
    def since(uid: str) -> tuple[datetime, int]:
        return min(span.start for span in damage[uid].spans), met[uid]

    met = {uid: place for place, uid in enumerate(damage)}
    needs = {uid: found.sources - {uid} for uid, found in damage.items()}
    while True:
        try:
            (sorter := TopologicalSorter({uid: sorted(sources) for uid, sources in needs.items()})).prepare()
            break
        except CycleError as error:
            # A cycle is entered where it first went wrong.
            cycle = error.args[1]
            entry = min(range(1, len(cycle)), key=lambda place: since(cycle[place]))
            needs[cycle[entry]].discard(cycle[entry - 1])
    order: list[str] = []
    while ready := sorter.get_ready():
        order += sorted(ready, key=since)
        sorter.done(*ready)
    return order


def _step(links: Links, uid: str, damage: _Damage) -> Step:
    graph, executions = links.graph, sorted(damage.executions, key=lambda one: (one.at, one.run or ""))
    start, end = min(span.start for span in damage.spans), max(span.end for span in damage.spans)
    of_jobs = {owner for via in damage.via for owner in graph.owners(via)}
    return Step(
        name=graph.name(uid),
        uid=uid,
        kind=graph.label(uid).lower(),
        wrong_from=None if start == DAWN else start,
        wrong_until=None if end == FOREVER else end,
        via=sorted(map(graph.name, damage.via)),
        runs=[graph.name(one.run) for one in executions if one.run],
        days=sorted({one.at.date() for one in executions if not one.run}),
        owners=graph.owners(uid) or sorted(of_jobs),
        consumers=_consumers(links, uid, damage.spans),
    )


def _consumers(links: Links, uid: str, spans: Sequence[Span]) -> list[str]:
    """The people and jobs that read it while it was wrong, and other readers, such as dashboards."""
    graph, found = links.graph, set()
    dataset = graph.dataset(uid)
    of_column = set(column_reads(graph, [uid])["query"]) if uid != dataset else None
    for reader, _ in graph.into(dataset, "READS"):
        if (label := graph.label(reader)) == "Query" and of_column is not None and reader not in of_column:
            continue
        if label in ("Query", "Run"):
            executions = links.of_query(reader) if label == "Query" else filter(None, [links.of_run(reader)])
            for one in executions:
                if any(one.span.meets(span) for span in spans):
                    found.add(graph.run(one.run).job if one.run else one.user)
        elif not graph.parts(reader, "Run"):
            found.add(graph.name(reader))
    return sorted(filter(None, found))

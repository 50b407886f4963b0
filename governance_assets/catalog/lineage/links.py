"""Each edge of lineage, with the executions that stand behind it."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from governance_assets.catalog.lineage.executions import FOREVER, Execution, Span, as_datetime
from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.graph.schema import EdgeType

MAKES_VIEW = re.compile(r"(?i)^\s*(CREATE|ALTER)\s+(OR\s+\w+\s+)?((SECURE|RECURSIVE|FORCE)\s+)*VIEW\b")


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    via: str
    """The uid of a query or a job, or empty."""
    values: dict[str, Any]
    executions: tuple[Execution, ...]
    """The oldest first."""
    is_definition: bool
    """A definition, such as a view's, holds at all times."""

    def during(self, span: Span) -> list[Execution]:
        return [one for one in self.executions if one.span.meets(span)]


class Links:
    def __init__(self, graph: LineageGraph) -> None:
        self.graph = graph
        self.of_query, self._runs_on = cache(self._of_query), cache(self._find_runs_on)
        self._runs_of = cache(lambda job: frozenset(graph.parts(job, "Run")))
        self._around = cache(self._find_around)

    def upstream(self, uid: str) -> list[Link]:
        return self._around(uid, True)

    def downstream(self, uid: str) -> list[Link]:
        return self._around(uid, False)

    def of_run(self, run: str) -> Execution | None:
        values = self.graph.properties(run)
        if not (at := as_datetime(values.get("at"))):
            return None
        end = FOREVER if values.get("state") == "RUNNING" else at
        return Execution(
            Span(min(as_datetime(values.get("started_at")) or at, at), end), at, values.get("user"), run
        )

    def defines_view(self, query: str) -> bool:
        values = self.graph.properties(query)
        return values.get("kind") == "definition" or bool(MAKES_VIEW.match(str(values.get("text", ""))))

    def _find_around(self, uid: str, upstream: bool) -> list[Link]:
        edges = (self.graph.out if upstream else self.graph.into)(uid, "DERIVED_FROM")
        explained = {other for other, values in edges if values.get("via")}
        return [
            self._link(*((other, uid) if upstream else (uid, other)), values)
            for other, values in edges
            if values.get("via") or other not in explained
        ]

    def _link(self, source: str, target: str, values: dict[str, Any]) -> Link:
        via = str(values.get("via", ""))
        match self.graph.label(via):
            case "Query":
                executions = self.of_query(via)
            case "Job":
                executions = self._of_job(via, source, target, values)
            case "Run":
                executions = self._of_runs({via})
            case _:
                executions = ()
        return Link(source, target, via, values, executions, not executions or self.defines_view(via))

    def _of_query(self, query: str) -> tuple[Execution, ...]:
        found = list(self._of_runs({run for run, _ in self.graph.into(query, "RAN")}))
        for person, values in self.graph.into(query, "ISSUED"):
            day, runs, failed = as_datetime(values.get("day")), values.get("runs"), values.get("failed")
            count = runs - failed if isinstance(runs, int) and isinstance(failed, int) else 1
            if day and count:
                span = Span.of_days(day.date(), day.date())
                found.append(Execution(span, day, self.graph.name(person), count=count))
        return tuple(sorted(found, key=lambda one: one.at))

    def _of_job(self, job: str, source: str, target: str, values: dict[str, Any]) -> tuple[Execution, ...]:
        """Column lineage can name a dataset that the event lists as no input."""
        own, dataset = self._runs_of(job), self.graph.dataset
        wrote, read = (
            own & self._runs_on(dataset(target), "WRITES"),
            own & self._runs_on(dataset(source), "READS"),
        )
        executions = self._of_runs((wrote & read) or wrote or read)
        first, last = as_datetime(values.get("first_at")), as_datetime(values.get("last_at"))
        if first and last:
            return tuple(one for one in executions if first <= one.at <= last)
        return executions

    def _find_runs_on(self, dataset: str, verb: EdgeType) -> frozenset[str]:
        return frozenset(run for run, _ in self.graph.into(dataset, verb))

    def _of_runs(self, runs: set[str] | frozenset[str]) -> tuple[Execution, ...]:
        return tuple(sorted(filter(None, map(self.of_run, sorted(runs))), key=lambda one: one.at))

"""The commands that check, preview and run specs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home, opened_graph

if TYPE_CHECKING:
    import polars as pl

    from governance_assets.catalog.recommend.recommendation import Recommendation
    from governance_assets.orchestration.runs import Outcome

Specs = Annotated[list[str] | None, Argument(metavar="[SPEC]...", help="Names or files. By default, all.")]
Day = Annotated[str, Option("--date", metavar="DAY", help="The partition, as 2025-01-31.")]
AcceptLoss = Annotated[
    bool, Option("--accept-loss", help="Persist results that `persist.max_loss` would block.")
]
_WIDEST = 6


def check(specs: Specs = None) -> None:
    """Validate specs without running them, and report every problem at once."""
    from governance_assets.compose.project import load_project
    from governance_assets.orchestration.build import as_dagster_loads
    from governance_assets.pipeline import check as checking
    from governance_assets.pipeline.cypher_check import home_with_a_server

    with home_with_a_server(current_home()) as server:
        project = as_dagster_loads(load_project(words=specs or (), server=server), current_home())
    found = checking.check(project, project.named(specs or ()), current_home())
    rows = [
        {
            "spec": name,
            "ok": not errors,
            "errors": list(map(str, errors)),
            "warnings": list(map(str, found.warnings.get(name, ()))),
        }
        for name, errors in found.errors.items()
    ]
    output.result(rows)
    output.table(
        ["spec", "state", "needs"],
        (
            [name, "blocked", project.blocked[name]]
            if name in project.blocked
            else [name, "broken" if errors else "ok", project.upstream.get(name)]
            for name, errors in found.errors.items()
        ),
    )
    for warning in (warning for warnings in found.warnings.values() for warning in warnings):
        output.say(f"warning: {warning}", fg="yellow")
    if found.unchecked:
        output.hint(f"The server did not check the Cypher: {found.unchecked}.")
    output.fail_with(str(error) for errors in found.errors.values() for error in errors)
    output.hint("Next: governance preview SPEC, or governance run")


def preview(
    spec: Annotated[str, Argument(help="A name or a file.")],
    day: Day = "today",
    rows: Annotated[int, Option(min=1, help="How many rows of each step to show.")] = 5,
) -> None:
    """Show each stage's first rows and what would be written. Nothing is written."""
    import polars as pl

    from governance_assets.compose.project import load_project
    from governance_assets.graph.context_graph import ContextGraph
    from governance_assets.pipeline import preview as previewing
    from governance_assets.pipeline.partitions import parse_day

    project = load_project(words=[spec], server=current_home())
    name = previewing.pipeline_named(project, spec)
    steps: list[dict[str, Any]] = []
    shown = [pl.DataFrame()]

    def show(step: str, table: pl.DataFrame) -> None:
        steps.append({"step": step, "rows": len(table), "first": table.head(rows).to_dicts()})
        output.heading(f"{step}: {len(table):,} row{'s' * (len(table) != 1)}")
        _show_changes(table.head(rows), shown.pop())
        shown.append(table.head(rows))

    with ContextGraph(current_home()) as graph:
        seen = previewing.preview(project, name, parse_day(day, "--date"), graph, show)
    output.result({"spec": name, "steps": steps, **seen.summary()})
    if seen.fit:
        output.heading(seen.fit["outcome"])
    output.heading("What would be written")
    output.table(["label or type", "in all", "added or changed", "removed"], seen.counts.iter_rows())
    for line in seen.remarks:
        output.say(line)
    output.hint(f"Nothing was written. Next: governance run {spec}")


def _show_changes(table: "pl.DataFrame", before: "pl.DataFrame") -> None:
    """Each stage adds to a table, which would soon be too wide for a terminal."""
    later = table.columns[1:] if table.width > _WIDEST else []
    same = [
        name for name in later if name in before.columns and table[name].to_list() == before[name].to_list()
    ]
    output.table(table.drop(same).columns, table.drop(same).iter_rows(), longest=48)
    if same:
        output.say(f"As above: {', '.join(same)}", dim=True)


def reference() -> None:
    """Print every key that a spec can hold, as Markdown."""
    from governance_assets.pipeline.reference import spec_reference

    page = spec_reference()
    output.result(page)
    output.say(page, nl=False)


def run(specs: Specs = None, day: Day = "today", accept: AcceptLoss = False) -> None:
    """Materialise specs, with all that they depend on, for one day."""
    _run(specs or (), (day, "--date"), (day, "--date"), by_day=False, accept=accept)


def backfill(
    start: Annotated[str, Option("--from", metavar="DAY", help="The first partition.")],
    finish: Annotated[str, Option("--to", metavar="DAY", help="The last partition.")] = "today",
    specs: Specs = None,
    accept: AcceptLoss = False,
) -> None:
    """Materialise a range of days. Each sees the usage up to its day, and the newest enters the graph."""
    _run(specs or (), (start, "--from"), (finish, "--to"), by_day=True, accept=accept)


def show_outcomes(outcomes: "Sequence[Outcome]", by_day: bool) -> None:
    rows = (
        [
            one.date,
            one.spec,
            one.status,
            one.model,
            ", ".join(f"{k} = {v}" for k, v in (one.params or {}).items()),
            one.score,
            one.written,
        ]
        for one in outcomes
    )
    skip = 0 if by_day else 1
    output.table(
        ["date", "spec", "status", "model", "params", "score", "written"][skip:], (row[skip:] for row in rows)
    )
    for remark in dict.fromkeys(f"{one.spec}: {said}" for one in outcomes for said in one.remarks):
        output.say(remark)


def _show_summary(found: Sequence["Recommendation"]) -> bool:
    """Counts the open findings of each kind, and names the first of each. False if there are none."""
    from governance_assets.catalog.recommend.recommendation import FOR_READERS

    findings = [one for one in found if one.kind not in FOR_READERS]
    firsts = {one.kind: one for one in reversed(findings)}
    counts = Counter(one.kind for one in findings)
    if counts:
        output.heading("What needs attention")
        rows = ([kind, count, firsts[kind].subject] for kind, count in counts.items())
        output.table(["kind", "open", "first"], rows, longest=100)
    return bool(counts)


def _run(
    words: Sequence[str], start: tuple[str, str], finish: tuple[str, str], by_day: bool, accept: bool
) -> None:
    from governance_assets.catalog.recommend.listing import recommendations
    from governance_assets.compose.project import load_project
    from governance_assets.pipeline.partitions import parse_day
    from governance_assets.pipeline.run_checks import accept_loss

    first, last = parse_day(*start), parse_day(*finish)
    project = load_project(words=words, server=current_home())
    names = project.named(words)
    if accept:
        accept_loss(project, names)
    with opened_graph() as graph:
        from governance_assets.orchestration.runs import materialise

        outcomes = materialise(project, names, first, last, graph, backfill=by_day)
        recommends = not project.recommendation_kinds().keys().isdisjoint(one.spec for one in outcomes)
        found = recommendations(graph.model()) if recommends and not output.wants_json() else []
    output.result([asdict(one) for one in outcomes])
    show_outcomes(outcomes, by_day)
    needs_attention = _show_summary(found)
    output.fail_with(one.message for one in outcomes if one.is_error)
    if needs_attention:
        output.hint("Next: governance recommend gives the evidence, and governance serve opens the inbox.")
    elif all(one.status == "skipped" for one in outcomes):
        output.hint("There was nothing to learn from. Next: governance ingest PATH")
    else:
        output.hint("Next: governance cypher QUERY reads the results, and governance serve shows the runs.")

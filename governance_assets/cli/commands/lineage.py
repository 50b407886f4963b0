"""The command that traces data back and forward."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home, current_model
from governance_assets.cli.options import day
from governance_assets.errors import GovernanceError
from governance_assets.formatting import first_few

if TYPE_CHECKING:
    from governance_assets.catalog.lineage.executions import Span
    from governance_assets.catalog.lineage.graph import LineageGraph
    from governance_assets.catalog.lineage.trace import Trace

_MOST_HABITS, _MOST_NAMES = 15, 4


Format = Literal["tree", "mermaid", "json"]


def lineage(
    names: Annotated[
        list[str],
        Argument(
            metavar="NAME...", help="A table, a column, a file, a glob of files, a run, a job or a spec."
        ),
    ],
    upstream: Annotated[bool, Option("--upstream", help="Where it came from.")] = False,
    downstream: Annotated[bool, Option("--downstream", help="What was made from it.")] = False,
    since: Annotated[str | None, Option(metavar="DAY", help="As 2025-01-31, or 7d for a week ago.")] = None,
    until: Annotated[str | None, Option(metavar="DAY", help="The last day, which is included.")] = None,
    depth: Annotated[int | None, Option(min=1, help="The most hops. By default, all.")] = None,
    columns: Annotated[bool, Option("--columns", help="Trace each of its columns.")] = False,
    format: Annotated[Format, Option(help="How to show a trace.")] = "tree",
    redo: Annotated[bool, Option("--redo", help="It was wrong in the range: list what to redo.")] = False,
    files: Annotated[bool, Option("--files", help="Its files, with checksums and metrics.")] = False,
    runs: Annotated[bool, Option("--runs", help="The runs that wrote it, with their metrics.")] = False,
    consumers: Annotated[bool, Option("--consumers", help="What its consumers filter and compute.")] = False,
) -> None:
    """Trace data back to its sources, or forward to all that is made from it. By default, both."""
    from governance_assets.catalog.lineage.executions import Span
    from governance_assets.catalog.lineage.gaps import gaps_on
    from governance_assets.catalog.lineage.graph import LineageGraph
    from governance_assets.catalog.lineage.starts import starts
    from governance_assets.catalog.lineage.trace import trace
    from governance_assets.pipeline.run_records import spec_records

    reports = {"--redo": redo, "--files": files, "--runs": runs, "--consumers": consumers}
    of_trace = {
        "--upstream": upstream and not files,
        "--downstream": downstream and not redo,
        "--depth": depth,
        "--columns": columns,
        "--format mermaid": format == "mermaid",
    }
    chosen = [option for option, given in (reports | of_trace).items() if given]
    if any(reports.values()) and len(chosen) > 1:
        raise GovernanceError(f"{chosen[0]} and {chosen[1]} do not go together. Leave one out.")
    if format == "json":
        output.use_json(True)
    span, home = Span.of_days(day(since, "--since"), day(until, "--until")), current_home()
    graph = LineageGraph(current_model(), spec_records(home, output.warn))
    uids = starts(graph, names)
    if any(reports.values()):
        {"--redo": _redo, "--files": _files, "--runs": _runs, "--consumers": _habits}[chosen[0]](
            graph, uids, span
        )
        return
    ways = [True, False] if upstream == downstream else [upstream]
    traces = [trace(graph, uids, upstream=way, span=span, depth=depth, columns=columns) for way in ways]
    _show(traces, format)
    if format == "tree" and not any(one.hops for one in traces):
        output.say(_why_none(graph, uids[0], ways, bool(since or until)))
    if lost := {(gap.name, gap.reason): gap for one in traces for gap in gaps_on(graph, one)}:
        places = first_few([f"{name} ({reason})" for name, reason in lost], 3)
        output.warn(f"This may be incomplete, since lineage is lost at {places}. See `governance gaps`.")


def _show(traces: "Sequence[Trace]", format: Format) -> None:
    from governance_assets.catalog.lineage.drawing import mermaid, tree

    hops = list({(h.source_uid, h.target_uid, h.via_uid): h for one in traces for h in one.hops}.values())
    output.result([hop.plain() for hop in hops])
    if format == "mermaid":
        output.say("\n".join(mermaid(replace(traces[0], hops=hops))))
    elif hops:
        output.say("\n\n".join("\n".join(tree(one)) for one in traces if one.hops))


def _why_none(graph: "LineageGraph", uid: str, ways: Sequence[bool], ranged: bool) -> str:
    way = " or ".join("upstream" if up else "downstream" for up in ways)
    text = f"Nothing is known {way} of {graph.name(uid)}{' in that range' * ranged}."
    if graph.properties(uid).get("state") in ("FAIL", "ABORT"):
        return f"{text} A run that failed asserts no lineage: --runs shows its error."
    users = {query for query, _ in graph.into(uid, "REFERS_TO")} if not all(ways) else ()
    if any(graph.out(query, "WRITES") for query in users):
        return (
            f"No column is made from it, but views or jobs use it. See: governance impact {graph.name(uid)}"
        )
    if graph.dataset(uid) != uid:
        return f"{text} Not every job reports columns, so try {graph.name(graph.dataset(uid))}."
    return text


def _redo(graph: "LineageGraph", uids: Sequence[str], span: "Span") -> None:
    from governance_assets.catalog.lineage.drawing import when
    from governance_assets.catalog.lineage.redo import redo

    plan = redo(graph, uids, span)
    output.result(asdict(plan))
    if plan.wrong:
        output.say("Wrong input", bold=True)
        output.table(
            ("name", "owners", "consumers"),
            [
                (s.name, first_few(s.owners, _MOST_NAMES), first_few(s.consumers, _MOST_NAMES))
                for s in plan.wrong
            ],
        )
    if not plan.steps:
        output.say("Nothing was made from it in that range, so there is nothing to redo.")
        return
    output.heading("Make again, in this order")
    for place, step in enumerate(plan.steps, 1):
        until = f", until it was replaced on {when(step.wrong_until)}" * bool(step.wrong_until)
        since = f" from {when(step.wrong_from)}" * bool(step.wrong_from)
        output.say(f"{place}. {step.name}  ({step.kind}, wrong{since}{until})")
        details = {
            "by": step.via,
            "on": [*map(str, step.days)],
            "owners": step.owners,
            "consumers": step.consumers,
        }
        for title, values in details.items():
            if values:
                output.say(f"   {title}: {first_few(values, _MOST_NAMES)}", dim=True)
    if plan.runs:
        output.heading("Runs to repeat, in this order")
        output.table(("ended", "job", "run", "user"), [(when(r.at), r.job, r.id, r.user) for r in plan.runs])


def _files(graph: "LineageGraph", uids: Sequence[str], span: "Span") -> None:
    from governance_assets.catalog.lineage.drawing import pairs, when
    from governance_assets.catalog.lineage.records import files

    found = files(graph, uids, span)
    output.result([asdict(file) for file in found])
    rows = [
        (
            f.name,
            when(f.created_at),
            f.size,
            f.checksum,
            pairs(f.metrics),
            first_few(f.owners, _MOST_NAMES),
            pairs(f.properties),
        )
        for f in found
    ]
    _list(("file", "created", "bytes", "checksum", "metrics", "owners", "properties"), rows, "file")


def _runs(graph: "LineageGraph", uids: Sequence[str], span: "Span") -> None:
    from governance_assets.catalog.lineage.drawing import pairs, when
    from governance_assets.catalog.lineage.records import runs

    reports = runs(graph, uids, span)
    output.result([asdict(one.run) | {"read": one.read, "wrote": one.wrote} for one in reports])
    for one in reports:
        run, failed = one.run, one.run.state in ("FAIL", "ABORT")
        own = {k: v for k, v in run.metrics.items() if not any(m.get(k) == v for m in one.wrote.values())}
        words = (when(run.at), run.state, run.job, run.id, run.user and f"by {run.user}", run.error)
        output.say("  ".join(map(str, filter(None, words))), bold=True, fg="red" if failed else None)
        lines = [f"{title} {pairs(v)}" for title, v in (("with", run.configuration), ("metrics", own)) if v]
        for verb, datasets in (("read", one.read), ("wrote", one.wrote)):
            lines += [f"{verb} {name}  {pairs(metrics)}".rstrip() for name, metrics in datasets.items()]
        for line in lines:
            output.say(f"   {line}")
    if not reports:
        output.say("No run is known. Runs come from OpenLineage events; --upstream shows logged queries.")


def _habits(graph: "LineageGraph", uids: Sequence[str], span: "Span") -> None:
    from governance_assets.catalog.lineage.consumer_usage import consumer_usage

    if len(uids) > 1:
        raise GovernanceError(f"--consumers takes one dataset, and that names {len(uids)}. Choose one.")
    found = consumer_usage(graph, uids[0], span)
    output.result([asdict(usage) for usage in found])
    rows = [(h.kind, h.text, f"{h.share:.0%}", len(h.consumers), h.executions) for h in found[:_MOST_HABITS]]
    _list(("kind", "applied", "share", "consumers", "executions"), rows, "filter or expression")
    if len(found) > _MOST_HABITS:
        output.hint(f"--json lists all {len(found)}, and names the consumers.")


def _list(columns: Sequence[str], rows: Sequence[Sequence[object]], what: str) -> None:
    if rows:
        output.table(columns, rows)
    else:
        output.say(f"No {what} is known for it.")

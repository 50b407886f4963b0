"""The commands that start, serve, describe and clear a home."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.inputs import show_report
from governance_assets.cli.pipelines import show_outcomes
from governance_assets.cli.profile import profile_sample
from governance_assets.cli.quality import pass_sample_through_zones
from governance_assets.cli.recommendations import show
from governance_assets.cli.serve import Port, WebPort, serve

# For each kind that the demo prints: its heading, how many to show, and how many sentences of each.
_PROBLEMS = {
    "term": ("Columns that lack a term", 6, 1),
    "policy": ("Policies that should reach further", 8, 1),
    "ungoverned_table": ("Tables under no policy", 3, 3),
    "uncatalogued_table": ("Tables in use that no catalogue lists", 3, 3),
}


def demo(
    no_serve: Annotated[bool, Option("--no-serve", help="End after the findings.")] = False,
    port: Port = None,
    web_port: WebPort = None,
) -> None:
    """Load a synthetic company, run every spec, print the findings, and serve the web app and Dagster."""
    from governance_assets.catalog.recommend.listing import recommendations
    from governance_assets.catalog.recommend.rows import as_json
    from governance_assets.compose.project import load_project
    from governance_assets.ingest.connectors.connector import Options
    from governance_assets.ingest.load import Location, Request, ingest
    from governance_assets.pipeline.partitions import today
    from governance_assets.sample.company import DIALECT, write_sample
    from governance_assets.sample.findings import findings

    day, project = today(), load_project()
    output.say("Loading the sample: a synthetic company, with 90 days of queries.", bold=True)
    with output.opened_graph() as graph:
        files = [Location(path) for path in write_sample(graph.home.folder("sample"), day)]
        report = ingest(graph, Request(files, Options(dialect=DIALECT), "sample", sample=True))
    show_report(replace(report, inputs=[replace(one, path=Path(one.path).name) for one in report.inputs]))
    output.fail_with(report.errors)
    profile_sample()
    patients = pass_sample_through_zones()
    output.heading(f"Running the specs in {project.folder}")
    with output.opened_graph() as graph:
        from governance_assets.orchestration.runs import materialise

        # A user's own source and quality specs stay out of the sample's home.
        outcomes = materialise(
            replace(project, sources={}, quality={}), [*project.specs, *project.broken], day, day, graph
        )
        found, recommended = findings(graph), recommendations(graph.journal)
    show_outcomes(outcomes, by_day=False)
    for title, rows in found.items():
        output.heading(title)
        output.table(rows.columns, rows.values, longest=200)
    printed = {title: rows.dicts() for title, rows in found.items()}
    for kind, (title, most, sentences) in _PROBLEMS.items():
        if of_kind := [one for one in recommended if one.kind == kind]:
            output.heading(f"{title} ({min(most, len(of_kind))} of {len(of_kind)})")
            show(of_kind[:most], sentences)
            printed[title] = [as_json(one) for one in of_kind[:most]]
    output.result({"runs": list(map(asdict, outcomes)), "findings": printed, "quality": patients})
    errors = [one.message for one in outcomes if one.is_error]
    output.hint(
        "The rest, with experts and related tables: governance recommend [NAME]\n"
        "All of this is synthetic. For your own data: governance reset, then governance ingest PATH"
    )
    if no_serve:
        output.fail_with(errors)
    else:
        for error in errors:
            output.problem(error)
        serve(port, web_port)


def init(folder: Annotated[Path, Argument(metavar="DIR", help="It is created if need be.")] = Path()) -> None:
    """Start a project: specs to edit, a Dagster workspace and CSV templates. No file is overwritten."""
    from governance_assets.orchestration.scaffold import start_project

    done = start_project(folder)
    output.result(done)
    for verb, names in done.items():
        for name in names:
            output.say(f"{verb:<8}{folder / name}")
    output.hint(
        f"Next: cd {folder}, then governance ingest YOUR_SCHEMA.sql YOUR_LOG.csv, then governance run"
    )


def status() -> None:
    """Say what is loaded, what is running, and which specs are stale."""
    from governance_assets.compose.project import load_project
    from governance_assets.home import Home
    from governance_assets.orchestration import status as describing

    found = describing.status(Home.from_environment(), load_project())
    output.result(found)
    graph = found["graph"]
    server = "Neo4j" if graph["server"] == "neo4j" else "the local server"
    lines = {
        "home": found["home"] + " (it holds the synthetic sample)" * found["sample"],
        "graph": f"{server} at {graph['address']}"
        if graph["address"]
        else f"{server}, which starts when needed",
        "UI": found["serving"] or "not served",
        "sources": ", ".join(found["sources"]) or "none",
        "nodes": ", ".join(f"{count:,} {label}" for label, count in graph["nodes"].items()) or "none",
        "specs": found["specs_folder"],
    }
    for key, text in lines.items():
        output.say(f"{key:<9}{text}")
    output.say()
    rows = (
        [one["spec"], one["state"], one["partition"], "; ".join(one["reasons"])] for one in found["specs"]
    )
    output.table(["spec", "state", "newest day", "why"], rows)
    if not found["sources"]:
        output.hint("Next: governance ingest PATH, or governance demo")
    elif found["stale"]:
        output.hint(f"Next: governance run {' '.join(found['stale'])}")


def stop() -> None:
    """End the local graph server. It starts again when it is needed."""
    from governance_assets.graph import local_server
    from governance_assets.home import Home

    stopped = local_server.stop(Home.from_environment())
    output.result({"stopped": stopped})
    output.say("The local graph server has ended." if stopped else "No local graph server was running.")


def rebuild(
    skip_damaged: Annotated[
        bool, Option("--skip-damaged", help="Go on without change sets that cannot be restored.")
    ] = False,
) -> None:
    """Check the journal and write the graph afresh from it, as when moving to another server."""
    from governance_assets.orchestration import rebuilding

    with output.opened_graph() as graph:
        skipped = rebuilding.rebuild(graph, skip_damaged=skip_damaged)
    output.result({"position": graph.journal.position, "skipped": [one.position for one in skipped]})
    output.say(f"The graph holds the journal's {graph.journal.position:,} change sets.")
    for one in skipped:
        when = f"the first after {one.time[:19]} UTC" if one.position > 1 else "the home's first"
        output.problem(f"Change set {one.position}, {when}, was skipped.", "yellow")
    if skipped:
        output.problem(
            "What the sources said is back, and `governance run` brings back the specs' results. "
            "If it was a steward's edit or an import, repeat that.",
            "yellow",
        )


def reset(yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False) -> None:
    """Clear the home: sources, journal, results, runs, and this home's nodes in the graph."""
    from governance_assets.home import Home
    from governance_assets.orchestration import reset as resetting

    home = Home.from_environment()
    if existed := home.exists:
        if not yes and sys.stdin.isatty():
            typer.confirm(f"Delete all that {home.path} holds? This cannot be undone.", abort=True, err=True)
        resetting.reset(home)
    output.result({"cleared": existed})
    output.say(f"Cleared {home.path}." if existed else f"There is no home at {home.path}.")

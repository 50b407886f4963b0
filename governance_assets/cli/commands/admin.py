"""The commands that start a project, and describe, rebuild or clear a home."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home, opened_graph


def init(folder: Annotated[Path, Argument(metavar="DIR", help="It is created if need be.")] = Path()) -> None:
    """Start a project: specs to edit, a Dagster workspace and CSV templates. No file is overwritten."""
    from governance_assets.admin.scaffold import start_project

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
    from governance_assets.admin.status import status as status_of
    from governance_assets.compose.project import load_project

    found = status_of(current_home(), load_project())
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

    stopped = local_server.stop(current_home())
    output.result({"stopped": stopped})
    output.say("The local graph server has ended." if stopped else "No local graph server was running.")


def rebuild(
    skip_damaged: Annotated[
        bool, Option("--skip-damaged", help="Go on without change sets that cannot be restored.")
    ] = False,
) -> None:
    """Check the journal and write the graph afresh from it, as when moving to another server."""
    from governance_assets.admin.rebuild import rebuild as rebuild_graph

    with opened_graph() as graph:
        skipped = rebuild_graph(graph, skip_damaged=skip_damaged)
    output.result({"position": graph.journal.position, "skipped": [one.position for one in skipped]})
    output.say(f"The graph holds the journal's {graph.journal.position:,} change sets.")
    for one in skipped:
        when = f"the first after {one.time[:19]} UTC" if one.position > 1 else "the home's first"
        output.warn(f"Change set {one.position}, {when}, was skipped.")
    if skipped:
        output.warn(
            "What the sources said is back, and `governance run` brings back the specs' results. "
            "If it was a steward's edit or an import, repeat that."
        )


def reset(yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False) -> None:
    """Clear the home: sources, journal, results, runs, and this home's nodes in the graph."""
    from governance_assets.admin.reset import reset as reset_home

    home = current_home()
    if existed := home.exists:
        if not yes and sys.stdin.isatty():
            typer.confirm(f"Delete all that {home.path} holds? This cannot be undone.", abort=True, err=True)
        reset_home(home)
    output.result({"cleared": existed})
    output.say(f"Cleared {home.path}." if existed else f"There is no home at {home.path}.")

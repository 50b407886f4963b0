"""`governance demo`, which runs several other commands on the sample."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from governance_assets.cli import output
from governance_assets.cli.commands.profile import profile_findings, show_links
from governance_assets.cli.commands.quality import show_measures
from governance_assets.cli.commands.recommendations import show
from governance_assets.cli.commands.serve import Port, WebPort, serve
from governance_assets.cli.commands.sources import show_report
from governance_assets.cli.commands.specs import show_outcomes
from governance_assets.cli.context import opened_graph

# For each kind that the demo prints: its heading, how many to show, and how many sentences of each.
_PROBLEMS = {
    "tag": ("Personal data that no tag or term marks", 6, 2),
    "violation": ("Rules that are broken", 4, 4),
    "term": ("Columns that lack a term", 6, 1),
    "policy": ("Policies that should reach further", 8, 1),
    "ungoverned_table": ("Tables under no policy", 3, 3),
    "uncatalogued_table": ("Tables in use that no catalogue lists", 3, 3),
    "owner": ("Tables with no owner, and who it may be", 2, 2),
    "unused_table": ("Tables that nobody reads", 2, 2),
    "duplicate_table": ("Tables that repeat another", 2, 2),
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
    with opened_graph() as graph:
        files = [Location(path) for path in write_sample(graph.home.folder("sample"), day)]
        report = ingest(graph, Request(files, Options(dialect=DIALECT), "sample", sample=True))
    show_report(replace(report, inputs=[replace(one, path=Path(one.path).name) for one in report.inputs]))
    output.fail_with(report.errors)
    _profile_sample()
    patients = _promote_sample()
    output.heading(f"Running the specs in {project.folder}")
    with opened_graph() as graph:
        from governance_assets.orchestration.runs import materialise

        # A user's own source and quality specs stay out of the sample's home.
        # As a backfill, the run sends nothing of the sample to their chat or their dbt project.
        pipelines, names = replace(project, sources={}, quality={}), [*project.specs, *project.broken]
        outcomes = materialise(pipelines, names, day, day, graph, backfill=True)
        found, recommended = findings(graph), recommendations(graph.model())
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


def _profile_sample() -> None:
    from governance_assets.quality.profiling import run
    from governance_assets.sample.rows import write_rows

    with opened_graph() as graph:
        folder = write_rows(graph.home.folder("sample", "rows"))
        profiles, _, errors = run.profile(graph, run.Request([str(folder)], sample=True))
    output.fail_with(errors)
    found = asdict(profiles[0])
    output.heading(f"Profiled the rows of {len(found['tables'])} tables")
    for table in found["tables"]:
        for finding in profile_findings(table):
            output.say(f"{table['name']}: {finding}")
    show_links(found | {"join_paths": [], "similar_text": [], "changes": []})


def _promote_sample() -> list[dict[str, Any]]:
    """The demo's example of representation bias."""
    from governance_assets.pipeline.promotion import quality_named
    from governance_assets.pipeline.quality_spec import run_quality
    from governance_assets.sample.patients import write_patients

    with opened_graph() as graph:
        report = run_quality(quality_named(str(write_patients(graph.home.folder("sample")))), graph)
    output.heading("Patients from three clinics, too few of them women, pass through the zones")
    show_measures(report)
    output.say(" ".join(step.outcome for step in report.steps if step.stored))
    return report.rows()

"""`governance adopt`, which gives a new project its first glossary and policies."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from governance_assets.cli import output
from governance_assets.cli.context import opened_graph
from governance_assets.cli.options import Actor


def adopt(
    keep_sample: Annotated[bool, Option("--keep-sample", help="Load beside the demo's sample.")] = False,
    actor: Actor = "",
) -> None:
    """Load the starter taxonomy of personal data as a glossary, with starter policies that govern it."""
    from governance_assets.admin import starter
    from governance_assets.pipeline.project import specs_folder

    with opened_graph() as graph:
        report = starter.adopt(graph, specs_folder(), actor, keep_sample=keep_sample)
    output.result([asdict(one) for one in report.inputs])
    output.fail_with(report.errors)
    loaded = {one.kind: one.loaded for one in report.inputs}
    counts = f"{loaded.get('glossary', 0)} terms and {loaded.get('policies', 0)} rules"
    output.say(f"Adopted {counts}." if report.written else f"The {counts} were adopted already.")
    output.hint(
        "A column comes under them when you accept its tag: governance recommend --kind tag\n"
        f"To change them, edit {starter.TAXONOMY} and {starter.POLICIES} among your specs, and adopt again.\n"
        f"To take them out: governance forget {starter.SOURCE}"
    )

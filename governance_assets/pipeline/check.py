"""Checks valid specs against the graph without running them, for `governance check`."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from governance_assets.errors import GovernanceError
from governance_assets.graph.bolt import Bolt, neo4j_address
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.pipeline.absent_names import CORE, absent_names, names_on_server
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.quality_spec import absent_data


@dataclass(frozen=True)
class Findings:
    errors: dict[str, list[Problem]]
    warnings: dict[str, list[Problem]]
    unchecked: str | None = None
    """Why the server was not asked about the Cypher."""


def check(project: Project, names: Sequence[str], home: Home) -> Findings:
    errors = {name: list(project.broken.get(name, ())) for name in names}
    files = [project.specs[name] for name in names if name in project.specs]
    for file in files:
        if lacking := file.spec.train.lacking():
            errors[file.name].append(file.document.problem(["train", "engine"], lacking))
    present: set[str] = set()
    unchecked = project.cypher_unchecked
    if home.exists and files:
        with ContextGraph(home) as graph:
            present = graph.model().vocabulary()
    if files and neo4j_address() and not unchecked:
        try:
            with closing(Bolt(home)) as bolt:
                present |= names_on_server(bolt.read)
        except GovernanceError as error:
            unchecked = str(error).removesuffix(".")
    warnings = {
        file.name: [one.problem for one in absent_names(project, file, present or CORE)] for file in files
    }
    for source in (project.sources[name] for name in names if name in project.sources):
        _, absent = source.spec.found(source.folder)
        warnings[source.name] = [source.document.problem(["path"], why) for why in absent]
    warnings |= {name: list(absent_data(project.quality[name])) for name in names if name in project.quality}
    return Findings(errors, warnings, unchecked)

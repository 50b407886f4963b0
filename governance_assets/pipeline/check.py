"""Checks valid specs against the graph without running them, for `governance check`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from governance_assets.errors import GovernanceError
from governance_assets.graph.bolt import CypherError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.cypher_text import parameters_used
from governance_assets.home import Home
from governance_assets.pipeline.absent_names import CORE, absent_names, names_on_server
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.partitions import time_parameters, today
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.quality_spec import absent_data
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile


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
    unchecked: str | None = "the graph is empty"
    if home.exists and files:
        with ContextGraph(home) as graph:
            present = graph.model().vocabulary()
            try:
                present |= names_on_server(graph)
                for file in files if present else ():
                    errors[file.name] += _invalid_queries(file, graph)
                    unchecked = None
            except GovernanceError as error:
                unchecked = str(error).removesuffix(".")
    warnings = {
        file.name: [one.problem for one in absent_names(project, file, present or CORE)] for file in files
    }
    for source in (project.sources[name] for name in names if name in project.sources):
        _, absent = source.spec.found(source.folder)
        warnings[source.name] = [source.document.problem(["path"], why) for why in absent]
    warnings |= {name: list(absent_data(project.quality[name])) for name in names if name in project.quality}
    return Findings(errors, warnings, unchecked if files else None)


def _invalid_queries(file: SpecFile[Spec], graph: ContextGraph) -> Iterator[Problem]:
    given = file.spec.retrieve.parameters | time_parameters(today(), file.spec.window)
    for keys, query in file.spec.cypher_queries():
        try:
            graph.read(f"EXPLAIN {query}", {name: given.get(name, []) for name in parameters_used(query)})
        except CypherError as error:
            yield file.document.problem(keys, str(error))

"""Checks valid specs against the graph without running them, for `governance check`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.bolt import CypherError, neo4j_address
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.cypher_text import parameters_used
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.home import Home
from governance_assets.pipeline.dependencies import names_used
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.partitions import time_parameters, today
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.quality_spec import absent_data
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile
from governance_assets.quality.measurements import IN_ZONE, LABEL, MEASURES

_CORE = CORE_LABELS | CORE_EDGE_TYPES
_ALL_NAMES = (
    "CALL db.labels() YIELD label RETURN label AS name UNION "
    "CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType AS name"
)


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
                if neo4j_address():
                    present |= {name for (name,) in graph.read(_ALL_NAMES).values}
                for file in files if present else ():
                    errors[file.name] += _invalid_queries(file, graph)
                    unchecked = None
            except GovernanceError as error:
                unchecked = str(error).removesuffix(".")
    learned = {name for file in project.specs.values() for name in file.spec.persist.names}
    learned |= {LABEL, MEASURES, IN_ZONE} if project.quality else set()
    warnings = {file.name: list(_absent_names(file, (present or set(_CORE)) | learned)) for file in files}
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


def _absent_names(file: SpecFile[Spec], known: set[str]) -> Iterator[Problem]:
    absent = [(keys, name) for keys, name in dict.fromkeys(names_used(file.spec)) if name not in known]
    for keys, name in absent:
        if name not in _CORE:
            hint = did_you_mean(name, known | _CORE)
            yield file.document.problem(keys, f"the graph has no label or edge type `{name}`.{hint}")
    # These are spelled correctly, and only wait for a source, so one line serves for them all.
    if core := [(keys, name) for keys, name in absent if name in _CORE]:
        listed = ", ".join(sorted({f"`{name}`" for _, name in core}))
        yield file.document.problem(core[0][0], f"no source has brought {listed} into the graph yet.")

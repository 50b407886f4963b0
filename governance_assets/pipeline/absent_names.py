"""The labels and edge types that a spec names and the graph lacks, for `governance check` and for runs."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import OSA

from governance_assets.config import Keys
from governance_assets.errors import did_you_mean
from governance_assets.graph.bolt import neo4j_address
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.cypher_text import names_read
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.graph.values import Rows
from governance_assets.pipeline.dependencies import names_used
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.project import Project, read_specs
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile

CORE: frozenset[str] = CORE_LABELS | CORE_EDGE_TYPES
_ALL_NAMES = (
    "CALL db.labels() YIELD label RETURN label AS name UNION "
    "CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType AS name"
)
_LONG_NAME = 8


@dataclass(frozen=True)
class AbsentName:
    name: str
    kind: Literal["misspelt", "unknown", "core"]
    """`core` stands for all the core names that are absent. They only wait for a source."""
    problem: Problem


def names_on_server(read: Callable[[str, dict[str, object]], Rows]) -> set[str]:
    """Neo4j may hold other people's nodes. The local server holds only what the journal does."""
    return {name for (name,) in read(_ALL_NAMES, {}).values} if neo4j_address() else set()


def absent_in_run(project: Project, name: str, graph: ContextGraph) -> list[AbsentName]:
    file = project.specs[name]
    if not project.files:
        # A spec that is read by itself runs while a steward waits. Only a doubtful name is worth the time.
        if {used for _, used in names_used(file.spec)} <= CORE | file.spec.persist.names:
            return []
        project = read_specs(project.folder)
    return list(absent_names(project, file, graph.model().vocabulary() | names_on_server(graph.read)))


def absent_names(project: Project, file: SpecFile[Spec], present: Collection[str]) -> Iterator[AbsentName]:
    """What any spec persists counts as present, though it may not have run yet."""
    known = {*present, *project.persisted_names(), *file.spec.retrieve.expected_names}
    absent = [(keys, name) for keys, name in dict.fromkeys(names_used(file.spec)) if name not in known]
    for keys, name in absent:
        if name in CORE:
            continue
        message = f"the graph has no label or edge type `{name}`."
        if meant := _misspelling_of(name, known | CORE):
            message += f" Did you mean `{meant}`? If not, add `{name}` to `retrieve.expected_names`."
        else:
            message += did_you_mean(name, known | CORE)
        yield AbsentName(name, "misspelt" if meant else "unknown", _at(file, keys, name, message))
    if core := [(keys, name) for keys, name in absent if name in CORE]:
        listed = ", ".join(sorted({f"`{name}`" for _, name in core}))
        message = f"no source has brought {listed} into the graph yet."
        yield AbsentName("", "core", _at(file, *core[0], message))


def _misspelling_of(name: str, known: Collection[str]) -> str | None:
    """The name that differs by one letter, or by two if it is long. Letter case does not count."""
    edits, nearest = min((OSA.distance(name.lower(), other.lower()), other) for other in known)
    return nearest if edits <= (2 if len(name) >= _LONG_NAME else 1) else None


def _at(file: SpecFile[Spec], keys: Keys, name: str, message: str) -> Problem:
    queries = (query for written_at, query in file.spec.cypher_queries() if written_at == keys)
    offset = next((found[name] for found in map(names_read, queries) if name in found), None)
    return file.document.problem(keys, message, offset)

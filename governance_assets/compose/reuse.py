"""Offers the results of existing specs to the planner, as cheap components."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from governance_assets.compose.components import SAVED_TO, SpecComponent, carried
from governance_assets.compose.graph_names import GraphNames
from governance_assets.compose.library import Library
from governance_assets.compose.planning.model import Pattern
from governance_assets.compose.planning.syntax import parse_request
from governance_assets.compose.planning.terms import TYPE, Triple, substitute
from governance_assets.compose.request import ResolvedRequest, Value, resolve_request
from governance_assets.errors import GovernanceError
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.pipeline.hocon.problems import Place, SpecError
from governance_assets.pipeline.models.clustering import Clustering
from governance_assets.pipeline.persist.config import Annotation, Edge, Node
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile

_COST = 0.5


@dataclass(frozen=True)
class Reusable:
    component: SpecComponent
    conditions: frozenset[tuple[str, Value]] = frozenset()

    def suits(self, request: ResolvedRequest, library: Library) -> bool:
        """Entailment alone would take the groups of some tables for the groups of all."""
        asked = {predicate for predicate, _ in request.conditions}
        for condition in self.conditions ^ request.conditions:
            word, surplus = library.properties.get(condition[0]), condition in self.conditions
            if word and word.narrows:
                # Rows can be left out afterwards, but days cannot.
                if surplus or not isinstance(condition[1], str):
                    return False
            elif surplus:
                if word and word.exact and condition[0] in asked:
                    return False
            elif not self.component.inputs and condition[0] not in (TYPE, SAVED_TO):
                return False
        # A result has only the subjects for which all its columns are known, so it is no list of them all.
        triples = () if self.component.inputs else self.component.output.triples
        rows = {s for s, p, o in triples if p == TYPE and o in CORE_LABELS}
        said = {p for s, p, o in triples if rows & {s, o}} - {"named"}
        return said <= {p for _, p, _ in request.normalised.triples}


def persisted(file: SpecFile[Spec]) -> Iterator[Reusable]:
    """What the `persist` block says by itself."""
    graph = file.spec.persist.graph
    nodes = {node.label: node for node in graph.nodes if node.label not in CORE_LABELS}
    for edge in graph.edges:
        if edge.type not in CORE_EDGE_TYPES and not {edge.source.label, edge.target.label} <= nodes.keys():
            yield Reusable(_edge(file, edge, nodes))
    for annotation in graph.properties:
        yield from (Reusable(_property(file, annotation, name)) for name in annotation.properties)


def provided(file: SpecFile[Spec], library: Library, words: set[str], known: GraphNames) -> Reusable | None:
    """What `provides` says of the table `result`. Raises `SpecError`."""
    if not file.spec.provides:
        return None
    try:
        parse_request(file.spec.provides, "in the text", library.ontology)
    except GovernanceError as error:
        raise SpecError([file.document.problem(["provides"], str(error))]) from None
    try:
        request = resolve_request(file.spec.provides, "provides", library, known, words)
    except GovernanceError:
        # It speaks of a role or a word that has since gone, which must not stop other requests.
        return None
    exemplars = {variable: f"__{variable[1:]}" for variable in request.normalised.variables}
    output = Pattern(
        tuple(exemplars[element] for element in request.normalised.elements),
        tuple(substitute(triple, exemplars) for triple in request.normalised.triples),
    )
    columns = ", ".join(f'"{element[2:]}" AS "{element}"' for element in output.elements)
    query = {"spec": file.name, "stages": [{"type": "sql", "query": f"SELECT {columns} FROM input"}]}
    fragment = {"retrieve": {"queries": {"reused": query}}}
    component = _part(file, "result", (), output, fragment)
    return Reusable(component, request.conditions)


def _part(
    file: SpecFile[Spec], what: str, inputs: tuple[Pattern, ...], output: Pattern, fragment: Any
) -> SpecComponent:
    description = f"Reuses {what} of the spec {file.name}"
    place = Place(*file.document.locate(["persist"] if inputs else ["provides"]))
    return SpecComponent(
        f"{file.name}/{what}", description, _COST, inputs, output, fragment, place, reuses=file.name
    )


def _reading(
    file: SpecFile[Spec],
    what: str,
    label: str | None,
    adds: list[Triple],
    match: str,
    columns: dict[str, str],
) -> SpecComponent:
    inputs = (Pattern(("?row",), (("?row", TYPE, label or "Subject"),)),)
    returned = ", ".join(f"{value} AS {column}" for column, value in columns.items())
    query = {"cypher": f"{match}\nRETURN n.uid AS ?row, {returned}", "schema": {"?row": "string"}}
    fragment = {"depends_on": [file.name], "retrieve": {"queries": {"reused": query}}}
    return _part(file, what, inputs, carried(inputs, tuple(adds)), fragment)


def _edge(file: SpecFile[Spec], edge: Edge, nodes: dict[str, Node]) -> SpecComponent:
    backwards = edge.source.label in nodes
    near, far = (edge.target, edge.source) if backwards else (edge.source, edge.target)
    other = f"__{(far.label or 'linked').lower()}"
    adds = [(other, edge.type, "?row") if backwards else ("?row", edge.type, other)]
    adds += [(other, "named", f"{other}_name")]
    columns = {other: "m.uid", f"{other}_name": "m.name"}
    if node := nodes.get(far.label or ""):
        adds += [(other, TYPE, node.label), *((other, name, f"{other}_{name}") for name in node.properties)]
        columns |= {f"{other}_{name}": f"m.`{name}`" for name in node.properties}
        models = file.spec.train.models
        # A spec that describes itself may have narrowed its subjects, which its edges do not show.
        if node.key == "cluster" and models and isinstance(models[0], Clustering) and not file.spec.provides:
            topics = all(model.type == "lda" for model in models)
            adds.append(("?row", "hasTopic" if topics else "inGroup", other))
    ends = [f"(n:`{near.label}`)" if near.label else "(n)", f"(m:`{far.label}`)" if far.label else "(m)"]
    match = f"-[:`{edge.type}`]->".join(ends[:: -1 if backwards else 1])
    return _reading(file, edge.type, near.label, adds, f"MATCH {match}", columns)


def _property(file: SpecFile[Spec], annotation: Annotation, name: str) -> SpecComponent:
    node = f"(n:`{annotation.label}`)" if annotation.label else "(n)"
    match = f"MATCH {node} WHERE n.`{name}` IS NOT NULL"
    adds = [("?row", name, f"__{name}")]
    return _reading(file, name, annotation.label, adds, match, {f"__{name}": f"n.`{name}`"})

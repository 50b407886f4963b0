"""Parses a request, plans it, and writes the spec, for one project."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from governance_assets.compose.assembly import Assembly
from governance_assets.compose.components import SAVED_TO
from governance_assets.compose.flows import Flow, plan_flows
from governance_assets.compose.graph_names import GraphNames
from governance_assets.compose.hocon_text import HoconWriter
from governance_assets.compose.library import Library
from governance_assets.compose.planning.terms import TYPE, is_literal, is_name, is_variable, show, text_of
from governance_assets.compose.pruning import prune
from governance_assets.compose.request import ResolvedRequest, glossary_ontology, resolve_request
from governance_assets.compose.reuse import Reusable, persisted, provided
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.dependencies import order_specs
from governance_assets.pipeline.hocon.document import read_generated
from governance_assets.pipeline.hocon.problems import Place, Problem, SpecError, key_path
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile, spec_file


@dataclass(frozen=True)
class Composed:
    flow: Flow
    text: str
    file: SpecFile[Spec]


@dataclass(frozen=True)
class Composer:
    library: Library
    known: GraphNames
    specs: Mapping[str, SpecFile[Spec]]
    """Those that may be reused."""

    def reusable(self) -> list[Reusable]:
        found = [one for file in self.specs.values() for one in persisted(file)]
        described = (provided(file, self.library, _words(found), self.known) for file in self.specs.values())
        return [*found, *filter(None, described)]

    def read(self, text: str, origin: str) -> ResolvedRequest:
        return resolve_request(text, origin, self.library, self.known, _words(self.reusable()))

    def flows(self, request: ResolvedRequest, count: int = 1) -> Iterator[Flow]:
        """Cheapest first. With none, raises the planner's explanation."""
        components = [
            one
            for component in self.library.components.values()
            for one in component.instances(request.values)
        ]
        components += [one.component for one in self.reusable() if one.suits(request, self.library)]
        used = {term for component in components for term in component.output.terms}
        ontology = self.library.ontology | glossary_ontology(self.known, self.library, used)
        try:
            yield from plan_flows(
                request.normalised, prune(components, request, self.library, ontology), ontology, count
            )
        except GovernanceError as error:
            raise GovernanceError("\n".join([str(error), *self._advice(request)])) from None

    def write(
        self, request: ResolvedRequest, flow: Flow, place: Place, settings: Mapping[str, Any]
    ) -> Composed:
        """The spec for the file at `place`. `settings` are its own top-level keys."""
        assembly = Assembly(flow, place.file)
        values: dict[str, Any] = (
            assembly.values | dict(settings) | {"provides": _provides(request, assembly.produced)}
        )
        notes = {
            keys: f"{component.name}: {component.description}."
            for keys, component in assembly.origins.items()
        }
        notes["provides",] = "What `result` holds, so that other requests can reuse it. Keep it true."
        notes["train", "after", len(values["train"]["after"]) - 1] = "The columns that were asked for."
        text = HoconWriter(notes, self.library.environment).text(values)
        try:
            return Composed(flow, text, spec_file(place.file.stem, read_generated(text, place), Spec))
        except SpecError as error:
            raise SpecError(_at_component(problem, assembly) for problem in error.problems) from None

    def _advice(self, request: ResolvedRequest) -> Iterator[str]:
        for triple in request.written.triples:
            word = self.library.properties.get(triple[1])
            typed = any((s, p) == (triple[2], TYPE) for s, p, _ in request.written.triples)
            if word and word.narrows and is_variable(triple[2]) and not typed:
                yield f"{show(triple)} needs a value, as in {word.example}."
        yield "`governance compose --vocabulary` lists what can be asked for."


def reusable_by(
    name: str, specs: Mapping[str, SpecFile[Spec]], others: Collection[str]
) -> dict[str, SpecFile[Spec]]:
    """The specs that need neither the spec `name` nor any of `others`, which exist but are not loaded."""
    upstream = order_specs(specs, dict.fromkeys([name, *others], ())).upstream
    needing = {name}
    for other, needs in upstream.items():
        spec = specs[other].spec
        named = {*needs, *(spec.depends_on or ()), *(query.spec for query in spec.retrieve.queries.values())}
        needing |= {other} if named & needing else set()
    return {other: specs[other] for other in sorted(upstream) if other not in needing}


def _words(reusable: list[Reusable]) -> set[str]:
    return {term for one in reusable for term in one.component.output.terms if is_name(term)}


def _provides(request: ResolvedRequest, columns: Collection[str]) -> str:
    triples = [triple for triple in request.written.triples if triple[1] != SAVED_TO]
    added = [f"?{column}" for column in columns if f"?{column}" not in request.written.variables]
    triples += [(variable.removesuffix("_name"), "named", variable) for variable in added]
    statements = (
        show((s, "a" if p == TYPE else p, text_of(o) if is_literal(o) and o.endswith("^^xsd:integer") else o))
        for s, p, o in triples
    )
    return f"PRODUCE {', '.join([*request.written.elements, *added])}\nWHERE " + ",\n      ".join(statements)


def _at_component(problem: Problem, assembly: Assembly) -> Problem:
    """A mistake in the whole, placed at the component that brought it in."""
    for keys, component in assembly.origins.items():
        if f"{problem.key}.".startswith(f"{key_path(keys)}."):
            return Problem(
                *component.place, f"components.{component.name}", f"{problem.key}: {problem.message}"
            )
    return problem

"""A component of the library: its signature for the planner, and the fragment that it adds to a spec."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from governance_assets.compose.config import ComponentConfig
from governance_assets.compose.planning.model import Component, Pattern
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.syntax import parse_pattern
from governance_assets.compose.planning.terms import TYPE, Triple, is_exemplar, is_variable, show, substitute
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.pipeline.hocon.document import Document
from governance_assets.pipeline.hocon.problems import Place, SpecError

SAVED_TO = "savedTo"
LISTED = "Listed"
"""The class of rows from which no branch has started yet."""


def subjects(triples: Iterable[Triple]) -> tuple[str, ...]:
    """The variables and exemplars of which something is said."""
    return tuple(dict.fromkeys(s for s, _, _ in triples if is_variable(s) or is_exemplar(s)))


@dataclass(frozen=True)
class SpecComponent:
    name: str
    description: str
    cost: float
    inputs: tuple[Pattern, ...]
    output: Pattern
    fragment: Mapping[str, Any] | None
    place: Place
    parameters: Mapping[str, list[str]] = field(default_factory=dict)
    """The kinds of value that each parameter takes."""
    arguments: Mapping[str, str | int | float] = field(default_factory=dict)
    new_rows: bool = False
    reuses: str | None = None
    """The spec whose results it reads."""

    @property
    def constants(self) -> dict[str, str]:
        """A name for each new column of which nothing is said, so that making it twice changes nothing."""
        said = subjects(self.output.triples)
        plain = (term for term in self.output.terms if is_exemplar(term) and term not in said)
        return (
            {term: f"{term[2:]}~{self.name}" for term in plain}
            if self.inputs and self.fragment is not None
            else {}
        )

    @property
    def signature(self) -> Component:
        """The inputs and output as the planner sees them."""
        constants, inputs = self.constants, self.inputs
        elements = tuple(element for element in self.output.elements if element not in constants)
        triples = tuple(substitute(triple, constants) for triple in self.output.triples)
        if self.fragment is not None and not inputs:
            triples += tuple((row, TYPE, LISTED) for row in elements if row in subjects(triples))
        elif self.fragment is not None and [len(pattern.elements) for pattern in inputs] == [1]:
            # Filters come first, and then a branch starts. Otherwise steps could pile up in any order.
            (row,) = inputs[0].elements
            if elements != (row,) or "retrieve" in self.fragment:
                inputs = (Pattern((row,), (*inputs[0].triples, (row, TYPE, LISTED))),)
                triples += ((row, TYPE, LISTED),) if elements == (row,) else ()
        given = ", ".join(map(str, self.arguments.values()))
        name = f"{self.name}({given})" if given else self.name
        return Component(name, self.cost, inputs, (Pattern(elements, triples),))

    @property
    def saves(self) -> bool:
        return any(predicate == SAVED_TO for _, predicate, _ in self.output.triples)

    def slots(self) -> dict[str, str]:
        """The property whose object gives each parameter its value."""
        return {o[1:]: p for _, p, o in self.output.triples if is_variable(o) and o[1:] in self.parameters}

    def instances(self, values: Mapping[str, Mapping[str, str | int | float]]) -> Iterator["SpecComponent"]:
        """One for each choice of parameters. `values` holds a request's objects, by property."""
        slots = self.slots()
        for choice in product(*(values.get(predicate, {}).items() for predicate in slots.values())):
            terms = {f"?{name}": term for name, (term, _) in zip(slots, choice, strict=True)}
            arguments = {name: value for name, (_, value) in zip(slots, choice, strict=True)}
            description = self.description
            for name, value in arguments.items():
                description = description.replace(f"${name}", str(value))
            triples = tuple(substitute(triple, terms) for triple in self.output.triples)
            output = Pattern(self.output.elements, triples)
            yield replace(self, description=description, output=output, arguments=arguments)


def carried(inputs: tuple[Pattern, ...], adds: tuple[Triple, ...]) -> Pattern:
    """The output of a step that only adds: every exemplar is a new column."""
    elements = [
        *(element for pattern in inputs for element in pattern.elements),
        *subjects(adds),
        *filter(is_exemplar, Pattern((), adds).terms),
    ]
    triples = [*(triple for pattern in inputs for triple in pattern.triples), *adds]
    return Pattern(tuple(dict.fromkeys(elements)), tuple(dict.fromkeys(triples)))


def read_component(
    name: str, given: ComponentConfig, document: Document, ontology: Ontology
) -> SpecComponent:
    """Raises `SpecError`."""

    def invalid(message: str, *keys: str | int) -> SpecError:
        return SpecError([document.problem(("components", name, *keys), message)])

    def pattern(text: str, elements: list[str] | None, *keys: str | int) -> Pattern:
        try:
            found = parse_pattern(elements or (), text, "in the pattern", ontology)
        except GovernanceError as error:
            raise invalid(str(error), *keys) from None
        return found if elements is not None else Pattern(subjects(found.triples), found.triples)

    inputs = tuple(pattern(one.where, one.elements, "inputs", at) for at, one in enumerate(given.inputs))
    whole = carried(inputs, pattern(given.output.adds, [], "output", "adds").triples)
    removed = pattern(given.output.removes, [], "output", "removes").triples
    for triple in removed:
        if not any(triple in one.triples for one in inputs):
            raise invalid(f"no input has {show(triple)}, so it cannot be removed.", "output", "removes")
    for term in given.output.without:
        if term not in whole.elements:
            raise invalid(f"there is no `{term}`.{did_you_mean(term, whole.elements)}", "output", "without")
    gone = {*given.output.without}
    output = Pattern(
        tuple(element for element in whole.elements if element not in gone),
        tuple(triple for triple in whole.triples if triple not in removed and gone.isdisjoint(triple)),
    )
    component = SpecComponent(
        name,
        given.description or name,
        given.cost,
        inputs,
        output,
        document.public_values["components"][name].get("spec"),
        Place(*document.locate(("components", name))),
        given.parameters,
        new_rows=given.output.new_rows,
    )
    for unused in sorted(given.parameters.keys() - component.slots().keys()):
        message = f"`output.adds` has no statement that ends in `${unused}`, so no request can set it."
        raise invalid(message, "parameters", unused)
    try:
        _ = next(component.instances({slot: {"Any": ""} for slot in component.slots().values()})).signature
    except GovernanceError as error:
        raise invalid(str(error).partition("`: ")[2], "output") from None
    return component

"""The planner's input: patterns, components and requests."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.terms import Triple, is_exemplar, is_name, is_variable
from governance_assets.errors import GovernanceError, did_you_mean


@dataclass(frozen=True)
class Pattern:
    """A message: the data elements that it holds, and what is true of them."""

    elements: tuple[str, ...]
    triples: tuple[Triple, ...]

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.elements, *(term for triple in self.triples for term in triple))))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(filter(is_variable, self.terms))


@dataclass(frozen=True)
class Request(Pattern):
    """The stream that is wanted. Its elements are the variables after PRODUCE."""


@dataclass(frozen=True)
class Component:
    """A step that a dataflow may take. A source has no inputs."""

    name: str
    cost: float
    inputs: tuple[Pattern, ...]
    outputs: tuple[Pattern, ...]

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise GovernanceError(f"Component `{self.name}`: {problem}")

    def _problem(self) -> str | None:
        if not 0 <= self.cost < math.inf:
            return f"its cost is {self.cost}. Give a number that is 0 or more."
        if not self.outputs:
            return "it has no output. Describe what it produces."
        read = [term for pattern in self.inputs for term in pattern.terms]
        for term in filter(is_exemplar, read):
            return f"an input holds the exemplar `{term}`. Write the variable `?{term[2:]}`."
        for term in (term for pattern in self.outputs for term in pattern.variables if term not in read):
            hint = did_you_mean(term, filter(is_variable, read)) or f" A new object is `__{term[1:]}`."
            return f"an output uses `{term}`, which no input binds.{hint}"
        return None


def vocabulary(components: Iterable[Component], ontology: Ontology) -> frozenset[str]:
    """Every name that the components or the ontology use."""
    used = {term for c in components for pattern in (*c.inputs, *c.outputs) for term in pattern.terms}
    return frozenset(filter(is_name, used.union(*ontology.triples)))

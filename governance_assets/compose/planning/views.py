"""What an input sees of a stream: the values that matter to its component, and the statements it will carry.

Many streams give one view. Components are applied to views, which keeps joins from multiplying.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from governance_assets.compose.planning.model import Component, Pattern
from governance_assets.compose.planning.plans import Stream
from governance_assets.compose.planning.terms import Substitution, Triple, substitute
from governance_assets.compose.planning.transformation import carried


class ViewMatch(NamedTuple):
    view: int
    values: Substitution
    kinds: Substitution


@dataclass(eq=False)
class InputMatcher:
    """The inputs that see every stream alike, so that they are matched once."""

    pattern: Pattern
    passed: Pattern
    variables: tuple[str, ...]
    inputs: list[tuple[int, int]] = field(default_factory=list)
    """The number of each component, and of its input."""
    views: dict[object, int] = field(default_factory=dict)
    view_matches: list[ViewMatch] = field(default_factory=list)

    def view(self, stream: Stream, values: Substitution) -> tuple[Substitution, frozenset[Triple]]:
        kept = frozenset(carried(self.pattern, self.passed, stream, values))
        read = {substitute(triple, values) for triple in self.pattern.triples}
        return {name: values[name] for name in self.variables}, kept - read


def matchers_of(components: Sequence[Component]) -> list[list[InputMatcher]]:
    """The matcher of each input of each component."""
    known: dict[object, InputMatcher] = {}
    matchers: list[list[InputMatcher]] = [[] for _ in components]
    for number, component in enumerate(components):
        elements = {element for output in component.outputs for element in output.elements}
        for slot, pattern in enumerate(component.inputs):
            others = {t for n, other in enumerate(component.inputs) if n != slot for t in other.variables}
            used = others.union(*(output.variables for output in component.outputs))
            # What this input matches is also removed from what the others carry, so then every value matters.
            variables = tuple(name for name in pattern.variables if name in used or others & elements)
            passed = Pattern(tuple(name for name in pattern.variables if name in elements), ())
            matcher = known.setdefault((pattern, passed, variables), InputMatcher(pattern, passed, variables))
            matcher.inputs.append((number, slot))
            matchers[number].append(matcher)
    return matchers

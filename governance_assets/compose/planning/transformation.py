"""Applies a component to its input streams, as a graph transformation."""

from collections.abc import Sequence

from governance_assets.compose.planning.model import Component, Pattern
from governance_assets.compose.planning.plans import Stream
from governance_assets.compose.planning.terms import Substitution, Triple, substitute


def transform(component: Component, streams: Sequence[Stream], values: Substitution) -> tuple[Stream, ...]:
    """The outputs, given a value for each of the component's variables and exemplars."""
    outputs = []
    for output in component.outputs:
        kept: set[Triple] = set()
        for pattern, stream in zip(component.inputs, streams, strict=True):
            kept.update(carried(pattern, output, stream, values))
        kept -= {substitute(triple, values) for pattern in component.inputs for triple in pattern.triples}
        kept |= {substitute(triple, values) for triple in output.triples}
        outputs.append(Stream(frozenset(values[element] for element in output.elements), frozenset(kept)))
    return tuple(outputs)


def carried(pattern: Pattern, output: Pattern, stream: Stream, values: Substitution) -> list[Triple]:
    """What a stream says of the elements that pass from its input to this output."""
    passed = {values[element] for element in output.elements if element in pattern.terms}
    return [triple for triple in stream.triples if triple[0] in passed or triple[2] in passed]

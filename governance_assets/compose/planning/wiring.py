"""Validates a candidate plan with its real exemplars, and records why each connection holds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from governance_assets.compose.planning.model import Component, Pattern, Request
from governance_assets.compose.planning.plans import Connection, Plan, Step
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.terms import Substitution, is_exemplar
from governance_assets.compose.planning.transformation import transform


class Wire(NamedTuple):
    """From a step's output to a step's input. Step 0 is the request."""

    consumer: int
    slot: int
    producer: int
    output: int


def realise(
    request: Request, components: Mapping[int, Component], wires: Sequence[Wire], reasoner: Reasoner
) -> Plan | None:
    """The plan, or None if no substitutions make every connection hold."""
    feeds = {step: sorted(wire for wire in wires if wire.consumer == step) for step in (0, *components)}
    order: list[int] = []
    closure = cache(reasoner.closure)

    def visit(step: int) -> None:
        if step not in order:
            for wire in feeds[step]:
                visit(wire.producer)
            order.append(step)

    def connect(
        inputs: list[tuple[Pattern, Wire]], done: tuple[Step, ...], bound: Substitution
    ) -> Iterator[tuple[tuple[Connection, ...], Substitution]]:
        if not inputs:
            yield (), bound
            return
        pattern, wire = inputs[0]
        producer = order.index(wire.producer)
        stream = done[producer].outputs[wire.output]
        facts = closure(stream.triples)
        for values in facts.matches(pattern, stream.elements, bound):
            own = {variable: values[variable] for variable in pattern.variables}
            reasons = tuple(reasoner.reason(triple, own, facts) for triple in pattern.triples)
            for others, everything in connect(inputs[1:], done, values):
                yield (Connection(producer, wire.output, stream, own, reasons), *others), everything

    def finish(done: tuple[Step, ...]) -> Iterator[Plan]:
        step = order[len(done)]
        if step == 0:
            for (result,), values in connect([(request, feeds[0][0])], done, {}):
                yield Plan(done, result, {variable: values[variable] for variable in request.elements})
            return
        component = components[step]
        new = {
            t: f"{t}#{len(done) + 1}" for output in component.outputs for t in output.terms if is_exemplar(t)
        }
        tried = set()
        for inputs, values in connect(list(zip(component.inputs, feeds[step], strict=True)), done, new):
            outputs = transform(component, [connection.stream for connection in inputs], values)
            if outputs not in tried:
                tried.add(outputs)
                yield from finish((*done, Step(component, inputs, outputs, values)))

    visit(0)
    return next(finish(()), None)

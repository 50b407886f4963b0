"""A* from the request back to the sources. Each open input takes a stream of the plan, or a new step."""

import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from governance_assets.compose.planning import shapes
from governance_assets.compose.planning.bounds import GOAL, Bounds
from governance_assets.compose.planning.model import Component, Pattern, Request
from governance_assets.compose.planning.plans import Connection, Plan, Step
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.space import LINK, Space, Transition
from governance_assets.compose.planning.terms import Substitution, is_exemplar
from governance_assets.compose.planning.transformation import transform

# Going round a loop matters only to get other objects of the same kind.
_MOST_ROUNDS = 2
# The request's view of any shape that answers it.
_ANSWER = -3


class Wire(NamedTuple):
    """From a step's output to a step's input. Step 0 is the request."""

    consumer: int
    slot: int
    producer: int
    output: int


def realise(
    request: Request, components: Mapping[int, Component], wires: Sequence[Wire], reasoner: Reasoner
) -> Plan | None:
    """The plan with its real exemplars and reasons, or None if its connections cannot all hold."""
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


class _Need(NamedTuple):
    step: int
    slot: int
    path: tuple[int, ...]
    """The views from the request down to the one that is needed."""
    rest: int
    """The weight along that path that no landmark has taken."""


class _Draft(NamedTuple):
    moves: tuple[int, ...]
    wires: tuple[Wire, ...]
    needs: tuple[_Need, ...]
    weight: int = 0
    rest: int = 0
    met: frozenset[int] = frozenset()
    unmet: int = 0
    """The shares of the landmarks that are not in `met`."""


class Search:
    def __init__(self, space: Space, request: Request, reasoner: Reasoner, effort: int) -> None:
        self._space, self._request, self._reasoner, self._effort = space, request, reasoner, effort
        answers = (Transition(LINK, 0, (shape,), (_ANSWER,)) for shape in space.answers)
        bounds = self._bounds = Bounds([*space.moves, *answers, Transition(LINK, 0, (_ANSWER,), (GOAL,))])
        self._shapes: dict[int, set[int]] = defaultdict(set)
        """The shapes that give each view."""
        for move in bounds.moves:
            if move.component == LINK:
                self._shapes[move.outputs[0]].add(move.inputs[0])
        self.unknown_from: float = math.inf
        self.limit = ""

    def plans(self) -> Iterator[Plan]:
        """Plans in order of weight, but for those that use all the components of an earlier one."""
        bounds, order = self._bounds, itertools.count()
        found: list[Counter[int]] = []
        start = _Draft(
            (bounds.producers[GOAL][0],), (), (_Need(0, 0, (_ANSWER,), 0),), unmet=sum(bounds.shares)
        )
        queue = [(0, 0, 0, start)]
        while queue:
            estimate, _, _, draft = heapq.heappop(queue)
            if self._effort < 0:
                self._cut(estimate, "too many dataflows had to be compared")
                return
            used = [bounds.moves[move].component for move in draft.moves]
            if found and any(map(Counter(used).__ge__, found)):
                continue
            if not draft.needs:
                self._effort -= 10 * len(used)
                steps = {step: self._space.components[number] for step, number in enumerate(used) if step}
                if plan := realise(self._request, steps, draft.wires, self._reasoner):
                    found.append(Counter(used))
                    yield plan
                continue
            for child in itertools.chain(self._sharing(draft), self._adding(draft)):
                self._effort -= 1
                ahead = self._ahead(child)
                heapq.heappush(queue, (max(estimate, child.weight + ahead), ahead, -next(order), child))

    def _ahead(self, draft: _Draft) -> int:
        deepest = max((need.rest + self._bounds.depths[need.path[-1]] for need in draft.needs), default=0)
        return draft.unmet + max(0, deepest - draft.rest)

    def _sharing(self, draft: _Draft) -> Iterator[_Draft]:
        need = draft.needs[-1]
        downstream = {need.step}
        while more := {wire.consumer for wire in draft.wires if wire.producer in downstream} - downstream:
            downstream |= more
        for step, move in enumerate(draft.moves):
            for output, shape in enumerate(self._bounds.moves[move].outputs):
                if shape in self._shapes[need.path[-1]] and step not in downstream:
                    wire = Wire(need.step, need.slot, step, output)
                    yield draft._replace(wires=(*draft.wires, wire), needs=draft.needs[:-1])

    def _adding(self, draft: _Draft) -> Iterator[_Draft]:
        bounds, need, step = self._bounds, draft.needs[-1], len(draft.moves)
        for index in sorted({i for shape in self._shapes[need.path[-1]] for i in bounds.producers[shape]}):
            move = bounds.moves[index]
            if not move.inputs and index in draft.moves:
                continue
            repeated = [view for view in move.inputs if view in need.path]
            if not all(map(self._identity_matters, repeated)):
                continue
            met = [landmark for landmark in bounds.landmarks[index] if landmark not in draft.met]
            rest = bounds.rest[index]
            needs = [
                _Need(step, n, (*need.path, view), need.rest + rest) for n, view in enumerate(move.inputs)
            ]
            child = _Draft(
                moves=(*draft.moves, index),
                wires=draft.wires,
                needs=(*draft.needs[:-1], *needs),
                weight=draft.weight + move.weight,
                rest=draft.rest + rest,
                met=draft.met.union(met),
                unmet=draft.unmet - sum(bounds.shares[landmark] for landmark in met),
            )
            if any(need.path.count(view) > _MOST_ROUNDS for view in repeated):
                self._cut(child.weight + self._ahead(child), "components feed each other in a loop")
                continue
            for output, shape in enumerate(move.outputs):
                if shape in self._shapes[need.path[-1]]:
                    yield child._replace(wires=(*draft.wires, Wire(need.step, need.slot, step, output)))

    def _identity_matters(self, view: int) -> bool:
        """Whether a join could tell two streams with this view apart."""
        return any(
            shapes.kind(term) in self._space.identified for term in shapes.made_in(self._space.shapes[view])
        )

    def _cut(self, weight: int, limit: str) -> None:
        if weight < self.unknown_from:
            self.unknown_from, self.limit = weight, limit

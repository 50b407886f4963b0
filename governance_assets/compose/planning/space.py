"""Forward search from the sources to every shape of stream that can be produced, cheapest first."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from governance_assets.compose.planning import shapes
from governance_assets.compose.planning.facts import Facts, Topic, topic
from governance_assets.compose.planning.model import Component, Pattern, Request
from governance_assets.compose.planning.plans import Stream
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.terms import Substitution, Triple, substitute
from governance_assets.compose.planning.transformation import carried, transform

# Components that feed each other can add objects to a stream without end.
MOST_OBJECTS = 16
# The effort of comparing two matches and of finding one, where applying a component takes 1.
_COMPARISON = 0.02
_MATCH = 0.3
LINK = -1


class ViewMatch(NamedTuple):
    view: int
    values: Substitution
    kinds: Substitution


@dataclass(eq=False)
class InputMatcher:
    """The inputs that see every stream alike, so that they are matched once.

    A view is what an input sees of a stream: the values that matter to its component, and the statements it
    will carry. Many streams give one view. Components are applied to views, so joins do not multiply.
    """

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


class Transition(NamedTuple):
    """A component that turns views into shapes, or a LINK from a shape to a view of it. All go by number."""

    component: int
    weight: int
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


class _EffortSpentError(Exception):
    pass


def weight(component: Component) -> int:
    """The cost as an integer, so that sums are exact. Among equal costs, fewer steps weigh less."""
    return round(component.cost * 1e6) * 1000 + 1


class Space:
    def __init__(
        self, request: Request, components: Sequence[Component], reasoner: Reasoner, effort: int
    ) -> None:
        self.components = components
        self.shapes: list[Stream] = []
        """Shapes and views, by number."""
        self.facts: dict[int, Facts] = {}
        """The closure of each shape that has been reached."""
        self.moves: dict[Transition, None] = {}
        self.cheapest: dict[int, Transition] = {}
        self.answers: list[int] = []
        """The shapes that match the request."""
        self.identified: set[str] = set()
        self.unknown_from: float = math.inf
        """The weight from which a limit may have hidden plans."""
        self.limit = ""
        self._request, self._reasoner, self._effort = request, reasoner, float(effort)
        self._numbers: dict[Stream, int] = {}
        self._depths: list[float] = []
        self._queue: list[tuple[int, int, int]] = []
        self._new = [shapes.new_exemplars(component, n) for n, component in enumerate(components)]
        self._most = max(MOST_OBJECTS, 2 * max(map(len, self._new), default=0))
        self._inputs = matchers_of(components)
        self._readers: dict[Topic | None, list[tuple[InputMatcher, set[Topic | None]]]] = {}
        for matcher in dict.fromkeys(matcher for inputs in self._inputs for matcher in inputs):
            needed = set(map(topic, matcher.pattern.triples)) - reasoner.base.topics - {None}
            key = min(needed, key=lambda each: (len(self._readers.get(each, ())), each), default=None)
            self._readers.setdefault(key, []).append((matcher, needed))
        for number, component in enumerate(components):
            if not component.inputs:
                self._record(number, (), transform(component, (), self._new[number]), 0)

    @property
    def frontier(self) -> float:
        """A plan that needs a move which is yet to be found weighs at least this."""
        return self._queue[0][1] if self._queue else math.inf

    @property
    def spent(self) -> bool:
        return self._effort < 0

    def advance(self) -> None:
        """Offers the cheapest waiting shape to the request and to every input."""
        _, depth, number = heapq.heappop(self._queue)
        if number in self.facts:
            return
        stream = self.shapes[number]
        facts = self.facts[number] = self._reasoner.closure(stream.triples)
        if next(facts.matches(self._request, stream.elements, {}), None) is not None:
            self.answers.append(number)
        offers = (offer for key in facts.topics | {None} for offer in self._readers.get(key, ()))
        matchers = [matcher for matcher, needed in offers if needed <= facts.topics]
        try:
            for matcher in sorted(matchers, key=lambda matcher: matcher.inputs[0]):
                for values in facts.matches(matcher.pattern, stream.elements, {}):
                    self._spend(_MATCH)
                    self._offer(matcher, number, values, depth)
        except _EffortSpentError:
            self._queue.clear()
            self._cut(depth, "too many kinds of stream can be produced")

    def _offer(self, matcher: InputMatcher, shape: int, values: Substitution, depth: int) -> None:
        values, kept = matcher.view(self.shapes[shape], values)
        view = matcher.views.setdefault((frozenset(values.items()), kept), len(self.shapes))
        link = Transition(LINK, 0, (shape,), (view,))
        self.moves[link] = None
        if view < len(self.shapes):
            return
        self.shapes.append(Stream(frozenset(values.values()), kept))
        self._depths.append(depth)
        self.cheapest[view] = link
        fit = ViewMatch(view, values, {name: shapes.kind(value) for name, value in values.items()})
        matcher.view_matches.append(fit)
        for component, slot in matcher.inputs:
            view_matches = [each.view_matches for each in self._inputs[component]]
            for chosen in self._agreeing([*view_matches[:slot], [fit], *view_matches[slot + 1 :]], fit.kinds):
                self._apply(component, chosen, depth)

    def _agreeing(
        self, options: list[list[ViewMatch]], kinds: Substitution
    ) -> Iterator[tuple[ViewMatch, ...]]:
        if not options:
            yield ()
        elif all(options):
            self._spend(_COMPARISON * len(options[0]))
            for fit in options[0]:
                if all(kinds.get(name, kind) == kind for name, kind in fit.kinds.items()):
                    yield from ((fit, *rest) for rest in self._agreeing(options[1:], {**kinds, **fit.kinds}))

    def _apply(self, number: int, view_matches: tuple[ViewMatch, ...], depth: int) -> None:
        component = self.components[number]
        matches = [(self.shapes[fit.view], fit.values) for fit in view_matches]
        for streams, values in shapes.joins(component, matches, self.identified):
            self._spend(1 + sum(len(stream.triples) for stream in streams) / 10)
            outputs = transform(component, streams, {**values, **self._new[number]})
            if any(len(shapes.made_in(output)) > self._most for output in outputs):
                self._cut(depth + weight(component), f"`{component.name}` keeps adding objects to a stream")
            else:
                self._record(number, tuple(fit.view for fit in view_matches), outputs, depth)

    def _record(self, component: int, inputs: tuple[int, ...], outputs: Sequence[Stream], depth: int) -> None:
        numbers = tuple(self._number(shapes.shape(output)) for output in outputs)
        move = Transition(component, weight(self.components[component]), inputs, numbers)
        self.moves[move] = None
        for number in numbers:
            if depth + move.weight < self._depths[number]:
                self._depths[number], self.cheapest[number] = depth + move.weight, move
                heapq.heappush(self._queue, (self._rank(number), depth + move.weight, number))

    def _rank(self, shape: int) -> int:
        return 0

    def _number(self, shape: Stream) -> int:
        if shape not in self._numbers:
            self._numbers[shape] = len(self.shapes)
            self.shapes.append(shape)
            self._depths.append(math.inf)
        return self._numbers[shape]

    def _spend(self, effort: float) -> None:
        self._effort -= effort
        if self._effort < 0:
            raise _EffortSpentError

    def _cut(self, depth: int, limit: str) -> None:
        if depth < self.unknown_from:
            self.unknown_from, self.limit = depth, limit


class NoveltyFirst(Space):
    """Prefers shapes that say something new, for when the cheap ones are too many to get past."""

    def __init__(
        self, request: Request, components: Sequence[Component], reasoner: Reasoner, effort: int
    ) -> None:
        self._said: set[object] = set()
        self._ranks: dict[int, int] = {}
        super().__init__(request, components, reasoner, effort)

    def _rank(self, shape: int) -> int:
        """0 for a statement that no earlier shape had, 1 for a new pair of statements, or else 2."""
        if shape not in self._ranks:
            said = sorted({tuple(map(shapes.kind, triple)) for triple in self.shapes[shape].triples})
            pairs = set(combinations(said, 2))
            self._ranks[shape] = self._said.issuperset(said) + self._said.issuperset([*said, *pairs])
            self._said.update(said, pairs)
        return self._ranks[shape]

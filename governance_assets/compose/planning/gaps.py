"""Why there is no plan: which pattern nothing produces, and which streams come closest."""

import heapq
from collections.abc import Iterator
from itertools import combinations, islice

from governance_assets.compose.planning.facts import Facts, topic
from governance_assets.compose.planning.model import Pattern
from governance_assets.compose.planning.plans import Gap, NearMiss
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.relevance import supplies
from governance_assets.compose.planning.space import LINK, Space, Transition
from governance_assets.compose.planning.terms import Substitution, Triple, is_exemplar, substitute

_MOST_GAPS = 6
_MOST_MISSES = 3
_MOST_SHAPES = 50
_MOST_SUBSETS = 300


def gaps(request: Pattern, space: Space, reasoner: Reasoner) -> tuple[Gap, ...]:
    """The request's gap, then those of the idle components that would fill it, and so on upstream."""
    applied = {move.component for move in space.moves}
    idle = {c: supplies(c, reasoner) for n, c in enumerate(space.components) if n not in applied}
    found = [_gap(None, request, space)]
    for gap in found:
        lacking = gap.unproducible or [triple for miss in gap.closest for triple in miss.missing]
        wanted = set(map(topic, lacking)) - {None}
        for component in sorted((c for c in idle if idle[c] & wanted), key=lambda c: -len(idle[c] & wanted)):
            if len(found) >= _MOST_GAPS:
                break
            del idle[component]
            inputs = [_gap(component.name, pattern, space) for pattern in component.inputs]
            found += [each for each in inputs if not each.closest or _faults(each.closest[0])] or inputs[:1]
    return tuple(found)


def _gap(component: str | None, pattern: Pattern, space: Space) -> Gap:
    held = {
        shape: [triple for triple in pattern.triples if next(facts.solutions([triple], {}), None) is not None]
        for shape, facts in space.facts.items()
    }
    anywhere = set().union(*held.values())
    topics = set(map(topic, pattern.triples))
    near = [shape for shape in held if topics & space.facts[shape].topics or not topics]
    promising = heapq.nlargest(_MOST_SHAPES, near, key=lambda shape: len(held[shape]))
    misses = [_miss(pattern, held[shape], shape, space) for shape in promising]
    misses.sort(key=lambda miss: (_faults(miss), -len(miss.instead)))
    closest = dict.fromkeys(miss for miss in misses if _faults(miss) == _faults(misses[0]))
    unproducible = tuple(triple for triple in pattern.triples if triple not in anywhere)
    return Gap(component, unproducible, tuple(closest)[:_MOST_MISSES])


def _faults(miss: NearMiss) -> int:
    return len(miss.missing) + len(miss.missing_elements)


def _miss(pattern: Pattern, held: list[Triple], shape: int, space: Space) -> NearMiss:
    stream, facts = space.shapes[shape], space.facts[shape]
    satisfied = next(
        part for part in _parts(held, facts) if next(facts.solutions(part, {}), None) is not None
    )

    def absent(values: Substitution) -> tuple[str, ...]:
        return tuple(
            name for name in pattern.elements if name in values and values[name] not in stream.elements
        )

    values = min(islice(facts.solutions(satisfied, {}), _MOST_SUBSETS), key=lambda each: len(absent(each)))
    missing = tuple(triple for triple in pattern.triples if triple not in satisfied)
    names = {
        t: t.partition("#")[0].partition("@")[0]
        for triple in stream.triples
        for t in triple
        if is_exemplar(t)
    }
    names |= {value: variable for variable, value in values.items() if is_exemplar(value)}
    instead = {
        substitute(triple, names)
        for triple in stream.triples - {substitute(each, values) for each in satisfied}
        if any(p == triple[1] and values.get(s, triple[0]) == triple[0] for s, p, _ in missing)
    }
    return NearMiss(
        tuple(_makers(shape, space, set())), satisfied, missing, tuple(sorted(instead)), absent(values)
    )


def _parts(triples: list[Triple], facts: Facts) -> Iterator[tuple[Triple, ...]]:
    """Subsets, the largest first. If there are too many, a last one that is sure to hold."""
    every = (part for size in range(len(triples), -1, -1) for part in combinations(triples, size))
    yield from islice(every, _MOST_SUBSETS)
    greedy: tuple[Triple, ...] = ()
    for triple in triples:
        if next(facts.solutions((*greedy, triple), {}), None) is not None:
            greedy += (triple,)
    yield greedy


def _makers(shape: int, space: Space, seen: set[Transition]) -> Iterator[str]:
    move = space.cheapest[shape]
    if move not in seen:
        seen.add(move)
        for each in move.inputs:
            yield from _makers(each, space, seen)
        if move.component != LINK:
            yield space.components[move.component].name

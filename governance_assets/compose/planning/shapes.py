"""Streams up to the names of their exemplars, so that the many ways to one kind of stream meet in one shape.

A source's exemplar is one particular thing, `__x@7`. One that a later step makes is known only by its kind,
the classes that it was given: `__Image#0`. Whether two of a kind in different streams are the same thing
depends on the dataflow, so both cases are followed here, and each finished plan is checked.
"""

from collections.abc import Iterator, Sequence

from governance_assets.compose.planning.model import Component
from governance_assets.compose.planning.plans import Stream
from governance_assets.compose.planning.terms import TYPE, Substitution, is_exemplar, substitute
from governance_assets.compose.planning.transformation import carried

Match = tuple[Stream, Substitution]


def is_made(term: str) -> bool:
    return is_exemplar(term) and "#" in term


def kind(term: str) -> str:
    return term.rpartition("#")[0] if is_made(term) else term


def made_in(stream: Stream) -> list[str]:
    return sorted(filter(is_made, stream.elements.union(*stream.triples)))


def new_exemplars(component: Component, number: int) -> dict[str, str]:
    names = [term for output in component.outputs for term in output.terms if is_exemplar(term)]
    if not component.inputs:
        return {name: f"{name}@{number}" for name in names}
    triples = {triple for output in component.outputs for triple in output.triples}
    classes = {name: sorted(o for s, p, o in triples if (s, p) == (name, TYPE)) for name in names}
    return {name: f"__{'+'.join(classes[name]) or name[2:]}#{name}" for name in names}


def shape(stream: Stream) -> Stream:
    """Numbers exemplars by their place in the graph. A tie can only leave one shape under two names."""
    made = made_in(stream)
    if not made:
        return stream
    kinds = {term: kind(term) for term in made}
    if len(set(kinds.values())) == len(made):
        return _rename(stream, {term: f"{kinds[term]}#0" for term in made})

    def place(term: str) -> object:
        around = sorted(substitute(t, {**kinds, term: ""}) for t in stream.triples if term in t)
        return kinds[term], term in stream.elements, around

    ordered = sorted(made, key=lambda term: repr(place(term)))
    return _rename(stream, {term: f"{kinds[term]}#{n}" for n, term in enumerate(ordered)})


def joins(
    component: Component, matches: Sequence[Match], identified: set[str]
) -> Iterator[tuple[list[Stream], Substitution]]:
    """The inputs under common names, once for each way in which their exemplars may coincide.

    The kinds of those that may coincide are added to `identified`.
    """

    def extend(
        streams: list[Stream], values: Substitution, earlier: list[str]
    ) -> Iterator[tuple[list[Stream], Substitution]]:
        slot = len(streams)
        if slot == len(matches):
            yield streams, values
            return
        stream, own = matches[slot]
        forced = {own[variable]: values[variable] for variable in own if variable in values}
        if len(set(forced.values())) < len(forced) or any(
            forced[own[v]] != values[v] for v in own if v in values
        ):
            return
        kept = [
            t for output in component.outputs for t in carried(component.inputs[slot], output, stream, own)
        ]
        visible = sorted(filter(is_made, set(own.values()).union(*kept)))
        apart = {term: f"{term}/{slot}" for term in made_in(stream)}
        for same in _pairings([term for term in visible if term not in forced], earlier, forced):
            identified.update(kind(term) for term in same if is_made(term))
            names = apart | same
            yield from extend(
                [*streams, _rename(stream, names)],
                {**values, **{variable: names.get(value, value) for variable, value in own.items()}},
                sorted({*earlier, *(names[term] for term in visible)}),
            )

    return iter([([matches[0][0]], matches[0][1])]) if len(matches) == 1 else extend([], {}, [])


def _pairings(terms: list[str], others: list[str], paired: dict[str, str]) -> Iterator[dict[str, str]]:
    if not terms:
        yield paired
        return
    yield from _pairings(terms[1:], others, paired)
    for other in others:
        if kind(other) == kind(terms[0]) and other not in paired.values():
            yield from _pairings(terms[1:], others, {**paired, terms[0]: other})


def _rename(stream: Stream, names: Substitution) -> Stream:
    return Stream(
        frozenset(names.get(element, element) for element in stream.elements),
        frozenset(substitute(triple, names) for triple in stream.triples),
    )

"""An indexed graph, and the matching of patterns against it."""

from collections.abc import Iterator, Sequence

from governance_assets.compose.planning.model import Pattern
from governance_assets.compose.planning.terms import TYPE, Substitution, Triple, is_variable, substitute

Topic = tuple[str, str]


def topic(triple: Triple) -> Topic | None:
    """What a statement is about: its class or its property. None if a variable leaves that open."""
    _, p, o = triple
    if is_variable(p) or (p == TYPE and is_variable(o)):
        return None
    return (p, o if p == TYPE else "")


class Facts:
    """Statements with the premises of each, on top of those of `base`."""

    def __init__(self, base: "Facts | None" = None) -> None:
        self.base = base
        self.premises: dict[Triple, tuple[Triple, ...]] = {}
        self.topics: set[Topic | None] = set()
        self._index: dict[tuple[str | None, str, str | None], list[Triple]] = {}

    def __contains__(self, triple: Triple) -> bool:
        return triple in self.premises or (self.base is not None and triple in self.base.premises)

    def add(self, triple: Triple, premises: tuple[Triple, ...] = ()) -> None:
        s, p, o = triple
        self.premises[triple] = premises
        self.topics.add(topic(triple))
        for key in ((None, p, None), (s, p, None), (None, p, o)):
            self._index.setdefault(key, []).append(triple)

    def find(self, s: str | None, p: str | None, o: str | None) -> list[Triple]:
        """The statements that have these terms, where None stands for any."""
        if p is None:
            own = [t for t in self.premises if s in (None, t[0]) and o in (None, t[2])]
        elif s is not None and o is not None:
            own = [(s, p, o)] if (s, p, o) in self.premises else []
        else:
            own = self._index.get((s, p, o), [])
        return own + self.base.find(s, p, o) if self.base else own

    def solutions(self, triples: Sequence[Triple], bound: Substitution) -> Iterator[Substitution]:
        """Every extension of `bound` under which all the triple patterns hold."""
        if not triples:
            yield bound
            return
        options = [
            self.find(*(None if is_variable(term) else term for term in substitute(triple, bound)))
            for triple in triples
        ]
        rarest = min(range(len(triples)), key=lambda index: len(options[index]))
        rest = [*triples[:rarest], *triples[rarest + 1 :]]
        for found in options[rarest]:
            extended = dict(bound)
            pairs = zip(triples[rarest], found, strict=True)
            if all(extended.setdefault(term, value) == value for term, value in pairs if is_variable(term)):
                yield from self.solutions(rest, extended)

    def matches(
        self, pattern: Pattern, elements: frozenset[str], bound: Substitution
    ) -> Iterator[Substitution]:
        """The solutions that also map the pattern's elements to these."""

        def place(wanted: tuple[str, ...], solution: Substitution) -> Iterator[Substitution]:
            if not wanted:
                yield solution
            elif wanted[0] not in solution:
                for element in sorted(elements):
                    yield from place(wanted[1:], {**solution, wanted[0]: element})
            elif solution[wanted[0]] in elements:
                yield from place(wanted[1:], solution)

        for solution in self.solutions(pattern.triples, bound):
            yield from place(pattern.elements, solution)

"""Entailment: subclass, subproperty, domain, range, inverse, symmetric and transitive properties.

owlrl closes the hierarchies once. It keeps no proofs and is too slow to run on each of thousands of streams,
so its result is compiled into tables that apply to a stream's few statements and remember why each holds.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from governance_assets.compose.planning.facts import Facts
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.plans import Reason
from governance_assets.compose.planning.terms import (
    DOMAIN,
    INVERSE,
    RANGE,
    SUBCLASS,
    SUBPROPERTY,
    SYMMETRIC,
    TRANSITIVE,
    TYPE,
    Substitution,
    Triple,
    is_literal,
    substitute,
)


class Reasoner:
    def __init__(self, ontology: Ontology) -> None:
        self._stated = ontology.triples
        self._axioms: dict[str, list[Triple]] = defaultdict(list)
        self._inferable: set[str] = set()
        self.base = Facts()
        """All that the ontology entails by itself."""
        known = sorted(ontology.triples.union(*(_close(ontology, p) for p in (SUBCLASS, SUBPROPERTY))))
        for axiom in known:
            s, p, o = axiom
            if p in (SUBCLASS, SUBPROPERTY, DOMAIN, RANGE, INVERSE):
                self._axioms[s].append(axiom)
                self._inferable.add(o)
            if p == INVERSE or (p == TYPE and o in (SYMMETRIC, TRANSITIVE)):
                self._axioms[o if p == INVERSE else s].append(axiom)
                self._inferable.add(s)
        self._extend(self.base, known)

    def closure(self, triples: Iterable[Triple]) -> Facts:
        """All that these statements entail together with the ontology."""
        facts = Facts(self.base)
        self._extend(facts, sorted(triples))
        return facts

    def may_infer(self, triple: Triple) -> bool:
        """Whether a statement like this one can hold without being stated."""
        return triple[2 if triple[1] == TYPE else 1] in self._inferable

    def reason(self, pattern: Triple, substitution: Substitution, facts: Facts) -> Reason:
        statement = substitute(pattern, substitution)
        stated: list[Triple] = []
        needed: list[Triple] = []
        seen, pending = set(), [statement]
        while pending:
            triple = pending.pop()
            if triple in seen:
                continue
            seen.add(triple)
            own = triple in facts.premises
            if premises := (facts if own else self.base).premises[triple]:
                pending += reversed(premises)
            elif own:
                stated.append(triple)
            else:
                needed += self._chain(triple)
        return Reason(pattern, statement, tuple(stated), tuple(dict.fromkeys(needed)))

    def _chain(self, triple: Triple) -> list[Triple]:
        """The shortest run of the ontology's own statements behind a link of a closed hierarchy."""
        if triple in self._stated:
            return [triple]
        start, relation, end = triple
        paths: dict[str, list[Triple]] = {}
        queue = deque([start])
        while end not in paths:
            term = queue.popleft()
            for link in self.base.find(term, relation, None):
                if link in self._stated and link[2] not in paths:
                    paths[link[2]] = [*paths.get(term, []), link]
                    queue.append(link[2])
        return paths[end]

    def _extend(self, facts: Facts, triples: list[Triple]) -> None:
        queue = deque(triple for triple in triples if triple not in facts)
        for triple in queue:
            facts.add(triple)
        while queue:
            triple = queue.popleft()
            for consequence, *premises in list(self._consequences(triple, facts)):
                if consequence not in facts:
                    facts.add(consequence, (triple, *premises))
                    queue.append(consequence)

    def _consequences(self, triple: Triple, facts: Facts) -> Iterator[tuple[Triple, ...]]:
        """Each statement that follows in one step, and then its other premises."""
        s, p, o = triple
        if p == TYPE:
            yield from (
                ((s, TYPE, axiom[2]), axiom) for axiom in self._axioms.get(o, ()) if axiom[1] == SUBCLASS
            )
        for axiom in self._axioms.get(p, ()):
            subject, kind, value = axiom
            if kind == SUBPROPERTY:
                yield (s, value, o), axiom
            elif kind == DOMAIN:
                yield (s, TYPE, value), axiom
            elif value == TRANSITIVE:
                yield from (((s, p, after[2]), after, axiom) for after in facts.find(o, p, None))
                yield from (((before[0], p, o), before, axiom) for before in facts.find(None, p, s))
            elif is_literal(o):
                continue
            elif kind == RANGE:
                yield (o, TYPE, value), axiom
            elif kind == INVERSE:
                yield (o, value if subject == p else subject, s), axiom
            elif value == SYMMETRIC:
                yield (o, p, s), axiom


def _close(ontology: Ontology, relation: str) -> set[Triple]:
    """The links of one hierarchy, direct or not."""
    links = [(s, o) for s, p, o in ontology.triples if p == relation]
    if not {s for s, _ in links} & {o for _, o in links}:
        return set()  # No link continues another, which spares the import.
    from owlrl import DeductiveClosure, RDFS_Semantics
    from rdflib import RDFS, Graph, URIRef

    nodes = {term: URIRef(f"urn:n:{n}") for n, term in enumerate({term for link in links for term in link})}
    names: dict[object, str] = {node: term for term, node in nodes.items()}
    graph = Graph(bind_namespaces="none")
    for s, o in links:
        graph.add((nodes[s], RDFS.subClassOf, nodes[o]))
    DeductiveClosure(RDFS_Semantics).expand(graph)
    return {(names[s], relation, names[o]) for s, o in graph.subject_objects(RDFS.subClassOf)}

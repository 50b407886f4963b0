"""Seeded libraries, against the checker and the exhaustive search of `oracle`."""

import random
from collections import Counter

import pytest

from governance_assets.compose.planning.model import Component, Pattern, Request
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.planner import plan
from tests.compose.planning import oracle

TYPE = "rdf:type"
MOST_STEPS = 4
AXIOMS = [
    ("p", "rdfs:subPropertyOf", "q"),
    ("p", "owl:inverseOf", "q"),
    ("q", TYPE, "owl:SymmetricProperty"),
    ("p", TYPE, "owl:TransitiveProperty"),
    ("p", "rdfs:domain", "C2"),
    ("q", "rdfs:range", "C1"),
    ("C1", "rdfs:subClassOf", "C2"),
    ("C3", "rdfs:subClassOf", "C1"),
    ("here", "p", "there"),
]


def library(seed):
    rng = random.Random(seed)

    def link(subject, objects):
        return [(subject, rng.choice("pq"), rng.choice(objects))] if rng.random() < 0.5 else []

    def output(level, read):
        variables = sorted({name for pattern in read for name in pattern.variables})
        subject = rng.choice(["__n", "__n", *(pattern.elements[0] for pattern in read)])
        extra = [rng.choice([*variables, "__m"])] if rng.random() < 0.4 else []
        kept = [triple for pattern in read for triple in pattern.triples if rng.random() < 0.3]
        triples = [(subject, TYPE, f"C{level}"), *link(subject, [*variables, *extra, "here", "there"]), *kept]
        return Pattern(tuple(dict.fromkeys([subject, *extra])), tuple(triples))

    components = []
    for n, level in enumerate([0, 0, 1, 1, 2, 2, 3, 3, 4, 4]):
        names = rng.choice([["?x"], ["?x"], ["?x", "?y"], ["?x", "?x"]]) if level else []
        levels = [level - 1] * 3 + [max(0, level - 2), rng.randrange(5)]
        read = [
            Pattern(
                (x,), ((x, TYPE, f"C{rng.choice(levels)}"), *(link(x, ["?z"]) if rng.random() < 0.5 else []))
            )
            for x in names
        ]
        made = [output(level, read), *([output(rng.randrange(4), read)] if rng.random() < 0.2 else [])]
        components.append(Component(f"c{n}", rng.choice([0, 1, 1.5, 2, 3, 5]), tuple(read), tuple(made)))
    request = Request(("?r",), (("?r", TYPE, "C4"), *link("?r", ["?s", "?s", "here"])))
    return request, components, frozenset(rng.sample(AXIOMS, rng.randrange(4)))


@pytest.mark.parametrize("first", [0, 50])
@pytest.mark.slow
def test_plans_are_valid_and_are_the_cheapest(first):
    seen = Counter()
    for seed in range(first, first + 50):
        request, components, axioms = library(seed)
        costs = {component.name: component.cost for component in components}
        outcome = plan(request, components, Ontology(axioms), count=3, effort=500)
        for each in outcome.plans:
            oracle.check(each, request, components, axioms)
        found = [Counter(step.component.name for step in each.steps) for each in outcome.plans]
        assert [each.cost for each in outcome.plans] == sorted(each.cost for each in outcome.plans), seed
        assert bool(outcome.plans) != bool(outcome.gaps), seed
        best = plan(request, components, Ontology(axioms), effort=2000)
        for names in oracle.exhaustive(request, components, axioms, MOST_STEPS):
            cost = sum(costs[name] for name in names)
            assert best.plans, seed
            assert best.plans[0].cost <= cost, seed
            if not outcome.cut_short and (len(found) < 3 or cost < outcome.plans[-1].cost):
                assert any(each <= Counter(names) for each in found), seed
        seen["cut short"] += bool(best.plans and best.cut_short)
        seen["none"] += not best.plans
        for each in best.plans:
            fed = Counter(connection.step for step in each.steps for connection in step.inputs)
            seen["shared"] += max(fed.values(), default=0) > 1
            seen["reasoned"] += any(connection.ontology for step in each.steps for connection in step.inputs)
    assert min(seen["none"], seen["shared"], seen["reasoned"]) > 0
    assert seen["cut short"] < 5

"""The compiled tables against owlrl's full OWL 2 RL closure."""

import random

import pytest
from owlrl import DeductiveClosure, OWLRL_Semantics
from rdflib import Graph

from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.terms import DEFAULT_NAMESPACE, STANDARD_PREFIXES, name


@pytest.mark.parametrize("seed", range(12))
def test_a_stream_entails_what_owl_says(seed):
    pick = random.Random(seed).choice
    axioms = {(pick("ABCD"), "rdfs:subClassOf", pick("ABCD")) for _ in range(3)} | {
        (pick("pqr"), "rdfs:subPropertyOf", pick("pqr")),
        (pick("pqr"), "owl:inverseOf", pick("pqr")),
        (pick("pqr"), "rdfs:domain", pick("ABCD")),
        (pick("pqr"), "rdfs:range", pick("ABCD")),
        (pick("pqr"), "rdf:type", "owl:SymmetricProperty"),
        (pick("pqr"), "rdf:type", "owl:TransitiveProperty"),
        (pick("wxyz"), pick("pqr"), pick("wxyz")),
    }
    stream = {(pick("wxyz"), pick("pqr"), pick("wxyz")) for _ in range(3)}
    prefixes = "".join(
        f"@prefix {p}: <{iri}> ." for p, iri in {"": DEFAULT_NAMESPACE, **STANDARD_PREFIXES}.items()
    )
    lines = (" ".join(term if ":" in term else f":{term}" for term in t) + " ." for t in axioms | stream)
    graph = Graph().parse(data="\n".join([prefixes, *lines]))
    DeductiveClosure(OWLRL_Semantics).expand(graph)
    everything = {tuple(name(str(term)) for term in triple) for triple in graph}
    expected = {t for t in everything if t[0] in "wxyz" and t[2] in "wxyzABCD" and t[1] != "owl:sameAs"}

    facts = Reasoner(Ontology.from_triples(axioms)).closure(stream)
    assert {t for t in facts.find(None, None, None) if t[0] in "wxyz"} == expected

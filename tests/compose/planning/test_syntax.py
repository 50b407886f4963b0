import random
import re

import pytest

from governance_assets.compose.planning.model import Pattern, Request
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.syntax import parse_pattern, parse_request
from governance_assets.errors import GovernanceError
from tests.fuzzing import damaged, fuzz, trial

TURTLE = '@prefix : <http://example.org/t#> .\n# Café\n:Table rdfs:label "Tisch"@de ;\n  :rows 3, true .\n'
SPELLINGS = [
    "PRODUCE ?x, ?y WHERE (?x rdf:type Table) , (?x joins ?y) , (?x joins Orders)",
    "produce ?x $y where { ?x a :Table ; joins ?y, Orders . }",
    "\ufeff# Joins\r\nPRODUCE ?x,?y\r\nWHERE (?x a Table. ?x joins ?y;joins Orders;) # done",
    "PREFIX t: <http://example.org/t#> PRODUCE ?x ?y WHERE ?x a t:Table; t:joins ?y, <http://example.org/t#Orders>",
    "PRODUCE ?x, ?y WHERE ((?x a Table) (?x joins ?y, Orders))",
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_spellings_of_one_request(text):
    assert parse_request(text, ontology=Ontology.from_turtle(TURTLE)) == Request(
        ("?x", "?y"), (("?x", "rdf:type", "Table"), ("?x", "joins", "?y"), ("?x", "joins", "Orders"))
    )


@pytest.mark.parametrize(
    "written", ['"a # b"', r"'\u00e9\n'", '"""a\n"b" c"""', '"x"@EN', '"x"^^xsd:string', "-3", "1.5", "true"]
)
def test_a_literal_is_the_same_term_as_in_turtle(written):
    assert (
        set(parse_pattern("", f"s p {written} .").triples)
        == Ontology.from_turtle(f":s :p {written} .").triples
    )


def test_a_pattern_may_hold_exemplars():
    assert parse_pattern(["__x", "?y"], '(__x of ?y), (:__x size "__n")') == Pattern(
        ("__x", "?y"), (("__x", "of", "?y"), ("__x", "size", "__n"))
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: expected PRODUCE"),
        ("PRODUSE ?x WHERE ?x a Table", "line 1, column 1: .*Did you mean `PRODUCE`"),
        ("PRODUCE ?x\nWHERE (?x a Tabel)", "line 2, column 13: .*Did you mean `Table`"),
        ("PRODUCE ?x WHERE (?x rfd:type Table)", "line 1, column 22: the prefix `rfd:` is unknown"),
        ("PRODUCE ?tabel WHERE ?table a Table", r"line 1, column 9: .*Did you mean `\?table`"),
        ("PRODUCE ?x WHERE (?x a Table\n", r"line 1, column 29: expected `\)`"),
        ("PRODUCE ?x WHERE (?x a)", "line 1, column 23: expected an object"),
        ('PRODUCE ?x WHERE (?x a "Table)', "line 1, column 24: .*Close the quotes"),
        ("PRODUCE ?x WHERE { ?x a Table FILTER(?x) }", "line 1, column 31: FILTER is not supported"),
        ("PRODUCE ?x WHERE ?x a __y", "line 1, column 23: a request cannot hold an exemplar"),
    ],
)
def test_a_mistake_is_placed(text, message):
    with pytest.raises(GovernanceError, match=f"^a.rq, {message}"):
        parse_request(text, "a.rq", known={"Table"})


def test_a_mistake_in_turtle_has_its_line():
    with pytest.raises(GovernanceError, match=r"^a\.ttl, line 5: .*nope"):
        Ontology.from_turtle(f"{TURTLE}nope:A a :B .\n\n:C a :D .", "a.ttl")


@pytest.mark.parametrize(
    ("read", "texts"),
    [
        (parse_request, SPELLINGS),
        (lambda text: parse_pattern("?x", text), ['(?x p "a\\n"^^xsd:b), (__y a B)']),
        (Ontology.from_turtle, [TURTLE]),
    ],
)
@fuzz
def test_damaged_text_raises_nothing_but_a_placed_error(read, texts, caplog, seed):
    # rdflib logs the lone surrogates, which pytest cannot pass between its processes.
    caplog.set_level("ERROR", "rdflib")
    rng = random.Random(seed)
    pieces = [
        *"(){}<>.,;:?$\"'\\#@^\n\0é\ud800 ",
        "",
        "^^",
        '"""',
        "\\UFFFFFFFF",
        "PREFIX",
        "1e",
        "__",
        "(" * 2000,
    ]
    messages = []
    for _ in range(1500):
        try:
            with trial(text := damaged(rng.choice(texts), rng, pieces)):
                read(text)
        except GovernanceError as error:
            messages.append(str(error))
    assert 500 < len(messages) < 1500
    assert all(re.match(r"\w+, line [1-9]", message) for message in messages)

"""The traffic example, sharing, removal, alternatives, loops and explanations."""

import pytest

from governance_assets.compose.planning.model import Component
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.planner import plan
from governance_assets.compose.planning.syntax import parse_pattern, parse_request
from governance_assets.errors import GovernanceError
from tests.compose.planning import oracle


def component(name, cost, *patterns):
    """Each pattern is `elements | triples`, and the last is the output."""
    *inputs, output = (parse_pattern(*text.split("|")) for text in patterns)
    return Component(name, cost, tuple(inputs), (output,))


def solve(where, components, ontology=None, **options):
    request, ontology = parse_request(f"PRODUCE ?r WHERE {where}"), ontology or Ontology()
    outcome = plan(request, components, ontology, **options)
    for each in outcome.plans:
        oracle.check(each, request, components, ontology.triples)
    return outcome


def names(found):
    return sorted(step.component.name for step in found.steps)


ROADS = Ontology.from_turtle("""
    :VideoFrame rdfs:subClassOf :Photo . :Photo rdfs:subClassOf :Image .
    :filmedBy rdfs:subPropertyOf :capturedBy .
    :recordedBy rdfs:subPropertyOf :capturedBy ; rdfs:domain :Sound .
    :hosts owl:inverseOf :within . :within a owl:TransitiveProperty .
    :atTime rdfs:range :Time .
    :BwayAt42nd :hosts :Mast1, :Mic1 . :Cam1 :within :Mast1 .
    :FifthAt34th :hosts :Cam2, :Mic2 .
""")
CONGESTION = parse_request("""
    PRODUCE ?level, ?time
    WHERE (?level rdf:type CongestionLevel) , (?time rdf:type Time) ,
          (?level ofLocation BwayAt42nd) , (?level atTime ?time)""")
TRAFFIC = [
    component("camera1", 3, "__f, __t | __f a VideoFrame ; filmedBy Cam1 ; atTime __t"),
    component("camera2", 1, "__f, __t | __f a VideoFrame ; filmedBy Cam2 ; atTime __t"),
    component("microphone1", 3, "__s | __s recordedBy Mic1"),
    component("microphone2", 1, "__s | __s recordedBy Mic2"),
    component(
        "count",
        2,
        "?i, ?t | ?i a Image ; capturedBy ?c ; atTime ?t . ?c within ?place",
        "__n, ?t | __n a VehicleCount ; ofLocation ?place ; atTime ?t",
    ),
    component(
        "noise",
        2,
        "?s | ?s a Sound ; capturedBy ?m . ?m within ?place",
        "__d | __d a Noise ; ofLocation ?place",
    ),
    component(
        "fuse",
        1,
        "?n, ?t | ?n a VehicleCount ; ofLocation ?place ; atTime ?t",
        "?d | ?d a Noise ; ofLocation ?place",
        "__l, ?t | __l a CongestionLevel ; ofLocation ?place ; atTime ?t",
    ),
]


def test_traffic_takes_the_sources_of_its_own_junction_although_others_are_cheaper():
    outcome = plan(CONGESTION, TRAFFIC, ROADS, count=5)
    (only,) = outcome.plans
    oracle.check(only, CONGESTION, TRAFFIC, ROADS.triples)
    assert names(only) == ["camera1", "count", "fuse", "microphone1", "noise"]
    assert (only.cost, outcome.cut_short) == (11, None)
    (images,) = next(step.inputs for step in only.steps if step.component.name == "count")
    assert set(images.ontology) == {
        ("VideoFrame", "rdfs:subClassOf", "Photo"),
        ("Photo", "rdfs:subClassOf", "Image"),
        ("filmedBy", "rdfs:subPropertyOf", "capturedBy"),
        ("Cam1", "within", "Mast1"),
        ("BwayAt42nd", "hosts", "Mast1"),
        ("hosts", "owl:inverseOf", "within"),
        ("within", "rdf:type", "owl:TransitiveProperty"),
    }


@pytest.mark.parametrize("axiom", sorted(t for t in ROADS.triples if t[0] != "FifthAt34th"), ids=" ".join)
def test_traffic_needs_each_statement_of_the_ontology(axiom):
    assert not plan(CONGESTION, TRAFFIC, Ontology(ROADS.triples - {axiom})).plans


@pytest.mark.parametrize("gone", ["camera1", "microphone1"])
def test_traffic_refuses_a_source_at_another_junction(gone):
    outcome = plan(CONGESTION, [each for each in TRAFFIC if each.name != gone], ROADS)
    assert (outcome.plans, outcome.cut_short) == ((), None)
    assert outcome.explanation.splitlines()[0].startswith("No plan:")
    assert (
        "  Closest: camera2 > count > microphone2 > noise > fuse lacks (?level ofLocation BwayAt42nd); "
        "it has (?level ofLocation FifthAt34th)."
    ) in outcome.explanation.splitlines()


def test_the_explanation_follows_an_idle_component_to_what_it_lacks():
    outcome = plan(CONGESTION, [each for each in TRAFFIC if each.name != "noise"], ROADS)
    assert [(gap.component, gap.unproducible) for gap in outcome.gaps] == [
        (None, (("?level", "rdf:type", "CongestionLevel"),)),
        ("fuse", (("?d", "rdf:type", "Noise"),)),
    ]


def test_the_explanation_names_a_thing_that_is_described_but_is_no_element():
    outcome = solve("?r a Time", [component("clock", 1, "__f | __f at __t . __t a Time")])
    assert "clock; its messages hold no element for ?r" in outcome.explanation


def test_a_shared_stream_is_paid_for_once():
    components = [
        component("both", 5, "__x | __x a A, B"),
        component("a", 3, "__x | __x a A"),
        component("b", 3.5, "__x | __x a B"),
        component("join", 1, "?a | ?a a A", "?b | ?b a B", "__y | __y a Goal"),
    ]
    outcome = solve("?r a Goal", components, count=9)
    assert [(names(each), each.cost) for each in outcome.plans] == [
        (["both", "join"], 6),
        (["a", "b", "join"], 7.5),
    ]


def test_a_shared_variable_needs_the_same_object_and_not_one_of_its_kind():
    components = [
        component("seed", 1, "__s | __s a Seed"),
        component("red", 1, "?s | ?s a Seed", "__x | __x a Item ; colour Red"),
        component("big", 1, "?s | ?s a Seed", "__x | __x a Item ; size Big"),
        component("join", 1, "?x | ?x colour Red", "?x | ?x size Big", "__y | __y a Goal"),
    ]
    assert not solve("?r a Goal", components).plans
    grow = component("grow", 9, "?x | ?x colour Red", "?x | ?x size Big")
    assert names(solve("?r a Goal", [*components, grow]).plans[0]) == ["grow", "join", "red", "seed"]


def test_statements_are_removed_and_carried():
    components = [
        component("rows", 1, "__x, __y | __x a Rows ; state Raw ; of Sales . __y a Note"),
        component("clean", 1, "?x | ?x a Rows ; state Raw", "?x | ?x a Rows ; state Clean"),
    ]
    (only,) = solve("?r state Clean ; of Sales", components).plans
    assert only.bindings == {"?r": "__x#1"}
    assert {t[1:] for t in only.result.stream.triples} == {
        ("rdf:type", "Rows"),
        ("state", "Clean"),
        ("of", "Sales"),
    }
    assert "no one stream" in solve("?r state Clean, Raw", components).explanation


@pytest.mark.parametrize("cost", [0, 1])
def test_components_that_feed_each_other_end_with_a_complete_answer(cost):
    components = [
        component("start", 1, "__x | __x a A"),
        component("there", cost, "?x | ?x a A", "__y | __y a B ; from ?x"),
        component("back", cost, "?x | ?x a B", "__y | __y a A ; from ?x"),
    ]
    for where, expected in (("?r a B", [["start", "there"]]), ("?r a A, B", [])):
        outcome = solve(where, components, count=3)
        assert (list(map(names, outcome.plans)), outcome.cut_short) == (expected, None)


def test_a_stream_that_grows_without_end_is_cut_short_and_says_so():
    components = [
        component("start", 1, "__x | __x a A"),
        component("grow", 1, "?x | ?x a A", "?x, __p | ?x a A ; part __p"),
    ]
    assert "`grow` keeps adding objects" in solve("?r a B ; part ?p", components).explanation
    assert solve("?r part ?p", components).cut_short is None


def test_a_dear_plan_is_found_behind_too_many_cheap_streams():
    tags = [component(f"tag{n}", 1, "?x | ?x a A", f"?x | ?x a A ; tag T{n}") for n in range(20)]
    ends = [
        component("start", 1, "__x | __x a A"),
        component("end", 50, "?x | ?x tag T3, T7", "__y | __y a B"),
    ]
    outcome = solve("?r a B", [*tags, *ends], effort=10_000)
    assert names(outcome.plans[0]) == ["end", "start", "tag3", "tag7"]
    assert "cut short" in outcome.cut_short


@pytest.mark.parametrize(
    ("cost", "patterns", "message"),
    [
        (-1, ["__x | __x a A"], "0 or more"),
        (float("nan"), ["__x | __x a A"], "0 or more"),
        (1, ["__x | __x a A", "__y | __y a B"], r"Write the variable `\?x`"),
        (1, ["?table | ?table a A", "?tabel | ?tabel a B"], r"no input binds. Did you mean `\?table`"),
    ],
)
def test_a_component_that_makes_no_sense_is_refused(cost, patterns, message):
    with pytest.raises(GovernanceError, match=message):
        component("bad", cost, *patterns)

"""The semantics of dataflows by brute force, with none of the planner's code."""

from functools import cache
from itertools import product

TYPE = "rdf:type"


@cache
def entailed(triples: frozenset) -> frozenset:
    new = set()
    for s, p, o in triples:
        for a, b, c in triples:
            if b == "rdfs:subClassOf" and p in (TYPE, b) and o == a:
                new.add((s, p, c))
            if a == p:
                new |= {
                    "rdfs:subPropertyOf": {(s, c, o)},
                    "rdfs:domain": {(s, TYPE, c)},
                    "rdfs:range": {(o, TYPE, c)},
                    "owl:inverseOf": {(o, c, s)},
                }.get(b, set())
            if (b, c) == ("owl:inverseOf", p):
                new.add((o, a, s))
            if (a, b, c) == (p, TYPE, "owl:SymmetricProperty"):
                new.add((o, p, s))
            if (a, b) == (o, p) and (p, TYPE, "owl:TransitiveProperty") in triples:
                new.add((s, p, c))
    return triples if new <= triples else entailed(triples | new)


def fill(triples, values):
    return {tuple(values.get(term, term) for term in triple) for triple in triples}


def holds(pattern, stream, values, ontology):
    elements, triples = stream
    return {values[e] for e in pattern.elements} <= elements and fill(pattern.triples, values) <= entailed(
        triples | ontology
    )


@cache
def substitutions(pattern, stream, ontology):
    names = sorted({t for t in set(pattern.elements).union(*pattern.triples) if t[0] == "?"})
    things = stream[0] | {t for s, _, o in stream[1] | ontology for t in (s, o)}
    choices = product(*(stream[0] if name in pattern.elements else things for name in names))
    candidates = (dict(zip(names, choice, strict=True)) for choice in choices)
    return [values for values in candidates if holds(pattern, stream, values, ontology)]


def outputs(component, streams, values, number):
    made = {t for out in component.outputs for t in set(out.elements).union(*out.triples) if t[:2] == "__"}
    values = {**values, **{term: f"{term}#{number}" for term in made}}
    results = []
    for out in component.outputs:
        said = fill(out.triples, values)
        removed = fill([t for pattern in component.inputs for t in pattern.triples], values) - said
        for pattern, (_, triples) in zip(component.inputs, streams, strict=True):
            passed = {values[e] for e in set(pattern.elements).union(*pattern.triples) & set(out.elements)}
            said |= {t for t in triples - removed if {t[0], t[2]} & passed}
        results.append((frozenset(values[e] for e in out.elements), frozenset(said)))
    return results


def check(plan, request, components, ontology):
    """Replays a plan, and fails on a connection or a reason that does not hold."""
    made = []

    def follow(pattern, connection, values):
        assert 0 <= connection.step < len(made)
        stream = made[connection.step][connection.output]
        assert stream == (connection.stream.elements, connection.stream.triples)
        for name, value in connection.substitution.items():
            assert values.setdefault(name, value) == value
        assert holds(pattern, stream, values, ontology)
        assert {reason.statement for reason in connection.reasons} == fill(pattern.triples, values)
        for reason in connection.reasons:
            assert set(reason.stated) <= stream[1]
            assert set(reason.ontology) <= ontology
            assert reason.statement in entailed(frozenset(reason.stated + reason.ontology))
        return stream

    for number, step in enumerate(plan.steps, 1):
        assert step.component in components
        values = {}
        streams = [follow(p, c, values) for p, c in zip(step.component.inputs, step.inputs, strict=True)]
        made.append(outputs(step.component, streams, values, number))
    values = {}
    follow(request, plan.result, values)
    assert plan.bindings == {name: values[name] for name in request.elements}


def exhaustive(request, components, ontology, most_steps):
    """The components of every dataflow of up to so many steps that answers the request."""
    answers, seen = set(), set()

    def grow(steps, streams):
        if any(substitutions(request, stream, ontology) for stream in streams):
            answers.add(tuple(sorted(step[0] for step in steps)))
            return
        if len(steps) == most_steps:
            return
        for component in components:
            fits = [
                [(s, v) for s in streams for v in substitutions(p, s, ontology)] for p in component.inputs
            ]
            for choice in product(*fits):
                values = {name: value for _, each in choice for name, value in each.items()}
                if any(values[name] != value for _, each in choice for name, value in each.items()):
                    continue
                inputs = tuple(stream for stream, _ in choice)
                step = (component.name, inputs, frozenset(values.items()))
                if (grown := steps | {step}) not in seen:
                    seen.add(grown)
                    number = numbers.setdefault(step, len(numbers))
                    grow(grown, streams | set(outputs(component, inputs, values, number)))

    numbers = {}
    grow(frozenset(), frozenset())
    return answers

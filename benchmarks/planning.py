"""Times the planner on a ten-step flow hidden among 1,000 components, reasoning included.

    python -m benchmarks.planning [COMPONENTS]

Every connection of the flow needs the ontology. Every other component reads or produces a class that the flow
uses, or a class that leads to one. The peer is the reasoner alone, run in the usual way on a single stream.
"""

import random
import sys

from owlrl import DeductiveClosure, OWLRL_Semantics
from rdflib import Graph

from benchmarks.figures import heading, row, timed
from governance_assets.compose.planning.model import Component
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.planner import plan
from governance_assets.compose.planning.syntax import parse_pattern, parse_request

# The stages that feed each stage. Stage 2 is shared, and two steps have two inputs.
FLOW = {0: [], 1: [0], 2: [1], 3: [2], 4: [2], 5: [3, 4], 6: [], 7: [6], 8: [5, 7], 9: [8]}
PLACES, VARIANTS, DETOURS = 20, 8, 40
REQUEST = "PRODUCE ?r WHERE (?r rdf:type Stage9), (?r near Place0)"


def turtle() -> str:
    lines = [":at rdfs:subPropertyOf :near ; rdfs:range :Place ."]
    for stage in FLOW:
        lines.append(f":Family{stage} rdfs:subClassOf :Stage{stage} . :Stage{stage} rdfs:subClassOf :Data .")
        lines += [f":Kind{stage}_{n} rdfs:subClassOf :Family{stage} ." for n in range(VARIANTS)]
    return "\n".join(lines)


def component(name: str, cost: float, reads: list[str], makes: str, place: str = "?p") -> Component:
    inputs = tuple(parse_pattern(f"?x{n}", f"?x{n} a {read} ; near ?p") for n, read in enumerate(reads))
    return Component(name, cost, inputs, (parse_pattern("__y", f"__y a {makes} ; at {place}"),))


def library(size: int, rng: random.Random) -> list[Component]:
    """The flow's steps cost 1 each, and no other way to a stage is as cheap."""
    components = [
        component(f"flow{n}", 1, [f"Stage{m}" for m in feeds], f"Kind{n}_0", "?p" if feeds else "Place0")
        for n, feeds in FLOW.items()
    ]
    while len(components) < size:
        sort = rng.choice(["rival", "rival", "elsewhere", "shortcut", "loop", "detour", "blocked"])
        name, stage = f"{sort}{len(components)}", rng.choice([n for n in FLOW if FLOW[n]])
        reads, makes = [f"Stage{m}" for m in FLOW[stage]], f"Kind{stage}_{rng.randrange(VARIANTS)}"
        if sort == "rival":
            components.append(component(name, rng.uniform(1.01, 2), reads, makes))
        elif sort == "elsewhere":
            source = f"Kind{rng.choice([0, 6, stage])}_{rng.randrange(VARIANTS)}"
            components.append(
                component(name, rng.uniform(0.1, 1), [], source, f"Place{rng.randrange(1, PLACES)}")
            )
        elif sort == "shortcut":
            components.append(component(name, rng.uniform(10, 12), ["Stage0"], makes))
        elif sort == "loop":
            back = f"Kind{FLOW[stage][0]}_{rng.randrange(VARIANTS)}"
            components.append(component(name, rng.uniform(0.1, 1), [f"Stage{stage}"], back))
        elif sort == "blocked":
            components.append(component(name, 0.1, [reads[0], f"Missing{stage}"], makes))
        else:
            via = f"Via{stage}_{rng.randrange(DETOURS)}"
            components.append(component(f"{name}a", rng.uniform(0.51, 1), reads, via))
            components.append(component(f"{name}b", rng.uniform(0.51, 1), [via], makes))
    return components[:size]


def planning(components: list[Component], count: int) -> float:
    seconds, outcome = timed(
        lambda: plan(parse_request(REQUEST), components, Ontology.from_turtle(turtle()), count)
    )
    assert not outcome.cut_short, outcome.cut_short
    assert {step.component.name for step in outcome.plans[0].steps} == {f"flow{n}" for n in FLOW}
    return seconds


def reasoning() -> float:
    graph = Graph().parse(
        data="@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . "
        f"{turtle()} :y a :Kind0_0 ; :at :Place0 ."
    )
    return timed(lambda: DeductiveClosure(OWLRL_Semantics).expand(graph))[0]


def main() -> None:
    size, theirs = int(sys.argv[1]) if sys.argv[1:] else 1000, reasoning()
    columns = ("plans", "ours, over three seeds", "owlrl on one stream", "ratio of the slowest")
    heading(f"Planning among {size:,} components, in CPU seconds", *columns)
    for count in (1, 5):
        times = [planning(library(size, random.Random(seed)), count) for seed in range(3)]
        row(count, f"{min(times):.2f} to {max(times):.2f}", f"{theirs:.2f}", f"{max(times) / theirs:.1f}")


if __name__ == "__main__":
    main()

"""Plans a request: first the steps that give the result, then those that save it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from governance_assets.compose.components import LISTED, SAVED_TO, SpecComponent, carried, subjects
from governance_assets.compose.planning.model import Component, Pattern, Request
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.planner import plan
from governance_assets.compose.planning.plans import Connection, Outcome, Plan
from governance_assets.compose.planning.terms import TYPE, Substitution, Triple, is_exemplar, is_variable
from governance_assets.errors import GovernanceError
from governance_assets.graph.schema import CORE_LABELS
from governance_assets.pipeline.hocon.problems import Place

_EFFORT = 40_000
_ELEMENT = re.compile(r"__\w+(?:#\d+)+|\w+~[\w/-]+")


@dataclass(frozen=True)
class FlowInput:
    step: int
    """The index of the step that feeds it."""
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class FlowStep:
    component: SpecComponent
    inputs: tuple[FlowInput, ...]
    substitution: Substitution


@dataclass(frozen=True)
class Flow:
    steps: tuple[FlowStep, ...]
    result: FlowInput
    produced: Mapping[str, str]
    """The element for each variable after PRODUCE."""
    matched: frozenset[str]
    """The elements for all of the request's variables."""
    names: Mapping[str, str]
    """The element that names another, where one does."""

    @property
    def cost(self) -> float:
        return sum(step.component.cost for step in self.steps)


def rename_elements(text: str, words: Mapping[str, str]) -> str:
    """The text with other words for its elements."""
    return _ELEMENT.sub(lambda found: words.get(found[0], found[0]), text)


def plan_flows(
    request: Request, components: Sequence[SpecComponent], ontology: Ontology, count: int
) -> Iterator[Flow]:
    """Cheapest first. With none, raises the planner's explanation."""
    saving = tuple(triple for triple in request.triples if triple[1] == SAVED_TO)
    triples = tuple(triple for triple in request.triples if triple not in saving)
    # A column of which nothing is said hangs on its row, and is there for as long as that statement is.
    result = Request(tuple(one for one in request.elements if one in subjects(triples)), triples)
    producers = [component.signature for component in components if not component.saves]
    gather = _gathering(result)
    # Gathering widens the search, so it is a last resort, unless a reused result can be one of the branches.
    at_once = any(component.reuses and not component.inputs for component in components)
    outcome = plan(
        result, [*producers, gather.signature] if gather and at_once else producers, ontology, count, _EFFORT
    )
    if gather and not (at_once or outcome.plans or any(gap.unproducible for gap in outcome.gaps[:1])):
        gathered = plan(result, [*producers, gather.signature], ontology, count, _EFFORT)
        outcome = gathered if gathered.plans else outcome
    if not outcome.plans:
        raise _no_plan_error(outcome)
    by_name = {component.signature.name: component for component in (*components, gather) if component}
    savers = [component.signature for component in components if component.saves]
    stores = dict.fromkeys(store for _, _, store in saving) or ["?store"]
    for found in outcome.plans:
        steps = []
        for step in found.steps:
            component = by_name[step.component.name]
            steps.append(
                FlowStep(
                    component, tuple(map(_link, step.inputs)), {**step.substitution, **component.constants}
                )
            )
        stream = found.result.stream
        source = Pattern(tuple(sorted(filter(is_exemplar, stream.elements))), tuple(sorted(stream.triples)))
        for store in stores:
            goal = Request((), (("?result", SAVED_TO, store),))
            saved = plan(goal, [Component("the result", 0, (), (source,)), *savers], ontology)
            if saving and not saved.plans:
                raise _no_plan_error(saved)
            for ending in saved.plans:
                steps += _saving_steps(ending, by_name, found.result.step, len(steps))
        produced = {variable: found.result.substitution[variable] for variable in request.elements}
        names = {s: o for s, p, o in source.triples if p == "named"}
        yield Flow(
            tuple(steps), _link(found.result), produced, frozenset(found.result.substitution.values()), names
        )


def _no_plan_error(outcome: Outcome) -> GovernanceError:
    # Further gaps are mostly those of components for other subjects.
    explanation = replace(outcome, gaps=outcome.gaps[:3]).explanation.replace(f" {TYPE} ", " a ")
    return GovernanceError(re.sub(r"(\w+)~[\w/-]+", r"__\1", explanation))


def _gathering(request: Request) -> SpecComponent | None:
    """A step that sets branches side by side, which takes nothing in a spec since they share one table."""
    row = next((s for s, p, o in request.triples if p == TYPE and o in CORE_LABELS), None)
    shared = [triple for triple in request.triples if set(filter(is_variable, triple)) <= {row}]
    branches: list[list[Triple]] = []
    for triple in (triple for triple in request.triples if triple not in shared):
        own = set(filter(is_variable, triple)) - {row}
        linked = [branch for branch in branches if any(own.intersection(other) for other in branch)]
        branches = [branch for branch in branches if branch not in linked]
        branches.append([*(other for branch in linked for other in branch), triple])
    if row is None or len(branches) < 2:
        return None
    inputs = tuple(Pattern(subjects(shared + branch), (*shared, *branch)) for branch in branches)
    description = "Sets the columns of the branches side by side"
    return SpecComponent("gather", description, 0, inputs, carried(inputs, ()), {}, Place(Path(), 1))


def _link(connection: Connection) -> FlowInput:
    return FlowInput(
        connection.step, tuple(str(one) for one in connection.reasons if LISTED not in one.pattern)
    )


def _saving_steps(
    ending: Plan, components: Mapping[str, SpecComponent], result: int, first: int
) -> Iterator[FlowStep]:
    """The steps of the second plan, in the terms of the first."""
    source, *steps = ending.steps
    original = {new: old for old, new in source.substitution.items() if is_exemplar(old)}
    for step in steps:
        links = tuple(
            FlowInput(
                first + one.step - 1 if one.step else result,
                tuple(rename_elements(str(reason), original) for reason in one.reasons),
            )
            for one in step.inputs
        )
        substitution = {term: original.get(value, value) for term, value in step.substitution.items()}
        yield FlowStep(components[step.component.name], links, substitution)

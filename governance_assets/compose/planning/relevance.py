"""Drops the components that no minimal plan can use."""

from collections.abc import Sequence

from governance_assets.compose.planning.facts import Topic, topic
from governance_assets.compose.planning.model import Component, Pattern
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.terms import is_variable


def relevant(request: Pattern, components: Sequence[Component], reasoner: Reasoner) -> list[Component]:
    suppliers: dict[Topic | None, list[int]] = {}
    for index, component in enumerate(components):
        for supplied in supplies(component, reasoner):
            suppliers.setdefault(supplied, []).append(index)
    kept = set(suppliers.pop(None, ()))
    pending = [request, *(pattern for index in kept for pattern in components[index].inputs)]
    while pending:
        wanted = set(map(topic, pending.pop().triples))
        if None in wanted or wanted <= reasoner.base.topics:
            return list(components)  # Any stream might match.
        found = {index for each in wanted for index in suppliers.pop(each, ())} - kept
        kept |= found
        pending += [pattern for index in found for pattern in components[index].inputs]
    return [components[index] for index in sorted(kept)]


def supplies(component: Component, reasoner: Reasoner) -> set[Topic | None]:
    """The topics on which a component may add something. None stands for any topic."""
    topics: set[Topic | None] = set()
    for output in component.outputs:
        added = set(output.triples)
        if len(component.inputs) == 1 and set(output.elements) <= set(component.inputs[0].elements):
            added -= {t for t in component.inputs[0].triples if topic(t) and not reasoner.may_infer(t)}
        elif any(map(is_variable, output.elements)):
            topics.add(None)  # It brings elements together, with whatever is known of them.
        topics |= reasoner.closure(added).topics
    return topics

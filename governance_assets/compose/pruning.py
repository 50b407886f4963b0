"""Drops the components that cannot help with a request, before planning.

Steps that add a column can come in any order, so each needless one would double the search space.
"""

from collections.abc import Sequence

from governance_assets.compose.components import SpecComponent
from governance_assets.compose.library import Library
from governance_assets.compose.planning.facts import Topic, topic
from governance_assets.compose.planning.model import Pattern
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.terms import TYPE, is_variable
from governance_assets.compose.request import ResolvedRequest
from governance_assets.graph.schema import CORE_LABELS

# These come with almost any new column, and are no reason to make one.
_INCIDENTAL = {("named", ""), (TYPE, "Subject"), (TYPE, "Row")}


def prune(
    components: Sequence[SpecComponent], request: ResolvedRequest, library: Library, ontology: Ontology
) -> list[SpecComponent]:
    reasoner = Reasoner(ontology)
    subjects = _core_classes([request.normalised])
    if subjects:
        subjects |= _core_classes(
            [one for component in components if len(component.inputs) > 1 for one in component.inputs]
        )
    kept, waiting = [], []
    for component in components:
        listed = _core_classes([component.output])
        if component.fragment is None or component.saves:
            kept.append(component)
        elif not component.inputs:
            kept += [component] if listed & subjects or not (listed and subjects) else []
        elif _keeps_to_exact_values(component, request, library):
            read = {triple for pattern in component.inputs for triple in pattern.triples}
            added = reasoner.closure(set(component.output.triples) - read).topics
            waiting.append((component, added - _INCIDENTAL))
    wanted: set[Topic | None] = set(map(topic, request.normalised.triples))
    useful = kept
    while True:
        wanted |= {
            topic(t)
            for component in useful
            if not component.saves
            for one in component.inputs
            for t in one.triples
        }
        if not (useful := [component for component, added in waiting if added & wanted or None in wanted]):
            return kept
        kept = [*kept, *useful]
        waiting = [(component, added) for component, added in waiting if component not in useful]


def _core_classes(patterns: Sequence[Pattern]) -> set[str]:
    return {o for pattern in patterns for _, p, o in pattern.triples if p == TYPE and o in CORE_LABELS}


def _keeps_to_exact_values(component: SpecComponent, request: ResolvedRequest, library: Library) -> bool:
    """A request for one basis wants no other, and one for a single basis wants none combined."""
    for s, p, o in component.output.triples:
        if (word := library.properties.get(p)) and word.exact:
            asked = {value for predicate, value in request.conditions if predicate == p}
            if o in library.values and not (o in asked if asked else library.values[o].default):
                return False
            if len(component.inputs) > 1 and is_variable(s) and len(asked) < 2:
                return False
    return True

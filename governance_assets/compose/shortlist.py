"""Sets aside the components that a request has no use for.

Steps that add a column can follow one another in any order, so each idle one would double the search.
"""

from collections.abc import Sequence

from governance_assets.compose.library import Library
from governance_assets.compose.parts import Part
from governance_assets.compose.planning.facts import Topic, topic
from governance_assets.compose.planning.model import Pattern
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.terms import TYPE, is_variable
from governance_assets.compose.request import Wish
from governance_assets.graph.facts import CORE_LABELS

# These come with almost any new column, and are no reason to make one.
_INCIDENTAL = {("named", ""), (TYPE, "Subject"), (TYPE, "Row")}


def shortlist(parts: Sequence[Part], wish: Wish, library: Library, ontology: Ontology) -> list[Part]:
    reasoner = Reasoner(ontology)
    subjects = _core_classes([wish.request])
    if subjects:
        subjects |= _core_classes([one for part in parts if len(part.inputs) > 1 for one in part.inputs])
    kept, waiting = [], []
    for part in parts:
        listed = _core_classes([part.output])
        if part.piece is None or part.saves:
            kept.append(part)
        elif not part.inputs:
            kept += [part] if listed & subjects or not (listed and subjects) else []
        elif _keeps_to_exact_values(part, wish, library):
            read = {triple for pattern in part.inputs for triple in pattern.triples}
            added = reasoner.closure(set(part.output.triples) - read).topics
            waiting.append((part, added - _INCIDENTAL))
    wanted: set[Topic | None] = set(map(topic, wish.request.triples))
    useful = kept
    while True:
        wanted |= {topic(t) for part in useful if not part.saves for one in part.inputs for t in one.triples}
        if not (useful := [part for part, added in waiting if added & wanted or None in wanted]):
            return kept
        kept = [*kept, *useful]
        waiting = [(part, added) for part, added in waiting if part not in useful]


def _core_classes(patterns: Sequence[Pattern]) -> set[str]:
    return {o for pattern in patterns for _, p, o in pattern.triples if p == TYPE and o in CORE_LABELS}


def _keeps_to_exact_values(part: Part, wish: Wish, library: Library) -> bool:
    """A request for one basis wants no other, and one for a single basis wants none combined."""
    for s, p, o in part.output.triples:
        if (word := library.properties.get(p)) and word.exact:
            asked = {value for predicate, value in wish.conditions if predicate == p}
            if o in library.values and not (o in asked if asked else library.values[o].default):
                return False
            if len(part.inputs) > 1 and is_variable(s) and len(asked) < 2:
                return False
    return True

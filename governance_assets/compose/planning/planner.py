"""Finds the cheapest dataflows that answer a request."""

import math
from collections.abc import Iterable
from itertools import islice

from governance_assets.compose.planning.gaps import gaps
from governance_assets.compose.planning.model import Component, Request
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.plans import Outcome, Plan
from governance_assets.compose.planning.reasoning import Reasoner
from governance_assets.compose.planning.relevance import relevant
from governance_assets.compose.planning.search import Search
from governance_assets.compose.planning.space import NoveltyFirst, Space, weight
from governance_assets.errors import GovernanceError


def plan(
    request: Request,
    components: Iterable[Component],
    ontology: Ontology,
    count: int = 1,
    effort: int = 100_000,
) -> Outcome:
    """Up to `count` plans, cheapest first, or the reason that there is none.

    `effort` bounds how often components are applied, and how many partial plans a search looks at.
    """
    if count < 1:
        raise GovernanceError(f"Cannot list {count} plans. Ask for one or more.")
    reasoner = Reasoner(ontology)
    library = relevant(request, sorted(components, key=lambda component: component.name), reasoner)
    space = Space(request, library, reasoner, effort)
    plans, limit = _solve(space, request, reasoner, count, effort)
    if space.spent and not plans:
        space = NoveltyFirst(request, library, reasoner, effort)
        plans, _ = _solve(space, request, reasoner, count, effort)
    missed = "A cheaper or further plan" if plans else "A plan"
    cut_short = f"The search was cut short, because {limit}. {missed} may exist." if limit else None
    return Outcome(plans, () if plans else gaps(request, space, reasoner), cut_short)


def _solve(
    space: Space, request: Request, reasoner: Reasoner, count: int, effort: int
) -> tuple[tuple[Plan, ...], str | None]:
    """Widens the space until nothing beyond it can beat the plans within. Gives any limit that came first."""
    while space.frontier < math.inf and not space.answers:
        space.advance()
    plans: tuple[Plan, ...] = ()
    limits: list[Space | Search] = [space]
    enough = math.inf
    while space.answers:
        search = Search(space, request, reasoner, effort)
        latest = tuple(islice(search.plans(), count))
        limits = [space, search]
        # A search that ran out of effort may find less than the one before it did in a smaller space.
        if len(latest) >= len(plans):
            plans = latest
        if len(plans) == count:
            enough = sum(weight(step.component) for step in plans[-1].steps)
        if space.frontier >= enough:
            break
        most = math.inf if len(plans) == count else 4 * len(space.facts)
        while space.frontier < enough and len(space.facts) < most:
            space.advance()
    first = min(limits, key=lambda each: each.unknown_from)
    return plans, first.limit if first.unknown_from < enough else None

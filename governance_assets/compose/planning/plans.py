"""The planner's results: plans, or the gaps that prevent one."""

from collections.abc import Mapping
from dataclasses import dataclass

from governance_assets.compose.planning.model import Component
from governance_assets.compose.planning.terms import Triple, show


@dataclass(frozen=True)
class Stream:
    """Data elements and the statements about them, before reasoning.

    In a plan, the exemplar `__x` that the third step makes is called `__x#3`.
    """

    elements: frozenset[str]
    triples: frozenset[Triple]


@dataclass(frozen=True)
class Reason:
    """Why one triple pattern holds of a stream."""

    pattern: Triple
    statement: Triple
    """The pattern after substitution."""
    stated: tuple[Triple, ...]
    """The statements of the stream from which it follows."""
    ontology: tuple[Triple, ...]
    """The statements of the ontology that were needed as well."""

    def __str__(self) -> str:
        if self.stated == (self.statement,):
            return f"{show(self.statement)} is stated"
        grounds = {"the stream's": self.stated, "the ontology's": self.ontology}
        parts = [f"{whose} {', '.join(map(show, triples))}" for whose, triples in grounds.items() if triples]
        return f"{show(self.statement)} follows from {' and '.join(parts)}"


@dataclass(frozen=True)
class Connection:
    """A stream that feeds an input, or that answers the request."""

    step: int
    """The index in `Plan.steps` of the step that produces the stream."""
    output: int
    stream: Stream
    substitution: Mapping[str, str]
    reasons: tuple[Reason, ...]

    @property
    def ontology(self) -> tuple[Triple, ...]:
        """The statements of the ontology without which these reasons would not hold."""
        return tuple(dict.fromkeys(triple for reason in self.reasons for triple in reason.ontology))


@dataclass(frozen=True)
class Step:
    component: Component
    inputs: tuple[Connection, ...]
    outputs: tuple[Stream, ...]
    substitution: Mapping[str, str]
    """The value of each of the component's variables and exemplars."""


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    """Each comes after the steps that feed it."""
    result: Connection
    bindings: Mapping[str, str]
    """The element of the result for each variable after PRODUCE."""

    @property
    def cost(self) -> float:
        return sum(step.component.cost for step in self.steps)


@dataclass(frozen=True)
class NearMiss:
    """A stream that can be produced, and how far it satisfies a pattern."""

    components: tuple[str, ...]
    """The components that produce it, the last one last."""
    satisfied: tuple[Triple, ...]
    missing: tuple[Triple, ...]
    instead: tuple[Triple, ...]
    """What the stream says in place of what is missing."""
    missing_elements: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gap:
    """A pattern that no stream satisfies."""

    component: str | None
    """The component whose input it is, or None for the request."""
    unproducible: tuple[Triple, ...]
    """The triple patterns that hold of no stream. If there are none, they only never hold together."""
    closest: tuple[NearMiss, ...]


@dataclass(frozen=True)
class Outcome:
    plans: tuple[Plan, ...]
    """Cheapest first."""
    gaps: tuple[Gap, ...] = ()
    """With no plan: the request's gap, then those of components that could have helped."""
    cut_short: str | None = None
    """A sentence that names the limit which ended the search, if a cheaper or further plan may exist."""

    @property
    def explanation(self) -> str:
        """Why there is no plan, for a person to read."""
        lines = [line for gap in self.gaps for line in _describe(gap)]
        return "\n".join([*lines, self.cut_short] if self.cut_short else lines)


def _describe(gap: Gap) -> list[str]:
    def listed(triples: tuple[Triple, ...]) -> str:
        return ", ".join(map(show, triples))

    if gap.unproducible:
        problem = f"nothing can produce {listed(gap.unproducible)}."
    elif gap.closest and not (gap.closest[0].missing or gap.closest[0].missing_elements):
        problem = "streams fit one by one, but no dataflow makes them agree on their shared variables."
    else:
        problem = "each pattern can be produced, but no one stream satisfies them all."
    lines = [
        f"`{gap.component}` could help, but for its input {problem}"
        if gap.component
        else f"No plan: {problem}"
    ]
    for miss in gap.closest:
        line = f"  Closest: {' > '.join(miss.components)}"
        line += f" lacks {listed(miss.missing)}" if miss.missing else ""
        line += f"; it has {listed(miss.instead)}" if miss.instead else ""
        if miss.missing_elements:
            line += f"; its messages hold no element for {', '.join(miss.missing_elements)}"
        lines.append(line + ".")
    return lines

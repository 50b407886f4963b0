"""Which specs must run before which, from what they read and persist."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from governance_assets.config import Keys
from governance_assets.errors import did_you_mean
from governance_assets.graph.cypher_text import names_read
from governance_assets.graph.rules.builtin_tables import READS
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile

Specs = Mapping[str, SpecFile[Spec]]
Persisted = Mapping[str, Collection[str]]
"""For each spec, the labels and edge types that it persists."""


def names_used(spec: Spec) -> Iterator[tuple[Keys, str]]:
    """The labels and edge types that a spec expects in the graph, and where it names them."""
    for keys, query in spec.cypher_queries():
        yield from ((keys, name) for name in sorted(names_read(query)))
    for table, source in spec.retrieve.queries.items():
        if source.builtin:
            yield from (
                (("retrieve", "queries", table, "builtin"), name) for name in READS[source.builtin].split()
            )
    yield from ((("persist", "graph"), end.label) for end in spec.persist.graph.ends if end.label)


def specs_named(spec: Spec) -> Iterator[tuple[Keys, str]]:
    yield from ((("depends_on",), name) for name in spec.depends_on or ())
    for name, query in spec.retrieve.queries.items():
        if query.spec is not None:
            yield ("retrieve", "queries", name, "spec"), query.spec


def _needs(spec: Spec, persisted: Persisted) -> dict[str, Keys]:
    needs = {name: keys for keys, name in specs_named(spec) if name in persisted}
    if spec.depends_on is None:
        # What a spec persists itself implies nothing, or two specs that share a label would form a cycle.
        given = CORE_LABELS | CORE_EDGE_TYPES | spec.persist.names
        for keys, name in names_used(spec):
            for other, names in persisted.items():
                if name not in given and name in names:
                    needs.setdefault(other, keys)
    return needs


@dataclass(frozen=True)
class Order:
    upstream: dict[str, tuple[str, ...]]
    """The direct upstreams of each usable spec, in an order to run them."""
    problems: dict[str, list[Problem]]
    """Of those that are in a cycle, need a missing spec, or are blocked."""
    blocked: dict[str, tuple[str, ...]]
    """For each spec whose only problem is another spec, the broken or blocked ones that it needs."""


def order_specs(specs: Specs, broken: Persisted) -> Order:
    persisted = {**broken, **{name: file.spec.persist.names for name, file in specs.items()}}
    problems: dict[str, list[Problem]] = {}
    for name, file in specs.items():
        for keys, other in specs_named(file.spec):
            if other not in persisted:
                message = f"there is no spec `{other}`.{did_you_mean(other, specs)}"
                problems.setdefault(name, []).append(file.document.problem(keys, message))
    needs = {name: _needs(file.spec, persisted) for name, file in specs.items()}
    order = _without_cycles(specs, needs, problems)
    reasons = {name: f"`{name}`, which is broken" for name in persisted if name not in order}
    blocked = {}
    for name in order:
        if waiting := sorted(needs[name].keys() & reasons.keys()):
            blocked[name], reasons[name] = tuple(waiting), f"`{name}`, which needs {reasons[waiting[0]]}"
            problems[name] = [
                specs[name].document.problem(needs[name][other], blocked_by(reasons[other]))
                for other in waiting
            ]
    upstream = {name: tuple(sorted(needs[name])) for name in order if name not in blocked}
    return Order(upstream, problems, blocked)


def blocked_by(reason: str) -> str:
    return f"it is blocked, since it needs {reason}. Fix that spec first."


def _without_cycles(
    specs: Specs, needs: Mapping[str, Mapping[str, Keys]], problems: dict[str, list[Problem]]
) -> list[str]:
    """The specs that have no problems, in order. Those in a cycle are added to `problems`."""
    while True:
        usable = needs.keys() - problems.keys()
        graph = {name: sorted(needs[name].keys() & usable) for name in needs if name in usable}
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            message = (
                f"these specs form a cycle, each needing the next: {' -> '.join(cycle)}. "
                "Set `depends_on` in one of them to break it."
            )
            for name, other in pairwise(cycle):
                problems[name] = [specs[name].document.problem(needs[name][other], message)]

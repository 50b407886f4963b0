"""Which specs must run before which, from what they read and persist."""

from collections.abc import Collection, Iterator, Mapping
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


def _named(spec: Spec) -> Iterator[tuple[Keys, str]]:
    yield from ((("depends_on",), name) for name in spec.depends_on or ())
    for name, query in spec.retrieve.queries.items():
        if query.spec is not None:
            yield ("retrieve", "queries", name, "spec"), query.spec


def _needs(spec: Spec, specs: Specs) -> dict[str, Keys]:
    needs = {name: keys for keys, name in _named(spec) if name in specs}
    if spec.depends_on is None:
        # What a spec persists itself implies nothing, or two specs that share a label would form a cycle.
        given = CORE_LABELS | CORE_EDGE_TYPES | spec.persist.names
        for keys, name in names_used(spec):
            for other, file in specs.items():
                if name not in given and name in file.spec.persist.names:
                    needs.setdefault(other, keys)
    return needs


def order_specs(
    specs: Specs, broken: Collection[str]
) -> tuple[dict[str, tuple[str, ...]], dict[str, list[Problem]]]:
    """The direct upstreams of each usable spec, in an order to run them; and the problems of the others."""
    problems: dict[str, list[Problem]] = {}
    for name, file in specs.items():
        for keys, other in _named(file.spec):
            if other not in specs and other not in broken:
                message = f"there is no spec `{other}`.{did_you_mean(other, specs)}"
                problems.setdefault(name, []).append(file.document.problem(keys, message))
    needs = {name: _needs(file.spec, specs) for name, file in specs.items()}
    while True:
        usable = {
            name: sorted(needs[name].keys() - problems.keys()) for name in needs if name not in problems
        }
        try:
            return {name: tuple(usable[name]) for name in TopologicalSorter(usable).static_order()}, problems
        except CycleError as error:
            cycle = error.args[1][::-1]
            message = (
                f"these specs form a cycle, each needing the next: {' -> '.join(cycle)}. "
                "Set `depends_on` in one of them to break it."
            )
            for name, other in pairwise(cycle):
                problems[name] = [specs[name].document.problem(needs[name][other], message)]

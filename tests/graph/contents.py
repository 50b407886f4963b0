"""A graph's whole content as sets of tuples, and a short way to write to it."""

import json

from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import differences


def put(graph, origin, facts):
    with graph.writing():
        graph.record(origin, differences(graph.facts(origin), facts.frame()), Provenance("test"))


def _text(properties):
    kept = {name: value for name, value in properties.items() if name not in ("uid", "managed_by")}
    return json.dumps(kept, sort_keys=True, default=str)


def contents(graph):
    graph.catch_up()
    return as_it_stands(graph)


def as_it_stands(graph):
    """Sorted lists rather than sets, so that a doubled node or edge shows."""
    nodes = graph.read("MATCH (n) WHERE n.managed_by IS NOT NULL RETURN labels(n)[0], n.uid, properties(n)")
    edges = graph.read("MATCH (a)-[r]->(b) RETURN a.uid, type(r), b.uid, properties(r)")
    return tuple(sorted((*row[:-1], _text(row[-1])) for row in rows.values) for rows in (nodes, edges))


def rows(graph, query):
    return set(graph.read(query).values)

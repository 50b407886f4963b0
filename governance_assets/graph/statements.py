"""The Cypher that carries out a step. The plan knows what exists, so nothing needs a MERGE, which is slow."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from governance_assets.graph.facts import decode, identifier
from governance_assets.graph.projection import Step

# Marks our nodes, so that those which other tools keep in the same Neo4j are never touched.
MANAGER = "governance_assets"

Statement = tuple[str, dict[str, Any]]


def statements(step: Step) -> Iterator[Statement]:
    if not step.target_label:
        return _nodes(step)
    return _new_edges(step) if step.action == "create" else _old_edges(step)


def _nodes(step: Step) -> Iterator[Statement]:
    rows = [
        decode(text or "{}") | {"uid": uid, "managed_by": MANAGER}
        for uid, text in step.rows.select("uid", "properties").iter_rows()
    ]
    found = (
        f"CREATE (n:`{identifier(step.label)}`)"
        if step.action == "create"
        else _find("n", step.label, "row.uid")
    )
    change = "DETACH DELETE n" if step.action == "delete" else "SET n = row"
    yield f"UNWIND $rows AS row {found} {change}", {"rows": rows}


def _new_edges(step: Step) -> Iterator[Statement]:
    """Most of a large load. Each end is found once, and equal properties are sent once.

    The local server takes three times as long to create an edge and then set its properties.
    """
    maps: dict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
    places: dict[tuple[str, str], tuple[tuple[str, ...], int]] = {}
    edges: dict[tuple[str, ...], dict[str, dict[str, list[int]]]] = defaultdict(dict)
    for uid, target, key, text in step.rows.select("uid", "target", "key", "properties").iter_rows():
        if (key, text) not in places:
            properties = decode(text) | decode(key or "{}")
            alike = maps[tuple(properties)]
            places[key, text] = tuple(properties), len(alike)
            alike.append(properties)
        names, place = places[key, text]
        edges[names].setdefault(uid, {}).setdefault(target, []).append(place)
    for names, sources in edges.items():
        values = ", ".join(f"`{name}`: p.`{name}`" for name in map(identifier, names))
        query = (
            f"UNWIND $sources AS source {_find('a', step.source_label, 'source[0]')} "
            f"UNWIND source[1] AS target {_find('b', step.target_label, 'target[0]')} "
            "UNWIND target[1] AS place WITH a, b, $maps[place] AS p "
            f"CREATE (a)-[:`{identifier(step.label)}` {{{values}}}]->(b)"
        )
        nested = [[uid, list(map(list, targets.items()))] for uid, targets in sources.items()]
        yield query, {"sources": nested, "maps": maps[names]}


def _old_edges(step: Step) -> Iterator[Statement]:
    """An edge is found by going through those of one end, so that is done once for all that share the end."""
    near, far = ("target", "uid") if step.from_target else ("uid", "target")
    edges: dict[str, dict[str, dict[str, list[dict[str, Any]]]]] = defaultdict(dict)
    for start, end, key_text, old, new in step.rows.select(near, far, "key", "old", "properties").iter_rows():
        key = decode(key_text or "{}")
        # An edge without a key must not be taken for its neighbours that have one.
        others = step.key_names - key.keys()
        test = _is_the_edge(tuple(key), frozenset(others - decode(old).keys()) if others else frozenset())
        edges[test].setdefault(start, {}).setdefault(end, []).append(decode(new or "{}") | key)
    edge = f"-[r:`{identifier(step.label)}`]-"
    label, path = (step.target_label, f"<{edge}") if step.from_target else (step.source_label, f"{edge}>")
    for test, starts in edges.items():
        query = (
            f"UNWIND $starts AS start {_find('a', label, 'start[0]')} WITH a, start MATCH (a){path}(b) "
            "WITH r, start[1][b.uid] AS maps WHERE maps IS NOT NULL UNWIND maps AS p "
            f"WITH r, p WHERE {test} {'DELETE r' if step.action == 'delete' else 'SET r = p'}"
        )
        yield query, {"starts": list(map(list, starts.items()))}


@cache
def _is_the_edge(key: tuple[str, ...], absent: frozenset[str]) -> str:
    tests = [f"r.`{name}` = p.`{name}`" for name in map(identifier, key)]
    return (
        " AND ".join([*tests, *(f"r.`{name}` IS NULL" for name in map(identifier, sorted(absent)))]) or "true"
    )


def _find(variable: str, label: str, uid: str) -> str:
    return (
        f"MATCH ({variable}:`{identifier(label)}` {{uid: {uid}}}) WHERE {variable}.managed_by = '{MANAGER}'"
    )

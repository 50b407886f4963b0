"""The Cypher that carries out a step. The plan knows what exists, so nothing needs a MERGE, which is slow."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from governance_assets.graph.facts import decode, identifier
from governance_assets.graph.projection import Step

# Marks our nodes, so that those which other tools keep in the same Neo4j are never touched.
MANAGER = "governance_assets"

Statement = tuple[str, dict[str, Any]]


def statements(step: Step) -> Iterator[Statement]:
    return _new_edges(step) if step.action == "create" and step.target_label else _row_by_row(step)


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


def _row_by_row(step: Step) -> Iterator[Statement]:
    by_key: dict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
    for uid, target, key_text, text in step.rows.select("uid", "target", "key", "properties").iter_rows():
        key = decode(key_text) if key_text else {}
        properties = decode(text or "{}") | key
        if not target:
            properties |= {"uid": uid, "managed_by": MANAGER}
        by_key[tuple(key)].append({"uid": uid, "target": target, "properties": properties})
    for names, rows in by_key.items():
        change = _of_edge(step, names) if step.target_label else _of_node(step)
        yield f"UNWIND $rows AS row {change}", {"rows": rows}


def _of_node(step: Step) -> str:
    if step.action == "create":
        return f"CREATE (n:`{identifier(step.label)}`) SET n = row.properties"
    change = "DETACH DELETE n" if step.action == "delete" else "SET n = row.properties"
    return f"{_find('n', step.label, 'row.uid')} {change}"


def _of_edge(step: Step, key: tuple[str, ...]) -> str:
    edge = f"[r:`{identifier(step.label)}`]"
    if step.from_target:
        start, rest = _find("b", step.target_label, "row.target"), f"(b)<-{edge}-(a) WHERE a.uid = row.uid"
    else:
        start, rest = _find("a", step.source_label, "row.uid"), f"(a)-{edge}->(b) WHERE b.uid = row.target"
    found = f"{start} WITH {'b' if step.from_target else 'a'}, row MATCH {rest}"
    same_key = "".join(f" AND r.`{name}` = row.properties.`{name}`" for name in map(identifier, key))
    return f"{found}{same_key} {'DELETE r' if step.action == 'delete' else 'SET r = row.properties'}"


def _find(variable: str, label: str, uid: str) -> str:
    return (
        f"MATCH ({variable}:`{identifier(label)}` {{uid: {uid}}}) WHERE {variable}.managed_by = '{MANAGER}'"
    )

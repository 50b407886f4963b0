"""The Cypher that carries out a step. The plan knows what exists, so it seldom needs a slow MERGE."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from governance_assets.graph.external import DISPLAY_NAME
from governance_assets.graph.facts import decode, identifier
from governance_assets.graph.projection import Step
from governance_assets.graph.schema import EXTERNAL, MANAGER

Statement = tuple[str, dict[str, Any]]


def statements(step: Step, *, merge: bool = False) -> Iterator[Statement]:
    if step.rows.is_empty():
        return iter(())
    if not step.target_label:
        return _nodes(step, merge)
    return _new_edges(step) if step.action == "create" else _old_edges(step)


def _nodes(step: Step, merge: bool) -> Iterator[Statement]:
    rows: list[Any] = [
        [uid, _changed(old, new)] for uid, old, new in step.rows["uid", "old", "properties"].iter_rows()
    ]
    node, found = f"(n:`{identifier(step.label)}`", _find("n", step.label, "row[0]")
    if step.label == EXTERNAL:
        for _, properties in rows:
            properties.pop(DISPLAY_NAME, None)
        query = f"{found} SET n += row[1]"
    elif step.action == "create":
        rows = [[uid, properties | {"uid": uid, "managed_by": MANAGER}] for uid, properties in rows]
        query = f"MERGE {node} {{uid: row[0], managed_by: '{MANAGER}'}})" if merge else f"CREATE {node})"
        query += " SET n += row[1]"
    else:
        query = f"{found} {'DETACH DELETE n' if step.action == 'delete' else 'SET n += row[1]'}"
    yield f"UNWIND $rows AS row {query}", {"rows": rows}


def _changed(old: str | None, new: str | None) -> dict[str, Any]:
    """For `+=`, which removes the nulls and leaves the properties that others have set."""
    return dict.fromkeys(decode(old) if old else ()) | decode(new or "{}")


def _new_edges(step: Step) -> Iterator[Statement]:
    """Most of a large load. Each end is found once, and equal properties are sent once.

    The local server takes three times as long to create an edge and then set its properties.
    """
    maps: dict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
    places: dict[tuple[str, str], tuple[tuple[str, ...], int]] = {}
    edges: dict[tuple[str, ...], dict[str, dict[str, list[int]]]] = defaultdict(dict)
    for uid, target, key, text in step.rows.select("uid", "target", "key", "properties").iter_rows():
        if (key, text) not in places:
            properties = decode(text) | decode(key or "{}") | _mark(step)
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
        key = decode(key_text or "{}") | _mark(step)
        # An edge without a key must not be taken for its neighbours that have one.
        others = step.key_names - key.keys()
        test = _is_the_edge(tuple(key), frozenset(others - decode(old).keys()) if others else frozenset())
        edges[test].setdefault(start, {}).setdefault(end, []).append(_changed(old, new) | key)
    edge = f"-[r:`{identifier(step.label)}`]-"
    label, path = (step.target_label, f"<{edge}") if step.from_target else (step.source_label, f"{edge}>")
    end = (
        "elementId(b)"
        if (step.source_label if step.from_target else step.target_label) == EXTERNAL
        else "b.uid"
    )
    for test, starts in edges.items():
        query = (
            f"UNWIND $starts AS start {_find('a', label, 'start[0]')} WITH a, start MATCH (a){path}(b) "
            f"WITH r, start[1][{end}] AS maps WHERE maps IS NOT NULL UNWIND maps AS p "
            f"WITH r, p WHERE {test} {'DELETE r' if step.action == 'delete' else 'SET r += p'}"
        )
        yield query, {"starts": list(map(list, starts.items()))}


@cache
def _is_the_edge(key: tuple[str, ...], absent: frozenset[str]) -> str:
    tests = [f"r.`{name}` = p.`{name}`" for name in map(identifier, key)]
    return (
        " AND ".join([*tests, *(f"r.`{name}` IS NULL" for name in map(identifier, sorted(absent)))]) or "true"
    )


def _mark(step: Step) -> dict[str, str]:
    """Other tools may have edges of the same type at their nodes."""
    return {"managed_by": MANAGER} if step.is_external else {}


def _find(variable: str, label: str, uid: str) -> str:
    if label == EXTERNAL:
        return f"MATCH ({variable}) WHERE elementId({variable}) = {uid}"
    return (
        f"MATCH ({variable}:`{identifier(label)}` {{uid: {uid}}}) WHERE {variable}.managed_by = '{MANAGER}'"
    )

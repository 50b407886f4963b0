"""Nodes that other tools keep in the same Neo4j, and onto which a spec persists its results.

In the journal such a node has the label `ExternalNode`, and a uid that says how to find it. It is never
created or deleted. Only the properties and edges that the journal holds for it are written.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from governance_assets.graph.facts import identifier
from governance_assets.graph.schema import EXTERNAL, MANAGER

DISPLAY_NAME = "qualified_name"
"""The one property that stays in the journal: it names the node on our own pages."""
_UID = re.compile(r"\w+:(\w+)\.(\w+)=(.+)", re.DOTALL)


def external_uid(label: str, key: str, value: str | int) -> str:
    return f"{EXTERNAL.lower()}:{label}.{key}={json.dumps(value, ensure_ascii=False)}"


def lookups(uids: Iterable[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Queries for the `label`, `key`, `value`, `id` and property `names` of the nodes that these stand for.

    Each looks for many values at once, since the key may have no index.
    """
    values = defaultdict(list)
    for found in filter(None, map(_UID.fullmatch, uids)):
        values[identifier(found[1]), identifier(found[2])].append(json.loads(found[3]))
    for (label, key), wanted in values.items():
        query = (
            f"MATCH (n:`{label}`) WHERE n.`{key}` IN $values AND coalesce(n.managed_by, '') <> '{MANAGER}' "
            f"RETURN '{label}' AS label, '{key}' AS key, n.`{key}` AS value, "
            "elementId(n) AS id, keys(n) AS names"
        )
        yield query, {"values": wanted}


def uid_of(row: dict[str, Any]) -> str:
    return external_uid(row["label"], row["key"], row["value"])

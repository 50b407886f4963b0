"""dbt's `relationships` tests, which are the foreign keys of a warehouse that enforces none."""

import re
from collections import defaultdict
from collections.abc import Mapping

from governance_assets.ingest.connectors.dbt.nodes import Node
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import ColumnName

_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_POSITIONAL = re.compile(r"""(?:^|,)\s*['"]([^'"]+)['"]""")
_COLUMN = re.compile(r'(\w+)|"([^"]+)"|`([^`]+)`|\[([^\]]+)\]')


def foreign_keys(
    nodes: Mapping[str, Node], context: Context
) -> dict[str, list[tuple[ColumnName, ColumnName]]]:
    """Each column and the one that it refers to, by the id of its table.

    A test of an expression, or of only some rows, states no key.
    """
    found: dict[str, list[tuple[ColumnName, ColumnName]]] = defaultdict(list)
    for test in nodes.values():
        if test.test != "relationships" or not test.config.enabled or test.config.where:
            continue
        parents = {key: nodes[key] for key in test.parents if key in nodes}
        child, parent = (_called(test.arguments.get(name), parents) for name in ("model", "to"))
        if child and parent:
            start = _column(nodes[child], test.arguments.get("column_name"), context)
            end = _column(nodes[parent], test.arguments.get("field"), context)
            found[child] += [(start, end)] if start and end else []
    return found


def _called(jinja: object, nodes: Mapping[str, Node]) -> str | None:
    """The id of the one table that `ref('orders')` or `source('shop', 'orders')` can mean."""
    if not (call := _CALL.search(str(jinja))) or not (names := _POSITIONAL.findall(call[2])):
        return None
    if call[1] == "source":
        keys = [key for key in nodes if key.startswith("source.") and key.endswith("." + ".".join(names))]
    else:
        keys = [
            key for key, node in nodes.items() if node.resource_type != "source" and node.name == names[-1]
        ]
    return keys[0] if len(keys) == 1 and nodes[keys[0]].is_table else None


def _column(node: Node, written: object, context: Context) -> ColumnName | None:
    if not isinstance(written, str) or not (name := _COLUMN.fullmatch(written.strip())):
        return None
    spelling = next(filter(None, name.groups()))
    return node.table_name(context).column(spelling, quoted=not name[1], dialect=context.dialect)

"""Serialises the IR as a flat list, so that JSON can hold any depth of nesting."""

from collections.abc import Iterator
from typing import Any

from governance_assets.sql.ir import NODES

_CODES: dict[type, int] = {kind: code for code, kind in enumerate(NODES)}


def flattened(ir: tuple[Any, ...]) -> list[Any]:
    """Postfix order: `[n]` makes a tuple of the last n values, and `[n, code]` a node of NODES."""
    items: list[Any] = []
    stack: list[Any] = [ir]
    while stack:
        item = stack.pop()
        if type(item) is tuple:
            items.append([len(item)])
            stack += item
        elif isinstance(item, tuple):
            node: Any = item
            count = len(node)
            while (
                count
                and not node[count - 1]
                and node._field_defaults.get(node._fields[count - 1], 1) == node[count - 1]
            ):
                count -= 1
            items.append([count, _CODES[type(node)]])
            stack += node[:count]
        else:
            items.append(item)
    return items[::-1]


def rebuilt(items: list[Any]) -> Any:
    stack: list[Any] = []
    for item in items:
        if type(item) is list:
            start = len(stack) - item[0]
            stack[start:] = [NODES[item[1]](*stack[start:]) if len(item) > 1 else tuple(stack[start:])]
        else:
            stack.append(item)
    return stack[0]


def nodes_in(ir: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """Every node of the IR, outermost first."""
    stack = [ir]
    while stack:
        item = stack.pop()
        if type(item) is not tuple:
            yield item
        stack += [part for part in reversed(item) if part and isinstance(part, tuple)]

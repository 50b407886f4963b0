"""A least-recently-used map, which bounds the memory that a log's sessions take."""

from collections import OrderedDict
from typing import TypeVar

Value = TypeVar("Value")
MAX_SESSIONS = 20_000


def remember(
    recent: OrderedDict[str, Value], key: str, value: Value, limit: int = MAX_SESSIONS
) -> Value | None:
    """Returns the value that has been idle longest, if it had to make room."""
    recent[key] = value
    recent.move_to_end(key)
    return recent.popitem(last=False)[1] if len(recent) > limit else None

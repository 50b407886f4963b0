"""The foreign keys and the shared values that a profile found, as a picture."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from governance_assets.web.pages.addresses import address
from governance_assets.web.pages.formatting import percent
from governance_assets.web.pages.picture import MOST_BOXES, Arrow, Box, Picture, Row

_Found = Iterable[Mapping[str, Any]]


def join_picture(foreign_keys: _Found, join_paths: _Found = (), current: str | None = None) -> Picture:
    """Of two joins between the same columns, the first is drawn."""
    joins = [
        ((key["table"], ", ".join(key["columns"])), (key["ref_table"], ", ".join(key["ref_columns"])), "")
        for key in foreign_keys
    ]
    for path in join_paths:
        label = f"{percent(path['resemblance'])} alike"
        own, other = (path["table"], path["column"]), (path["other_table"], path["other_column"])
        joins.append((own, other, label) if path["in_other"] >= path["of_other"] else (other, own, label))
    columns: dict[str, dict[str, None]] = defaultdict(dict)
    for table, name in (end for join in joins for end in join[:2]):
        columns[table][name] = None
    boxes, arrows = {}, dict[frozenset[tuple[str, str]], Arrow]()
    for table in list(columns)[:MOST_BOXES]:
        to = address("/profiles", table=table)
        rows = [Row(repr((table, name)), name, to) for name in columns[table]]
        boxes[table] = Box(Row(table, table, to, is_current=table == current), rows)
    for start, end, label in joins:
        if start[0] in boxes and end[0] in boxes and start != end:
            arrows.setdefault(frozenset((start, end)), Arrow(repr(start), repr(end), label))
    return Picture(list(boxes.values()), list(arrows.values()), len(columns) - len(boxes))

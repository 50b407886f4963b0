"""The nodes whose changes make up an asset's history: itself, its parts, and their earlier names."""

from contextlib import suppress

import polars as pl

from governance_assets.graph.model.names import Node, UnknownName
from governance_assets.graph.model.read_model import ReadModel
from governance_assets.sql.names import ColumnName, TableName, loosely

_GONE = pl.col("is_removal")
_MOST_TRIES = 5


def ever_named(model: ReadModel, name: str) -> Node:
    """What has the name now, or else what had it last."""
    try:
        return model.names.find(name)
    except UnknownName:
        ending = name.rpartition(".")[2].strip('"`[]').lower()
        alike = pl.col("uid").str.to_lowercase().str.strip_chars_end('"').str.ends_with(ending)
        removals = (
            model.changes()
            .table.filter("is_node", _GONE, alike)
            .select("position")
            .unique()
            .collect()["position"]
        )
        for position in removals.sort(descending=True).head(_MOST_TRIES):
            with suppress(UnknownName):
                return model.at(position - 1).names.find(name)
        raise


def with_parts(model: ReadModel, uids: set[str]) -> set[str]:
    """Parts that have gone count too."""
    edges = model.changes().table.filter(pl.col("label") == "PART_OF").select("uid", "target").collect()
    found, new = set(uids), uids
    while new := set(edges.filter(pl.col("target").is_in(list(new)))["uid"]) - found:
        found |= new
    return found


def renames(model: ReadModel, node: Node) -> list[tuple[int, str, str]]:
    """The position, the old uid and the new one, for each time that the asset got a fuller or shorter name.

    A table is the same as one with more or fewer qualifiers that left in the load in which it came.
    """
    if node.label not in ("Table", "Column") or not node.uid.startswith(("table:", "column:")):
        return []
    column = ColumnName.from_uid(node.uid) if node.label == "Column" else None
    table = column.table if column else TableName.from_uid(node.uid)
    if not table.keys:
        return []
    alike = pl.col("uid").str.to_lowercase().str.contains(loosely(table.keys[-1]), literal=True)
    rows = (
        model.changes()
        .table.filter(pl.col("label") == "Table", pl.col("key") == "")
        .collect()
        .lazy()
        .filter(alike)
    )
    spans = rows.group_by("uid").agg(
        first=pl.col("position").min(),
        last=pl.col("position").max(),
        gone=(pl.col("position").filter(_GONE).n_unique() > 0) & _GONE.sort_by("position").last(),
    )
    lives = {uid: span for uid, *span in spans.sort("uid").collect().rows()}
    found, waiting, seen = [], [table.uid] * (table.uid in lives), {table.uid}
    for new in waiting:
        came = model.change_set(lives[new][0])
        for old, (first, last, gone) in lives.items():
            if gone and old not in seen and first < came.position and _may_be_one(old, new):
                between = range(min(last, came.position), max(last, came.position) + 1)
                if all(model.change_set(position).reason == came.reason for position in between):
                    seen.add(old)
                    waiting.append(old)
                    found.append((min(last, came.position), old, new))
    if not column:
        return found

    def of(table: str) -> str:
        return ColumnName(TableName.from_uid(table), column.key, column.name).uid

    return [(position, of(old), of(new)) for position, old, new in found]


def _may_be_one(first: str, second: str) -> bool:
    a, b = (list(map(loosely, TableName.from_uid(uid).keys)) for uid in (first, second))
    shared = min(len(a), len(b))
    return a[-shared:] == b[-shared:]

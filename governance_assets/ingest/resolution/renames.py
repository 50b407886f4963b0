"""Moves stewards' edits to a table's new name, as when `orders` turns out to be `sales.orders`."""

from collections.abc import Iterable, Iterator

import polars as pl

from governance_assets.graph.context_graph import differences
from governance_assets.graph.facts import IS_NODE, merged
from governance_assets.graph.journal import Journal
from governance_assets.ingest.resolution.source_facts import Names
from governance_assets.sql.names import ColumnName, TableName, loosely


def assets_in(facts: Iterable[pl.DataFrame]) -> set[str]:
    is_asset = IS_NODE & (pl.col("key") == "") & pl.col("label").is_in(["Table", "Column"])
    return {uid for frame in facts for uid in frame.filter(is_asset)["uid"]}


def following(
    journal: Journal, before: set[str], after: set[str], names: Names
) -> Iterator[tuple[str, pl.DataFrame, dict[str, str]]]:
    """Each stewards' origin, the changes that move its facts off the assets that go, and where to."""
    if not (gone := before - after):
        return
    said = journal.asserted(pl.col("origin").str.starts_with("steward:"))
    arrived = [TableName.from_uid(uid) for uid in after - before if uid.startswith("table:")]
    successors = ((uid, _successor(uid, arrived, names)) for uid in gone & {*said["uid"], *said["target"]})
    moved = {uid: successor for uid, successor in successors if successor in after}
    if not moved:
        return
    is_moved = pl.col("uid").is_in(list(moved)) | pl.col("target").is_in(list(moved))
    # Stewards overrule each other in time, so they move in the order in which they spoke.
    origins = said.filter(is_moved).group_by("origin").agg(pl.col("position").max()).sort("position")
    for origin in origins["origin"]:
        facts = said.filter(pl.col("origin") == origin).sort("position")
        renamed = merged(facts.with_columns(pl.col("uid", "target").replace(moved)))
        yield origin, differences(facts, renamed), moved


def _successor(uid: str, arrived: list[TableName], names: Names) -> str:
    """The fuller name that a catalogue brought, or the shorter one that is left when it is forgotten."""
    if (resolved := names.uid(uid)) != uid:
        return resolved
    column = ColumnName.from_uid(uid) if uid.startswith("column:") else None
    table = column.table if column else TableName.from_uid(uid)
    keys = list(map(loosely, table.keys))
    shorter = [other for other in arrived if list(map(loosely, other.keys)) == keys[-len(other.keys) :]]
    if len(shorter) != 1:
        return uid
    return names.column(column, shorter[0]).uid if column else shorter[0].uid

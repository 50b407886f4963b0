"""Where lineage could not be followed, and how much of what is written it does cover."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel, prop
from governance_assets.sql.names import ColumnName, TableName, loosely


@dataclass(frozen=True)
class Gap:
    asset: str
    """The table or column whose sources are not all known, or a query whose writes are not."""
    source: str | None
    """A table that it may take values from."""
    columns: tuple[str, ...]
    """Of that table. Empty where it may be any."""
    via: str
    reason: str
    paths: tuple[str, ...]

    def may_take(self, column: str) -> bool:
        """Whether values may come from this column of its source, given by its uid."""
        name = loosely(ColumnName.from_uid(column).key)
        return not self.columns or any(f"{name}.".startswith(f"{one.lower()}.") for one in self.columns)


@dataclass(frozen=True)
class Coverage:
    columns: int
    """That queries, views and jobs write."""
    traced: int
    """Those of them that have no gap. Constants count."""
    tables: int
    """With a gap that is not in one column."""


def all_gaps(model: ReadModel) -> list[Gap]:
    """A call is no gap once the procedure's own definition is loaded."""
    edges = model.all_edges("LINEAGE_GAP")
    defined: Collection[str] = ()
    if any("routine" in said for _, _, said in edges):
        defined = set(model.nodes("Query", having=["routine"]).select(prop("routine")).to_series())
    return [
        Gap(
            asset,
            None if end == said.get("via") else end,
            tuple(said.get("columns", ())),
            said.get("via", ""),
            said.get("reason", ""),
            tuple(said.get("paths", [""])),
        )
        for asset, end, said in edges
        if said.get("routine", "") not in defined
    ]


def written_columns(model: ReadModel) -> tuple[set[str], set[str]]:
    """The uids of those that have lineage or are constants, and of those that have a gap."""
    model.load("DERIVED_FROM", "LINEAGE_GAP", "WRITES")
    is_column = pl.col("source").str.starts_with("column:")
    filled = set(model.pairs("DERIVED_FROM").filter(is_column)["source"].unique())
    writes = model.edges("WRITES").filter(pl.col("properties").str.contains('"constants":', literal=True))
    for uid, text in writes["target", "properties"].iter_rows():
        table = TableName.from_uid(uid)
        filled.update(ColumnName(table, key, key).uid for key in decode(text)["constants"])
    return filled, set(model.pairs("LINEAGE_GAP").filter(is_column)["source"].unique())


def coverage(model: ReadModel) -> Coverage:
    filled, lost = written_columns(model)
    tables = model.pairs("LINEAGE_GAP").filter(pl.col("source").str.starts_with("table:"))["source"]
    return Coverage(len(filled | lost), len(filled - lost), tables.n_unique())

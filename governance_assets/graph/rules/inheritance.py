"""How a policy, a tag or an owner passes from what it is set on to narrower things."""

import polars as pl

from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import EdgeType

IS_COLUMN_STEP = (pl.col("type") == "PART_OF") & pl.col("subject").str.starts_with("column:")


def spread(model: ReadModel, start: pl.DataFrame, types: tuple[EdgeType, ...], when: pl.Expr) -> pl.DataFrame:
    """`start` has a column `asset`. Adds a copy of each row for all that the edges lead to from it."""
    found = new = start.unique()
    while len(new):
        steps = model.described_by(new["asset"], *types).filter(when).select(asset="object", next="subject")
        if steps.is_empty():
            break
        new = new.join(steps, "asset").with_columns(asset="next").drop("next").unique()
        new = new.join(found, start.columns, "anti")
        found = pl.concat([found, new])
    return found


def with_table(model: ReadModel, found: pl.DataFrame) -> pl.DataFrame:
    """Adds `table`: the asset itself, or the table that it is part of. It is null for anything else."""
    asset, is_table = pl.col("asset"), pl.col("target").str.starts_with("table:")
    parts = found.filter(~asset.str.starts_with("table:"))["asset"]
    tables = model.pairs("PART_OF", sources=parts).filter(is_table).select(asset="source", table="target")
    own = pl.when(asset.str.starts_with("table:")).then(asset)
    return found.join(tables, "asset", "left").with_columns(pl.col("table").fill_null(own))

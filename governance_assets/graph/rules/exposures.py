"""The dashboards, notebooks and applications that consume tables, and whom to tell about them."""

import polars as pl

from governance_assets.graph.model import ReadModel, prop


def exposures(model: ReadModel) -> pl.DataFrame:
    """A row for each `exposure` and each `asset` that it consumes directly, with its `name` and `kind`.

    An exposure consumes whole tables: which of their columns it shows is not known. `owners` lists the uids
    that were named for the exposure itself, and not those that it inherits from its tables.
    """
    found = model.nodes("Exposure").select(
        exposure="uid", name=prop("name").fill_null(pl.col("uid")), kind=prop("kind")
    )
    consumed = model.pairs("DERIVED_FROM", sources=found["exposure"])
    named = model.edges("OWNED_BY", sources=found["exposure"]).filter(prop("inherited").is_null())
    owners = named.group_by(exposure="source").agg(owners=pl.col("target").unique().sort())
    return (
        found.join(consumed.select(exposure="source", asset="target"), "exposure")
        .join(owners, "exposure", "left")
        .with_columns(pl.col("owners").fill_null([]))
        .sort("exposure", "asset")
    )

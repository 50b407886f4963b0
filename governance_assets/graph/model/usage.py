"""Who ran which query, and what each query, job and run touched."""

import polars as pl

from governance_assets.graph.model.tables import GraphTables, Uids, prop


def day_in(column: str, key: str) -> pl.Expr:
    """The day of a property that holds a date or a time."""
    return (
        pl.col(column).str.extract(rf'"{key}":(?:\{{"\$\w+":)?"([\d-]{{10}})').str.to_date("%F", strict=False)
    )


def issued(model: GraphTables, queries: Uids | None = None) -> pl.DataFrame:
    """A row for each `person`, `query` and `day`, with its `runs`, and how many of them `failed`."""
    return model.edges("ISSUED", targets=queries).select(
        person="source",
        query="target",
        day=day_in("key", "day"),
        runs=prop("runs").cast(pl.Int64, strict=False).fill_null(1),
        failed=prop("failed").cast(pl.Int64, strict=False).fill_null(0),
    )

"""Exports that give each statement once, with the number of times that it has run so far."""

import polars as pl

from governance_assets.graph.facts import digest
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject

COUNTER_FIELDS = ("variant", "instance", "counted_since", "work")
"""The first three tell a statement's counters apart. `work` is any other total, such as the time taken."""
_COUNTER = ("user", "database", "schema", "failed", *COUNTER_FIELDS[:3])
_REMEDY = "the count of runs is not a whole number: export it without rounding"


def readings(rows: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    """One row for each counter. Its id is the same for as long as its totals are."""
    number = pl.col("runs").str.replace_all(r"\.0{1,2}$|[,.' _](\d{3})", "$1").cast(pl.Int64, strict=False)
    rows = rows.with_columns(runs=number)
    is_bad = (pl.col("runs") < 0).fill_null(True)
    output.rejects += [Reject(line, _REMEDY) for line in rows.filter(is_bad)["line"]]
    output.skip("statements that have not run yet", len(rows.filter(pl.col("runs") == 0)))
    rows = rows.filter(pl.col("runs") > 0)
    if "time" not in rows.columns:
        rows = rows.with_columns(time=pl.lit(None, pl.Datetime("us", "UTC")))
    # Small ids, as in Query Store, recur from one database to the next.
    text = pl.when(pl.col("id").str.len_chars() > 9).then(None).otherwise("sql")
    rows = rows.with_columns(counter=_hashes(rows.select("id", text, *_COUNTER)))
    if "by_interval" in rows.columns:  # Query Store has a row for each interval, and past ones stay put.
        rank = pl.int_range(pl.len()).over("counter", order_by=["time", "line"])
        rows = rows.with_columns(counter=pl.concat_str("counter", rank, separator=":"))
    # A table that collects snapshots has many readings of each counter.
    taken = pl.col("time") if "by_snapshot" in rows.columns else pl.lit(None)
    summed = (
        rows.with_columns(taken=taken)
        .group_by("counter", "taken", maintain_order=True)
        .agg(pl.exclude("runs", "time").first(), pl.col("runs").sum(), pl.col("time").max())
    )
    output.skip("rows whose counts were added to another row of their statement", len(rows) - len(summed))
    return summed.with_columns(id=_hashes(summed.select("counter", "runs", "work")))


def _hashes(rows: pl.DataFrame) -> pl.Series:
    return pl.Series([digest(*row) for row in rows.iter_rows()], dtype=pl.String)

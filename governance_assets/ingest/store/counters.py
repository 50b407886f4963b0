"""Running totals, as pg_stat_statements, Query Store and V$SQL keep them, turned into numbers of runs.

Each reading of a counter is stored as it was exported, and the differences are taken when names are resolved.
So an export that arrives late, or is forgotten, puts the others right.
"""

from collections.abc import Iterator
from datetime import timedelta

import polars as pl

IS_COUNTER = pl.col("counter").is_not_null()
# Files that were copied together have times that say nothing of their order.
_TOGETHER = timedelta(minutes=1)


def with_differences(readings: pl.LazyFrame) -> pl.LazyFrame:
    """`runs` becomes what each reading adds. A total that fell was reset, so all of it is new."""
    added = pl.col("runs") - pl.col("runs").shift(fill_value=0).over("counter")
    return readings.sort("time", "exported", "runs").with_columns(
        runs=pl.when(added < 0).then("runs").otherwise(added), was_reset=added < 0
    )


def placed(export: pl.DataFrame, stored: pl.LazyFrame) -> pl.DataFrame:
    """Dates an export after those saved in the same minute, unless its time and its totals are both less."""
    if export.is_empty() or (at := export.select(pl.col("exported").max()).item()) is None:
        return export
    near = stored.filter(IS_COUNTER, pl.col("exported").is_between(at - _TOGETHER, at + _TOGETHER))
    shared = near.join(export.lazy().select("counter", now="runs"), "counter").collect()
    latest, fell = shared.select(pl.col("exported").max(), (pl.col("now") < pl.col("runs")).any()).row(0)
    if latest is None or at > latest or (fell and at < latest):
        return export
    return export.with_columns(exported=pl.when(IS_COUNTER).then(pl.lit(latest + timedelta(microseconds=1))))


def counter_notes(new: pl.DataFrame, stored: pl.LazyFrame) -> Iterator[str]:
    """What the readings that no source had add to the others."""
    if new.is_empty():
        return
    before = stored.filter(IS_COUNTER).sort("day", "exported").unique("execution", keep="first")
    after = with_differences(pl.concat([before, new.lazy()])).collect()
    added = int(after["runs"].sum()) - with_differences(before).select(pl.col("runs").sum()).collect().item()
    yield f"The counts are running totals. Runs beyond those of other exports: {added:,}."
    if reset := after.join(new, "execution", "semi")["was_reset"].sum():
        yield (
            f"Counters that were reset, since they are lower than in the export before: {reset:,}. "
            "All their runs count as new. If this export is the older one, give its file the older date."
        )

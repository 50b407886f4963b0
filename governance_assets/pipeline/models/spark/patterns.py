"""Counts itemsets on Spark: by MLlib's FP-Growth, or by joins where that would not end.

FP-Growth lists every frequent itemset, and 25 items that often come together have 33 million. So it is asked
for the lowest support at which the list stays short. Usually the budget is full by then.
"""

import math
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from governance_assets.pipeline.models.itemsets import Itemsets, Limits
from governance_assets.pipeline.models.spark.closure import Counter, Items, itemsets, rarest_first
from governance_assets.pipeline.models.spark.features import write_baskets
from governance_assets.pipeline.models.spark.session import Session
from governance_assets.pipeline.models.vectors import Integers, Sparse

LISTED_AT_MOST = 200_000
# MLlib has no weights, so a row is repeated for it.
_MOST_REPEATS = 50_000_000


def mine(session: Session, baskets: Sparse, weights: Integers, floor: int, limits: Limits) -> Itemsets:
    item_counts, total = baskets.T @ weights, int(weights.sum())
    data = write_baskets(baskets[:, rarest_first(item_counts)], weights, session.new_path())
    # The list is too long at `long`. At `short` it is not, but leaves room in the budget.
    long, short, count = floor, int(item_counts.max(initial=0)) + 1, floor
    while count < short and total - len(weights) <= _MOST_REPEATS:
        to, most = session.new_path(), max(LISTED_AT_MOST, 4 * limits.budget)
        # MLlib rounds the share up to a count.
        session.ask("itemsets", data=data, support=(count - 0.5) / total, most=most + 1, to=to)
        if len(listed := _taken(to)) > most:
            long = count
        else:
            found = itemsets(_looking_up(listed, len(item_counts)), item_counts, total, count, limits)
            if count == floor or found.floor > count:
                return found
            short = count
        count = max(long + 1, math.isqrt(long * short))
    return itemsets(_joining(session, data), item_counts, total, floor, limits)


def _looking_up(listed: pl.DataFrame, width: int) -> Counter:
    # An itemset's key is the sum of its items' random words, so leaving one out is a subtraction.
    words = np.random.default_rng(0).integers(1 << 64, size=width, dtype=np.uint64)

    def keys(sets: pl.Series) -> pl.Series:
        lengths = sets.list.len().to_numpy().astype(np.int64)
        return pl.Series(np.add.reduceat(words[sets.explode().to_numpy()], np.cumsum(lengths) - lengths))

    parts = listed.select(key=keys(listed["items"]), item="items", count="freq").explode("item")
    parts = parts.with_columns(key=parts["key"].to_numpy() - words[parts["item"].to_numpy()])

    def counter(sets: Sequence[Items], floor: int) -> pl.DataFrame:
        asked = pl.DataFrame({"key": keys(_column(sets))}).with_row_index("set")
        return asked.join(parts.filter(pl.col("count") >= floor), on="key")

    return counter


def _joining(session: Session, data: Path) -> Counter:
    def counter(sets: Sequence[Items], floor: int) -> pl.DataFrame:
        asked, to = session.new_path(), session.new_path()
        _column(sets).to_frame().with_row_index("set").cast({"set": pl.Int32}).write_parquet(asked)
        session.ask("additions", data=data, sets=asked, floor=floor, to=to)
        return _taken(to)

    return counter


def _column(sets: Sequence[Items]) -> pl.Series:
    return pl.Series("held", [list(items) for items in sets], pl.List(pl.Int32))


def _taken(folder: Path) -> pl.DataFrame:
    table = pl.read_parquet(sorted(folder.glob("part-*")), glob=False)
    shutil.rmtree(folder)
    return table

"""The definitions of views and tables that a later statement in the logs has replaced."""

import polars as pl

from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.usage import issued


def replaced_definitions(model: ReadModel) -> set[tuple[str, str]]:
    """Each query with its table, where it has not run since the day before another first made that anew.

    Two jobs that take turns both count, and so do all that make date shards.
    """
    writes = model.pairs("WRITES").select(query="source", table="target")
    writes = writes.filter(pl.col("table").is_duplicated(), ~pl.col("table").str.contains(r'\*"?$'))
    creating = model.nodes("Query", uids=writes["query"].unique()).filter(
        prop("kind") == "create",
        prop("routine").is_null(),
        ~prop("name").str.contains(r"(?i)\bIF NOT EXISTS\b"),
    )
    reading = model.pairs("READS", sources=creating["uid"])["source"].unique()
    if reading.is_empty():
        return set()
    runs = issued(model, reading).filter(pl.col("runs") > pl.col("failed"))
    spans = runs.group_by("query").agg(first=pl.min("day"), last=pl.max("day")).join(writes, "query")
    return set(spans.filter(pl.col("last") < pl.max("first").over("table"))["query", "table"].iter_rows())

"""Queries that may have read some data, though the graph cannot say so."""

from collections.abc import Collection

import polars as pl

from governance_assets.catalog.compliance.data import columns_in, datasets_of
from governance_assets.catalog.compliance.reads import Period
from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.usage import issued
from governance_assets.sql.names import ColumnName, loosely

_UNCLEAR = pl.Schema({"query": pl.String(), "reason": pl.String()})


def unclear_reads(model: ReadModel, assets: Collection[str], period: Period) -> pl.DataFrame:
    """Each `person` and `query` with the `reason`: a name in it fits this data, and other data too."""
    datasets = datasets_of(model, assets)
    rows = [*_by_column(model, datasets), *_by_table(model, datasets)]
    found = pl.DataFrame(rows, _UNCLEAR, orient="row")
    runs = issued(model, found["query"]).filter(period.holds_day, pl.col("runs") > pl.col("failed"))
    return runs.join(found, "query").select("person", "query", "reason").unique().sort(pl.all())


def unread_queries(model: ReadModel, period: Period) -> pl.DataFrame:
    """The runs of what could have read anything: calls, dynamic SQL, and text that was not parsed."""
    failed = model.nodes("Query", having=["error"]).filter(prop("status") == "failed")["uid"]
    gaps = model.pairs("LINEAGE_GAP").filter(pl.col("source") == pl.col("target"))["source"]
    runs = issued(model, {*failed, *gaps})
    return runs.filter(period.holds_day, pl.col("runs") > pl.col("failed"))


def _by_column(model: ReadModel, datasets: dict[str, str]) -> list[tuple[str, str]]:
    queries = model.nodes("Query", having=["ambiguous"])
    if queries.is_empty():
        return []
    held = {(datasets[uid], _name(uid)) for uid in columns_in(datasets)}
    reads = model.pairs("READS", targets=set(datasets.values())).join(
        queries, left_on="source", right_on="uid"
    )
    return [
        (query, f"`{name}` could come from several tables")
        for query, table, text in reads["source", "target", "properties"].iter_rows()
        for name in decode(text).get("ambiguous", ())
        if table in datasets or (table, name.lower()) in held
    ]


def _by_table(model: ReadModel, datasets: dict[str, str]) -> list[tuple[str, str]]:
    rows = []
    for uid, _, text in model.nodes("Table", having=["could_be"]).iter_rows():
        tables = model.names.of(set(datasets.values()))
        meant = {table for table, name in tables.items() if name in decode(text).get("could_be", ())}
        if not meant:
            continue
        columns = [
            f"column:{uid.removeprefix('table:')}.{ColumnName.from_uid(column).key}"
            for column in columns_in(datasets)
            if datasets[column] in meant
        ]
        whole = model.edges("READS", targets=[uid])
        whole = whole.filter(prop("all_columns") == "true") if meant.isdisjoint(datasets) else whole
        queries = {*whole["source"], *model.pairs("REFERS_TO", targets=columns)["source"]}
        rows += [(query, f"`{model.names.of([uid])[uid]}` could be several tables") for query in queries]
    return rows


def _name(column: str) -> str:
    return loosely(ColumnName.from_uid(column).key)

"""Who read which column on which day: people by their queries, and jobs by their runs."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import polars as pl

from governance_assets.catalog.compliance.data import datasets_of
from governance_assets.catalog.compliance.jobs import blind_reads, job_columns, job_runs
from governance_assets.catalog.lineage.links import MAKES_VIEW
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.usage import day_in, issued
from governance_assets.graph.rules.column_reads import column_reads

_HOWS = ["selected", "filtered", "whole_row"]


@dataclass(frozen=True)
class Period:
    """Both days count."""

    since: date | None = None
    until: date | None = None

    @property
    def holds_day(self) -> pl.Expr:
        return pl.col("day").is_between(self.since or date.min, self.until or date.max)

    @property
    def has_begun(self) -> pl.Expr:
        """Whether a day is not after the period."""
        return pl.col("day") <= (self.until or date.max)


ALWAYS = Period()


def reads_of(model: ReadModel, assets: Collection[str], period: Period = ALWAYS) -> pl.DataFrame:
    """A row for each `person`, `asset`, `query` and `day`, with `how`, its `runs` and how many `failed`.

    A job stands as both the person and the query. A table is the asset only where no column of it is.
    """
    datasets = datasets_of(model, assets)
    of_dataset = pl.DataFrame(
        list(datasets.items()), {"asset": pl.String, "dataset": pl.String}, orient="row"
    )
    columns = [uid for uid in datasets if uid.startswith("column:")]
    touched = (
        column_reads(model, columns)
        .rename({"column": "asset"})
        .filter(pl.col("query").str.starts_with("query:"))
    )
    touched = pl.concat([touched, _of_whole_tables(model, of_dataset, touched)])
    touched = touched.join(_reading_nothing(model, touched["query"].unique()), "query", "anti")
    runs = job_runs(model, sorted(set(datasets.values())))
    ran = model.pairs("RAN", sources=runs["run"]).select(run="source", query="target")
    once = {"runs": pl.lit(1, pl.Int64), "failed": pl.lit(0, pl.Int64)}
    by_jobs = runs.unique("run").join(ran, "run").select(person="job", query="query", day="day", **once)
    executions = pl.concat([issued(model, touched["query"].unique()), by_jobs]).filter(period.holds_day)
    found = executions.join(_with_hows(touched, "query"), "query")
    if len(runs):
        used = _with_hows(_of_jobs(model, of_dataset), "job").join(of_dataset, "asset")
        reported = runs.filter(period.holds_day).join(used, ["job", "dataset"])
        reported = reported.with_columns(person="job", query="job", **once).select(found.columns)
        found = pl.concat([found, reported.join(found, ["person", "asset", "day"], "anti")])
    added = model.nodes("Column", uids=columns, having=["added_on"])
    added = added.select(asset="uid", added=day_in("properties", "added_on"))
    is_too_early = (pl.col("day") < pl.col("added")).fill_null(False) & (pl.col("how") == ["whole_row"])
    return found.join(added, "asset", "left").filter(~is_too_early).drop("added")


def succeeded(reads: pl.DataFrame) -> pl.DataFrame:
    return reads.with_columns(runs=pl.col("runs") - pl.col("failed")).filter(pl.col("runs") > 0)


def logged_days(model: ReadModel, period: Period = ALWAYS) -> list[date]:
    """Those on which the logs have any statement."""
    days = model.keys("ISSUED").select(day=day_in("key", "day"))
    return days.filter(period.holds_day)["day"].unique().sort().to_list()


def all_hows(how: pl.Expr) -> pl.Expr:
    """Of a group's lists, in a fixed order."""
    return how.explode().cast(pl.Enum(_HOWS)).unique().sort().cast(pl.String)


def _with_hows(touched: pl.DataFrame, reader: str) -> pl.DataFrame:
    return touched.group_by(reader, "asset").agg(pl.col("how").unique())


def _of_whole_tables(model: ReadModel, of_dataset: pl.DataFrame, touched: pl.DataFrame) -> pl.DataFrame:
    tables = of_dataset.filter(pl.col("asset") == pl.col("dataset"))["asset"]
    stars = model.edges("READS", targets=tables).filter(prop("all_columns") == "true")
    explained = touched.join(of_dataset, "asset").select("query", asset="dataset")
    rows = stars.select(query="source", asset="target", how=pl.lit("whole_row"))
    return rows.join(explained, ["query", "asset"], "anti")


def _of_jobs(model: ReadModel, of_dataset: pl.DataFrame) -> pl.DataFrame:
    named = job_columns(model).select("job", asset="column", how="how").join(of_dataset, "asset", "semi")
    blind = blind_reads(model, of_dataset["dataset"].unique().to_list()).join(of_dataset, "dataset")
    has_columns = (pl.col("asset") != pl.col("dataset")).any().over("dataset")
    blind = blind.filter((pl.col("asset") != pl.col("dataset")) | ~has_columns)
    return pl.concat([named, blind.select("job", "asset", how=pl.lit("whole_row"))])


def _reading_nothing(model: ReadModel, queries: pl.Series) -> pl.DataFrame:
    """To define a view or a routine, or to rename a table, shows nobody any row."""
    defines = prop("name").str.contains(MAKES_VIEW.pattern) | prop("routine").is_not_null()
    found = model.nodes("Query", uids=queries).filter(
        defines | prop("kind").is_in(["alter", "rename", "drop"])
    )
    return found.select(query="uid")

"""What the jobs of lineage events read, as far as they tell."""

import polars as pl

from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.usage import day_in


def job_columns(model: ReadModel) -> pl.DataFrame:
    """Each `job` with a `column` that it says it uses, that column's `dataset`, and `how`."""
    is_column = pl.col("target").str.starts_with("column:")
    jobs = model.pairs("READS", sources=model.labelled("Job"))["source"].unique()
    referred = model.pairs("REFERS_TO", sources=jobs).select(
        job="source", column="target", how=pl.lit("filtered")
    )
    derived = model.edges("DERIVED_FROM", targets=None if len(jobs) else ()).filter(is_column)
    derived = derived.select(
        job=pl.col("key").str.json_path_match("$.via"), column="target", how=pl.lit("selected")
    )
    used = pl.concat([referred, derived.join(jobs.to_frame("job"), "job", "semi")]).unique()
    parts = model.pairs("PART_OF", sources=used["column"]).select(column="source", dataset="target")
    return used.join(parts, "column")


def job_runs(model: ReadModel, datasets: list[str]) -> pl.DataFrame:
    """Each `run` that read one of these, with its `job`, the `dataset` and the `day`."""
    reads = model.edges("READS", targets=datasets).filter(source_label="Run")
    jobs = model.pairs("PART_OF", sources=reads["source"]).filter(pl.col("target").str.starts_with("job:"))
    reads = reads.filter(prop("at").is_not_null()).select(
        run="source", dataset="target", day=day_in("properties", "at")
    )
    return reads.join(jobs.select(run="source", job="target"), "run")


def blind_reads(model: ReadModel, datasets: list[str]) -> pl.DataFrame:
    """Each `job` that reads one of these, the `dataset`, and does not say which columns."""
    reads = model.pairs("READS", targets=datasets).select(reader="source", dataset="target")
    of_jobs = reads.filter(pl.col("reader").str.starts_with("job:")).rename({"reader": "job"})
    if of_jobs.is_empty():
        return of_jobs
    ran = model.pairs("RAN", targets=reads["reader"]).join(reads, left_on="target", right_on="reader")
    parents = model.pairs("PART_OF", sources=ran["source"]).select("source", job="target")
    by_sql = ran.join(parents, "source", "left").select(pl.coalesce("job", "source"), "dataset")
    return of_jobs.join(pl.concat([by_sql, job_columns(model)["job", "dataset"]]), ["job", "dataset"], "anti")

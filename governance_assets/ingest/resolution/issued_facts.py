"""Who ran which query on which day, and for which dashboard or dbt model."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date

import polars as pl

from governance_assets.graph.facts import FACTS, Facts, decode, encode
from governance_assets.ingest.resolution.log import Log
from governance_assets.ingest.resolution.people import People

PERIOD_SIZE = 500_000
"""About how many executions are resolved and journalled at once."""


def periods(log: Log, journalled: pl.LazyFrame, days: Collection[date] | None) -> list[list[date]]:
    """These days, or else all that the log or its journalled changes have, in at least one group."""
    counts = Counter(dict(log.executions.group_by("day").len().collect().iter_rows()))
    if days is None:
        edges = journalled.group_by("key").len().collect()
        counts |= Counter({decode(key)["day"]: count for key, count in edges.iter_rows()})
        days = counts
    found, size = [list[date]()], 0
    for day in sorted(days):
        if size >= PERIOD_SIZE:
            found.append([])
            size = 0
        found[-1].append(day)
        size += counts[day]
    return found


def issued_facts(log: Log, people: People, days: Sequence[date]) -> pl.DataFrame:
    executions = log.executions.filter(pl.col("day").is_in(days))
    # These edges outnumber all others, so their JSON is formatted by the column.
    edges = (
        log.with_places(executions)
        .group_by("day", uid=people.issuer, target=_query(log))
        .agg(
            pl.col("runs").sum(),
            failed=(pl.col("runs") * pl.col("failed")).sum(),
            through=pl.when(people.is_for_another).then("user").min(),
        )
        .filter(pl.col("runs") > 0)
        .with_columns(
            label=pl.lit("ISSUED"),
            key=pl.concat_str(pl.lit('{"day":{"$date":"'), pl.col("day").cast(pl.String), pl.lit('"}}')),
            properties=pl.struct("failed", "runs", "through")
            .struct.json_encode()
            .str.replace(r',"through":null\}$', "}"),
        )
    )
    return edges.select(*FACTS).collect()


def consumer_facts(log: Log, queries: pl.DataFrame) -> pl.DataFrame:
    """The dashboards and dbt models that queries name. `queries` holds what those read."""
    named = log.executions.filter(pl.any_horizontal(pl.col("dashboard", "dbt_model").is_not_null()))
    found = log.with_places(named.filter(~pl.col("failed"))).select(
        "dashboard", "dbt_model", query=_query(log)
    )
    facts, distinct = Facts(), found.unique().sort(pl.all()).collect()
    for model, query in distinct.select("dbt_model", "query").drop_nulls().iter_rows():
        facts.edge(facts.named("Job", model), "RAN", query)
    reads = queries.filter(label="READS").select(query="uid", table="target")
    shown = distinct.select("dashboard", "query").drop_nulls().join(reads, "query", maintain_order="left")
    for dashboard, query, table in shown.iter_rows():
        facts.edge(
            facts.named("Exposure", dashboard, kind="dashboard"), "DERIVED_FROM", table, {"via": query}
        )
    return facts.frame()


def is_issued(origin: str, days: Sequence[date] | None = None) -> pl.Expr:
    """True of the origin's ISSUED edges, or of those on these days."""
    found = (pl.col("origin") == origin) & (pl.col("label") == "ISSUED")
    return found if days is None else found & pl.col("key").is_in([encode({"day": day}) for day in days])


def _query(log: Log) -> pl.Expr:
    return pl.lit(pl.Series([one.query for one in log.issued], dtype=pl.String)).gather(pl.col("issued"))

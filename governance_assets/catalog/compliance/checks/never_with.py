"""No query reads the data together with data that has one of the listed tags or terms."""

from collections.abc import Iterator

import polars as pl

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation, times
from governance_assets.catalog.compliance.copies import Copies, Copy
from governance_assets.catalog.compliance.data import data_under


class NeverWith(Check):
    name = "never_with"

    def other_data(self, copies: Copies) -> list[Copy]:
        return copies.of(data_under(copies.model, self.listed))

    def violations(self, context: CheckContext) -> Iterator[Violation]:
        others = context.reads(self.other_data(context.copies)).select("query", other="asset").unique()
        reads = context.reads(context.copies.of(self.governed)).join(others, "query")
        rows = (
            reads.filter(pl.col("asset") != pl.col("other"))
            .sort("day", "query", "asset", "other")
            .group_by("root", "person")
            .agg(
                pl.col("runs").filter(pl.struct("query", "day").is_first_distinct()).sum(),
                pl.first("day").alias("first"),
                pl.last("day", "query", "asset", "other"),
            )
        )
        names = context.names
        for root, person, runs, first, last, query, asset, other in rows.iter_rows():
            evidence = [
                f"{self.title}: it must never be read together with {', '.join(self.allowed)}",
                f"{names[person]} did so {times(runs, first, last)}",
                f"last by reading {names[asset]} and {names[other]} with {names[query]}",
            ]
            yield Violation(root, person, 0.8 + 0.19 * runs / (runs + 10), evidence)

"""Only the listed people, roles and organisations read the data."""

from collections.abc import Iterator

import polars as pl

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation, times
from governance_assets.catalog.compliance.data import some_names
from governance_assets.catalog.compliance.members import members_of
from governance_assets.catalog.compliance.reads import reads_of, succeeded
from governance_assets.catalog.compliance.unclear_reads import unclear_reads
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import ANONYMOUS


class Readers(Check):
    name = "readers"

    def may_read(self, model: ReadModel) -> set[str]:
        return {uid for some in members_of(model, self.listed).values() for uid in some}

    def doubts(self, context: CheckContext) -> list[str]:
        held = {one.uid for one in context.copies.of(self.governed)}
        unclear = unclear_reads(context.model, held, context.period)
        unclear = unclear.filter(~pl.col("person").is_in([ANONYMOUS, *self.may_read(context.model)]))
        unnamed = f"The rule {self.title} cannot be checked for the statements that read it and name no user."
        has_unnamed = bool(context.model.names.get(ANONYMOUS)) and (
            ANONYMOUS in succeeded(reads_of(context.model, held, context.period))["person"]
        )
        return [unnamed] * has_unnamed + [
            f"The rule {self.title} cannot be checked for {some_names(context.model, set(people))}: {reason}."
            for reason, people in unclear.group_by("reason").agg("person").sort("reason").iter_rows()
        ]

    def violations(self, context: CheckContext) -> Iterator[Violation]:
        held = {(one.root, one.uid): one for one in context.copies.of(self.governed)}
        reads = context.reads(held.values()).filter(
            ~pl.col("person").is_in(list(self.may_read(context.model)))
        )
        rows = reads.group_by("root", "person").agg(
            runs=pl.col("runs").filter(pl.struct("query", "day").is_first_distinct()).sum(),
            first=pl.first("day"),
            last=pl.last("day"),
            query=pl.last("query"),
            assets=pl.col("asset").reverse().unique(maintain_order=True),
        )
        only = f"only {', '.join(self.allowed)}" if self.allowed else "nobody"
        for root, person, runs, first, last, query, assets in rows.iter_rows():
            copies = [held[root, uid] for uid in assets if held[root, uid].via]
            evidence = [
                f"{self.title}: {only} may read it",
                f"{context.names[person]} read it {times(runs, first, last)}",
                *(f"through the copy {context.path(copy)}" for copy in copies[:2]),
                f"last with {context.names[query]}",
            ]
            yield Violation(root, person, 0.8 + 0.19 * runs / (runs + 10), evidence)

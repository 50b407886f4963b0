"""No unmasked copy of the data lies outside the listed databases, schemas and zones."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation, times
from governance_assets.catalog.compliance.data import datasets_of, ended_tables
from governance_assets.catalog.compliance.reads import succeeded
from governance_assets.graph.model import ReadModel
from governance_assets.graph.model.usage import issued


class StaysIn(Check):
    name = "stays_in"

    def holds(self, model: ReadModel, dataset: str) -> bool:
        """Whether a table or file, which need not exist yet, is in one of the places."""
        inside = (f"table:{uid.partition(':')[2]}." for uid in self.listed if not uid.startswith("zone:"))
        # A statement may leave out the database that a catalogue names.
        short = (f"table:{uid.rpartition('.')[2]}." for uid in self.listed if uid.startswith("schema:"))
        if dataset.startswith(tuple(inside)) or (
            dataset.count(".") == 1 and dataset.startswith(tuple(short))
        ):
            return True
        return not set(self.listed).isdisjoint(model.targets(dataset, "IN_ZONE"))

    def violations(self, context: CheckContext) -> Iterator[Violation]:
        model, ended = context.model, ended_tables(context.model)
        copies = [one for one in context.copies.of(self.governed) if len(one.path) > 1]
        dataset = datasets_of(model, {*(one.uid for one in copies), *self.governed})
        runs = succeeded(issued(model, {one.via for one in copies}))
        made = {query: some for (query,), some in runs.group_by("query")}
        outside = defaultdict(list)
        for copy in copies:
            table = dataset[copy.uid]
            is_yet_to_come = copy.via in made and made[copy.via].filter(context.period.has_begun).is_empty()
            is_there = table not in ended and not is_yet_to_come
            if is_there and table != dataset[copy.root] and not self.holds(model, table):
                outside[copy.root, table].append(copy)
        for (root, table), (first, *others) in outside.items():
            evidence = [
                f"{self.title}: it must stay in {', '.join(self.allowed)}",
                f"{context.names[table]} holds an unmasked copy: {context.path(first)}"
                + f", and {len(others)} more" * bool(others),
                *([f"made by {context.names[first.via]}"] if first.via in context.names else ()),
            ]
            if first.via in made:
                ran = made[first.via].filter(context.period.has_begun)
                who = ", ".join(sorted({context.names[person] for person in ran["person"]})[:3])
                span = ran.select(pl.sum("runs"), first=pl.min("day"), last=pl.max("day")).row(0)
                evidence.append(f"{who} ran that {times(*span)}")
            yield Violation(root, table, 0.9, evidence)

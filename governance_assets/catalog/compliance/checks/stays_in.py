"""No unmasked copy of the data lies outside the listed databases, schemas and zones."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation, times
from governance_assets.catalog.compliance.data import datasets_of, ended_tables
from governance_assets.catalog.compliance.reads import succeeded
from governance_assets.graph.model import ReadModel
from governance_assets.graph.model.usage import issued
from governance_assets.sql.catalogue import DEFAULT_SCHEMAS
from governance_assets.sql.ddl.containers import Container
from governance_assets.sql.names import TableName, loosely


class StaysIn(Check):
    name = "stays_in"

    def holds(self, model: ReadModel, dataset: str) -> bool:
        """Whether a table or file, which need not exist yet, is in one of the places."""
        if not set(self.listed).isdisjoint(model.targets(dataset, "IN_ZONE")):
            return True
        if not dataset.startswith("table:"):
            return False
        table = TableName.from_uid(dataset)
        for uid in (uid for uid in self.listed if not uid.startswith("zone:")):
            name = TableName.from_uid(uid)
            if Container("schema" if uid.startswith("schema:") else "database", name).holds(table):
                return True
            # A statement may leave out the database, or the default schema.
            schemas = (
                model.pairs("PART_OF", targets=[uid])["source"] if uid.startswith("database:") else [uid]
            )
            own = {loosely(table.keys[0])} if len(table.keys) == 2 else DEFAULT_SCHEMAS
            if len(table.keys) < 3 and any(TableName.from_uid(one).last_part in own for one in schemas):
                return True
        return False

    def violations(self, context: CheckContext) -> Iterator[Violation]:
        model, ended = context.model, ended_tables(context.model)
        copies = [one for one in context.copies.current.of(self.governed) if len(one.path) > 1]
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

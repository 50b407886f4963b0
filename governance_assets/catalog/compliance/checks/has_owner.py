"""The data has an owner."""

from collections.abc import Iterator

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation
from governance_assets.catalog.compliance.data import datasets_of, ended_tables
from governance_assets.graph.rules.ownership import owners_by_asset


class HasOwner(Check):
    name = "has_owner"

    def violations(self, context: CheckContext) -> Iterator[Violation]:
        model = context.model
        excused = owners_by_asset(model).keys() | ended_tables(model)
        for asset, dataset in datasets_of(model, self.governed).items():
            if excused.isdisjoint((asset, dataset)):
                remedy = f"name one: governance link {context.names[dataset]} --owner NAME"
                yield Violation(
                    asset, None, 0.6, [f"{self.title}: it must have an owner, and has none", remedy]
                )

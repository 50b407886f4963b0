"""The data meets its quality requirements."""

from collections.abc import Iterator

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation
from governance_assets.catalog.compliance.data import datasets_of, ended_tables


class MeetsQuality(Check):
    name = "meets_quality"

    def violations(self, context: CheckContext) -> Iterator[Violation]:
        model, rule = context.model, f"{self.title}: it must meet its quality requirements"
        for dataset in set(datasets_of(model, self.governed).values()) - ended_tables(model):
            said = model.properties(dataset)
            if failures := said.get("quality_failures"):
                yield Violation(dataset, None, 0.7, [rule, *map(str, failures)])
            elif "quality" not in said:
                yield Violation(dataset, None, 0.5, [rule, "its quality has never been assessed"])

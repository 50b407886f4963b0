"""Violations of rules, and grants that nobody uses."""

from collections.abc import Iterable
from datetime import timedelta

import polars as pl

from governance_assets.catalog.compliance.access import unused_grants
from governance_assets.catalog.compliance.checks.check import CheckContext, Violation
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.data import sensitive_data
from governance_assets.catalog.compliance.reads import Period
from governance_assets.catalog.compliance.violations import violations
from governance_assets.pipeline.masking_rules import masking_rules
from governance_assets.pipeline.stages.stage import Stage, StageContext

_COLUMNS = pl.Schema(
    {"subject": pl.String(), "object": pl.String(), "score": pl.Float64(), "evidence": pl.List(pl.String)}
)


class CheckRules(Stage):
    """Evaluates every [rule that has a check](compliance.md#rules) on the usage that the partition sees.

    It replaces its input with a row for each violation: `subject`, `object`, `score` and `evidence`. A rule
    that cannot be evaluated gives a row with only a `problem`.

    ```hocon
    { type = check_rules }
    ```
    """

    type: str = "check_rules"

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        found, problems = violations(CheckContext(_copies(context), _period(context), context.cypher))
        return pl.concat(
            [_table(found), pl.DataFrame({"problem": pl.Series(problems, dtype=pl.String)})], how="diagonal"
        )


class UnusedGrants(Stage):
    """Finds who is [granted](compliance.md#grants) sensitive data, and has not read it.

    It replaces its input with the columns `subject`, `object`, `score` and `evidence`.

    ```hocon
    { type = unused_grants }
    ```
    """

    type: str = "unused_grants"

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        if table.is_empty():
            return _table(())
        copies = _copies(context)
        held = {one.uid for one in copies.of(sensitive_data(copies.model))}
        return _table(unused_grants(copies.model, held, _period(context)))


def _copies(context: StageContext) -> Copies:
    return Copies(context.model(), masking_rules(context.folder))


def _period(context: StageContext) -> Period:
    return Period(context.parameters["start"], context.parameters["end"] - timedelta(1))


def _table(found: Iterable[Violation]) -> pl.DataFrame:
    return pl.DataFrame([tuple(one) for one in found], _COLUMNS, orient="row").sort("subject", "object")

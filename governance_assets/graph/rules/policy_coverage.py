"""Which policies and rules cover an asset, and which tables are governed."""

from collections.abc import Iterable

import polars as pl

from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.inheritance import (
    IS_COLUMN_STEP,
    spread,
    with_columns_of_tables,
    with_table,
)
from governance_assets.graph.schema import EdgeType

_STEPS: tuple[EdgeType, ...] = ("ASSIGNED_TO", "IS_A", "PART_OF")
POLICY_EDGES: tuple[EdgeType, ...] = ("GOVERNS", "IMPLEMENTS", *_STEPS)
"""Coverage depends on these alone."""


def _above_columns(model: ReadModel) -> pl.DataFrame:
    model.load(*POLICY_EDGES)
    named = model.pairs("GOVERNS").select(policy="source", asset="target")
    # A glossary's category groups terms for browsing, and says nothing of what they mean.
    in_category = (pl.col("type") == "PART_OF") & pl.col("subject").str.starts_with("term:")
    return spread(model, named, _STEPS, ~in_category & ~IS_COLUMN_STEP)


def policy_coverage(model: ReadModel) -> pl.DataFrame:
    """A row for each `policy`, which may be a rule, and each `asset` that it covers.

    It covers what it governs, the narrower terms and the assets of a term that it covers, and the parts of a
    database, schema or table that it covers.
    """
    return with_columns_of_tables(model, _above_columns(model))


def policies_by_asset(model: ReadModel) -> dict[str, list[str]]:
    return dict(policy_coverage(model).group_by("asset").agg(pl.col("policy").sort()).iter_rows())


def governed_tables(model: ReadModel) -> pl.DataFrame:
    """Each `table` and `policy`. A table is governed if a policy covers it or any of its columns."""
    return with_table(model, _above_columns(model)).select("table", "policy").drop_nulls().unique()


def implemented(model: ReadModel, policies: Iterable[str]) -> set[str]:
    """The same uids, with each rule replaced by the policies that it implements, if it has any."""
    return {policy for one in policies for policy in model.targets(one, "IMPLEMENTS") or [one]}

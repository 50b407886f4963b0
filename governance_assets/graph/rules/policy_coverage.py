"""Which policies and rules cover an asset, and which tables are governed."""

from collections.abc import Iterable
from functools import cached_property

import polars as pl

from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.inheritance import IS_COLUMN_STEP, spread, with_table
from governance_assets.graph.schema import EdgeType

_STEPS: tuple[EdgeType, ...] = ("ASSIGNED_TO", "IS_A", "PART_OF")
POLICY_EDGES: tuple[EdgeType, ...] = ("GOVERNS", "IMPLEMENTS", "TAGGED", *_STEPS)
"""Coverage depends on these alone."""


class PolicyCoverage:
    """A policy or rule covers what it governs, the narrower terms and the assets of a term that it covers,
    all that carries a tag that it covers, and the parts of a database, schema or table that it covers."""

    def __init__(self, model: ReadModel) -> None:
        self._model = model
        model.load("GOVERNS", "IMPLEMENTS", *_STEPS)
        named = model.pairs("GOVERNS").select(policy="source", asset="target")
        # Tags are many, and most policies name none.
        steps = (*_STEPS, "TAGGED") if named["asset"].str.starts_with("tag:").any() else _STEPS
        # A glossary's category groups terms for browsing, and says nothing of what they mean.
        in_category = (pl.col("type") == "PART_OF") & pl.col("subject").str.starts_with("term:")
        self.rows = spread(model, named, steps, ~in_category & ~IS_COLUMN_STEP)
        """Each `policy` and `asset`. A table's row stands for its columns, which would be far too many."""

    def of(self, uid: str) -> set[str]:
        """The uids of the policies and rules that cover an asset."""
        tables = self._model.targets(uid, "PART_OF") if uid.startswith("column:") else ()
        return {policy for one in (uid, *tables) for policy in self._by_asset.get(one, ())}

    @cached_property
    def governed_tables(self) -> dict[str, list[str]]:
        """A table is governed if a policy covers it or any of its columns. Each comes with those policies."""
        found = with_table(self._model, self.rows).drop_nulls("table")
        return dict(found.group_by("table").agg(pl.col("policy").unique()).iter_rows())

    def implemented(self, policies: Iterable[str]) -> set[str]:
        """The same uids, with each rule replaced by the policies that it implements, if it has any."""
        return {policy for one in policies for policy in self._model.targets(one, "IMPLEMENTS") or [one]}

    @cached_property
    def _by_asset(self) -> dict[str, list[str]]:
        return dict(self.rows.group_by("asset").agg("policy").iter_rows())

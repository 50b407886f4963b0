"""The rules' answers as tables, which a spec reads with `builtin = NAME`."""

from collections.abc import Callable
from typing import Literal

import polars as pl

from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.rules.exposures import exposures
from governance_assets.graph.rules.inheritance import with_table
from governance_assets.graph.rules.ownership import ownership
from governance_assets.graph.rules.people import peer_groups, people
from governance_assets.graph.rules.policy_coverage import PolicyCoverage
from governance_assets.graph.rules.sensitivity import sensitivity

BuiltinName = Literal["policy_coverage", "sensitive_assets", "owners", "people", "peer_groups", "exposures"]
READS: dict[BuiltinName, str] = {
    "policy_coverage": "Policy Rule Table GOVERNS IS_A ASSIGNED_TO PART_OF",
    "sensitive_assets": "Tag Table TAGGED IS_A ASSIGNED_TO PART_OF",
    "owners": "OWNED_BY PART_OF",
    "people": "Person Login Role MEMBER_OF LOGIN_OF",
    "peer_groups": "Person Role Organization MEMBER_OF FOLLOWS",
    "exposures": "Exposure DERIVED_FROM OWNED_BY",
}
"""The labels and edge types behind each, which a spec's lineage and `governance check` name."""


def builtin_table(model: ReadModel, name: BuiltinName) -> pl.DataFrame:
    table = _TABLES[name](model)
    return table.sort(table.columns)


def _of_assets(model: ReadModel, found: pl.DataFrame, other: str) -> pl.DataFrame:
    nodes = model.nodes(uids=pl.concat([found["asset"], found[other]]).unique())
    for column in ("asset", other):
        name = prop("name").fill_null(pl.col("uid")).alias(f"{column}_name")
        found = found.join(nodes.select(pl.col("uid").alias(column), name), column)
    first = ["asset", "asset_name", "table_uid", other, f"{other}_name"]
    return with_table(model, found).rename({"table": "table_uid"}).select(*first, pl.exclude(first))


_TABLES: dict[BuiltinName, Callable[[ReadModel], pl.DataFrame]] = {
    "policy_coverage": lambda model: _of_assets(model, PolicyCoverage(model).rows, "policy"),
    "sensitive_assets": lambda model: _of_assets(model, sensitivity(model), "tag"),
    "owners": lambda model: _of_assets(model, ownership(model), "owner"),
    "people": people,
    "exposures": exposures,
    "peer_groups": lambda model: peer_groups(model).rename({"group": "group_uid"}),
}

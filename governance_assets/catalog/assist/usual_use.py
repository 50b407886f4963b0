"""How a table is usually joined and filtered."""

from dataclasses import dataclass

from governance_assets.catalog.assist.history import History
from governance_assets.catalog.assist.proposals.predicates import Literals
from governance_assets.catalog.assist.schema import Schema, Table
from governance_assets.catalog.assist.scope import join_label
from governance_assets.ingest.personal.judgement import judge


@dataclass(frozen=True)
class UsualJoin:
    table: str
    condition: str
    queries: int
    foreign_key: bool


@dataclass(frozen=True)
class UsualFilter:
    column: str
    queries: int
    comparisons: list[str]
    """With common values. A column that is sensitive or looks personal has none."""


@dataclass(frozen=True)
class UsualUse:
    table: str
    queries: int
    joins: list[UsualJoin]
    filters: list[UsualFilter]
    policies: list[str]


def usual_use(table: Table, schema: Schema, history: History, literals: Literals) -> UsualUse:
    joins = [
        UsualJoin(str(b.table), f"{a} = {b}", history.count(join_label(a, b)), declared)
        for other in schema.links.get(table, ())
        for a, b, declared in schema.join_columns(table, other)
    ]
    filters = []
    for column in table.columns.values():
        if count := history.count(f"where:{column}"):
            is_personal = judge(
                column.name, column.type, table=str(table), neighbours=table.columns
            ).is_personal
            common = () if is_personal else literals.get(column.uid, ())[:5]
            filters.append(UsualFilter(str(column), count, [f"{one.operator} {one.value}" for one in common]))
    return UsualUse(
        str(table),
        history.count(f"table:{table}"),
        sorted(joins, key=lambda one: (-one.queries, one.condition)),
        sorted(filters, key=lambda one: (-one.queries, one.column)),
        sorted(schema.policies.get(table.uid, ())),
    )

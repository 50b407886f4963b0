"""How much each table is used by day, and how much of that use is catalogued and governed."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.policy_coverage import PolicyCoverage
from governance_assets.graph.schema import EdgeType

_UID, _RUNS = pl.col("uid"), pl.col("runs")


@dataclass(frozen=True)
class DayOfUse:
    day: date
    runs: int
    people: int


@dataclass(frozen=True)
class Share:
    total: int
    catalogued: int
    governed: int


@dataclass(frozen=True)
class DayOfCoverage(Share):
    day: date


@dataclass(frozen=True)
class BusyTable:
    uid: str
    name: str
    runs: int
    catalogued: bool
    governed: bool


@dataclass(frozen=True)
class Overview:
    uses: Share
    """A run of a query counts once for each table that it reads or writes."""
    tables_in_use: Share
    tables: Share
    trend: list[DayOfCoverage]
    """The uses of each day that had any, judged by what is catalogued and governed now."""
    busiest: list[BusyTable]


class TableUsage:
    DEPENDS_ON: tuple[EdgeType, ...] = ("ISSUED", "READS", "WRITES")

    def __init__(self, model: ReadModel) -> None:
        touched = model.edges("READS", "WRITES").filter(target_label="Table")
        self._days = (
            issued(model)
            .drop_nulls("day")
            .join(touched.select(query="source", uid="target").unique(), on="query")
            .group_by("uid", "day")
            .agg(_RUNS.sum(), people=pl.col("person").n_unique())
        )
        self._totals = self._days.group_by("uid").agg(_RUNS.sum())

    def of_table(self, uid: str) -> list[DayOfUse]:
        """Only the days on which it was used, oldest first."""
        return [DayOfUse(*row) for row in self._days.filter(uid == _UID).drop("uid").sort("day").iter_rows()]

    def overview(self, model: ReadModel) -> Overview:
        """`model` may be later than this was made from, if no use has been added."""
        tables = model.nodes("Table").select(
            "uid",
            name=prop("name").fill_null(_UID),
            catalogued=prop("catalogued").eq_missing("true"),
            governed=_UID.is_in(list(PolicyCoverage(model).governed_tables)),
        )
        used = tables.join(self._totals, on="uid")
        trend = self._days.join(tables.drop("name"), on="uid").group_by("day").agg(**_shares(_RUNS))
        each = _shares(_UID.is_not_null())
        return Overview(
            Share(*used.select(**_shares(_RUNS)).row(0)),
            Share(*used.select(**each).row(0)),
            Share(*tables.select(**each).row(0)),
            [DayOfCoverage(**row) for row in trend.sort("day").to_dicts()],
            [BusyTable(**row) for row in used.sort(-_RUNS, "uid").head(10).to_dicts()],
        )


def _shares(weight: pl.Expr) -> dict[str, pl.Expr]:
    return {"total": weight.sum(), **{key: weight.filter(key).sum() for key in ("catalogued", "governed")}}

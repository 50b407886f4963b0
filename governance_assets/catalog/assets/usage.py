"""How much each table is used by day, and how much of that use is catalogued and governed."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from governance_assets.graph.facts import IS_NODE
from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import current

_LABEL, _UID, _TARGET, _RUNS = pl.col("label"), pl.col("uid"), pl.col("target"), pl.col("runs")
_EDGES = ["ISSUED", "READS", "WRITES"]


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


class Use:
    MOVED_BY = _LABEL.is_in(_EDGES)

    def __init__(self, journal: Journal) -> None:
        edges = current(journal, self.MOVED_BY)
        issued = edges.filter(_LABEL == "ISSUED").select(
            person="uid",
            query="target",
            day=pl.col("key").str.extract(r"(\d{4}-\d\d-\d\d)").str.to_date("%F", strict=False),
            runs=pl.col("properties").str.json_path_match("$.runs").cast(pl.Int64, strict=False).fill_null(1),
        )
        touched = edges.filter(_LABEL != "ISSUED", pl.col("target_label") == "Table")
        self._days = (
            issued.drop_nulls("day")
            .join(touched.select(query="uid", uid="target").unique(), on="query")
            .group_by("uid", "day")
            .agg(_RUNS.sum(), people=pl.col("person").n_unique())
        )
        self._totals = self._days.group_by("uid").agg(_RUNS.sum())

    def of_table(self, uid: str) -> list[DayOfUse]:
        """Only the days on which it was used, oldest first."""
        return [DayOfUse(*row) for row in self._days.filter(uid == _UID).drop("uid").sort("day").iter_rows()]

    def overview(self, journal: Journal) -> Overview:
        """`journal` may be later than this was made from, if no use has been added."""
        said = pl.col("properties").str.json_path_match
        tables = current(journal, IS_NODE & (_LABEL == "Table")).select(
            "uid",
            name=said("$.name").fill_null(_UID),
            catalogued=said("$.catalogued").eq_missing("true"),
            governed=_UID.is_in(list(_governed(journal))),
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


def _governed(journal: Journal) -> set[str]:
    """A table is governed if a policy reaches it or any of its columns, as `ungoverned_table` has it."""
    found, new = set[str](), set(current(journal, _LABEL == "GOVERNS")["target"])
    while new:
        found |= new
        terms = [uid for uid in new if uid.startswith("term:")]
        containers = [uid for uid in new if not uid.startswith(("term:", "table:", "column:"))]
        new = set()
        if terms:
            new.update(current(journal, (_LABEL == "ASSIGNED_TO") & _UID.is_in(terms))["target"])
        for type, wider in (("IS_A", terms), ("PART_OF", containers)):
            if wider:
                new.update(current(journal, (type == _LABEL) & _TARGET.is_in(wider))["uid"])
        new -= found
    columns = [uid for uid in found if uid.startswith("column:")]
    return found | set(journal.asserted((_LABEL == "PART_OF") & _UID.is_in(columns))["target"])

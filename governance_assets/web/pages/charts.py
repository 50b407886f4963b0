"""Daily figures as the series of a chart, with few enough points to read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from governance_assets.catalog.assets.usage import DayOfCoverage, DayOfUse

_Day = TypeVar("_Day", DayOfCoverage, DayOfUse)
_PERIODS = {1: "day", 7: "week", 28: "four weeks", 91: "13 weeks", 364: "52 weeks"}


@dataclass(frozen=True)
class Chart:
    series: dict[str, list[tuple[str, float]]]
    days: int
    """How many days a point stands for. It is dated by the first of them."""

    @property
    def period(self) -> str:
        return _PERIODS[self.days]


def coverage_chart(trend: Sequence[DayOfCoverage]) -> Chart:
    days, periods = _in_periods([one for one in trend if one.total], 30)

    def shares(key: str) -> list[tuple[str, float]]:
        return [
            (start, round(sum(getattr(one, key) for one in some) / sum(one.total for one in some), 4))
            for start, some in periods.items()
        ]

    return Chart({"Catalogued": shares("catalogued"), "Governed": shares("governed")}, days)


def use_chart(use: Sequence[DayOfUse]) -> Chart:
    days, periods = _in_periods(use, 100)
    return Chart({"Runs": [(start, sum(one.runs for one in some)) for start, some in periods.items()]}, days)


def _in_periods(dated: Sequence[_Day], most: int) -> tuple[int, dict[str, list[_Day]]]:
    """They are counted back from the last day, so that the newest period is a whole one."""
    span = (dated[-1].day - dated[0].day).days if dated else 0
    days = next((days for days in _PERIODS if span < most * days), max(_PERIODS))
    periods = defaultdict(list)
    for one in dated:
        before = days - 1 - (dated[-1].day - one.day).days % days
        periods[(one.day - timedelta(min(before, one.day.toordinal() - 1))).isoformat()].append(one)
    return days, periods

"""Daily figures as the series of a chart, with few enough points to read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import count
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

    @property
    def top(self) -> int:
        """A round number that no value passes, and whose half is whole."""
        most = max(value for points in self.series.values() for _, value in points)
        tops: Iterator[int] = (step * 10**power for power in count() for step in (2, 4, 6, 10))
        return next(top for top in tops if top >= most)

    @property
    def bar(self) -> float:
        """The share of the width that one period has."""
        return self.days / (self._span[1] + self.days)

    def place(self, day: str, bars: bool = False) -> float:
        """From 0 at the left to 1. Bars leave room for the last period."""
        first, days = self._span
        return round((date.fromisoformat(day).toordinal() - first) / (days + self.days * bars), 4)

    def ticks(self, bars: bool) -> list[tuple[float, str]]:
        first, days = self._span
        days += (self.days - 1) * bars
        marks = {
            share: date.fromordinal(min(first + round(days * share), date.max.toordinal()))
            for share in (0, 0.5, 1)
        }
        return [
            (share, f"{day:%b %Y}" if days > 300 else f"{day.day} {day:%b}") for share, day in marks.items()
        ]

    @cached_property
    def _span(self) -> tuple[int, int]:
        """The ordinal of the first day, and the days from it to the last point: six periods or more."""
        days = [date.fromisoformat(day).toordinal() for points in self.series.values() for day, _ in points]
        first = max(1, min(*days, max(days) - 6 * self.days))
        return first, max(max(days) - first, 1)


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

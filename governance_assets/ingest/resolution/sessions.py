"""What depends on the order of a log: temporary tables within a session, and when a statement last ran."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

import polars as pl

from governance_assets.ingest.resolution.log import Log
from governance_assets.ingest.store.counters import IS_COUNTER
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.resolve import resolve
from governance_assets.sql.usage import NO_TEMPORARIES, Usage


class Ran(NamedTuple):
    """It sorts by the last run. The line orders the statements of one moment, and of a script."""

    last: datetime
    line: int
    first_day: date
    is_unordered: bool
    """A running total without a time does not tell which statement of its day ran first."""


def times_of(log: Log, statements: Collection[int]) -> dict[int, Ran]:
    """When each of these indexes into `log.issued` ran without failing."""
    if not statements:
        return {}
    moment = pl.col("time").fill_null(pl.col("day").cast(pl.Datetime("us", "UTC")))
    line = pl.col("line").fill_null(0)
    found = (
        _succeeded(log, statements)
        .group_by("issued")
        .agg(
            last=moment.max(),
            line=line.filter(moment == moment.max()).max(),
            first=pl.col("day").min(),
            is_unordered=(IS_COUNTER & pl.col("time").is_null()).filter(moment == moment.max()).all(),
        )
    )
    return {index: Ran(*times) for index, *times in found.collect().iter_rows()}


class Sessions:
    """The statements that make a temporary table, or name one that some session made, in their order."""

    def __init__(self, log: Log) -> None:
        self._log = log
        temporary = {name.last_part for one in log.issued for name in one.named.creates_temporary}
        self.statements = {
            i for i, one in enumerate(log.issued) if not temporary.isdisjoint(one.named.last_parts)
        }
        self._sessions: list[list[int]] = []
        if self.statements:
            ordered = _succeeded(log, self.statements).sort("day", "time", "line", "issued")
            sessions = ordered.group_by("user", "session").agg("issued").select(pl.col("issued").unique())
            self._sessions = sorted(sessions.collect()["issued"].to_list())

    def replay(self, catalogue: Catalogue) -> dict[int, list[Usage]]:
        resolved: dict[tuple[int, object], Usage] = {}
        for session in self._sessions:
            temporaries = NO_TEMPORARIES
            for index in session:
                if (index, temporaries) not in resolved:
                    one = self._log.issued[index]
                    resolved[index, temporaries] = resolve(one.parsed, catalogue, one.context, temporaries)
                temporaries = resolved[index, temporaries].temporaries
        usages = defaultdict(list)
        for (index, _), usage in resolved.items():
            usages[index].append(usage)
        return usages


def _succeeded(log: Log, statements: Collection[int]) -> pl.LazyFrame:
    return log.with_places(log.executions).filter(
        pl.col("issued").is_in(sorted(statements)), ~pl.col("failed")
    )

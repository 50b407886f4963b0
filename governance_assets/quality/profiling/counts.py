"""One column's values, counted once. Everything else is read from the counts."""

import re
from dataclasses import dataclass
from typing import Any

import duckdb

from governance_assets.ingest.datasets import DataTable, quoted
from governance_assets.quality.profiling.sentinels import WORDS

_TOP, _SAMPLE = 30, 200
_KINDS = {
    "integer": r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?",
    "float": r"FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)",
    "timestamp": r"DATE|TIMESTAMP[\w ]*",
    "time": "TIME",
    "boolean": "BOOLEAN",
}


def kind_of(type: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, type)), "text")


@dataclass(frozen=True)
class OtherValues:
    """A column without one of its values, on a line of numbers."""

    place: float
    """Where that value lies."""
    low: float
    high: float
    middle: float
    neighbours: int
    """The most rows that any of the ten nearest values has."""


class Counts:
    """Values are text here, as DuckDB writes them."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, table: DataTable, column: str) -> None:
        self._connection, self.kind = connection, kind_of(table.columns[column])
        self.is_number = self.kind in ("integer", "float")
        value = quoted(column) + "::VARCHAR" * (self.kind == "text")
        self._counts = f"""WITH counts AS MATERIALIZED (
            SELECT {value} AS v, count(*) AS n FROM {table.relation}
            WHERE {quoted(column)} IS NOT NULL GROUP BY 1)"""
        measure = {"text": "length(v)", "integer": "v::DOUBLE", "float": "v::DOUBLE"}.get(self.kind, "0")
        sample = f"SELECT list(v::VARCHAR) FROM (FROM counts ORDER BY hash(v) LIMIT {_SAMPLE})"
        odd = "v IN (SELECT unnest([min(v), max(v)]) FROM counts)"
        if self.kind == "text":
            odd = f"strlen(v) < 25 AND regexp_full_match(v, '{WORDS}')"
        found = self._row(f""",
            measured AS (SELECT {measure} AS x, n FROM counts WHERE isfinite(x)),
            centre AS (SELECT sum(x * n) / sum(n) AS mean, min(x), max(x) FROM measured)
            SELECT count(*), coalesce(sum(n), 0), min(v)::VARCHAR, max(v)::VARCHAR,
              (SELECT list((v::VARCHAR, n) ORDER BY n DESC, v)
               FROM (FROM counts ORDER BY n DESC, v LIMIT {_TOP})),
              ({sample}), (SELECT (mean, #2, #3) FROM centre),
              (SELECT sqrt(sum((x - mean) * (x - mean) * n) / nullif(sum(n) - 1, 0))
               FROM measured, centre WHERE {self.is_number}),
              (SELECT list((v::VARCHAR, n) ORDER BY n DESC, v) FROM counts WHERE n > 1 AND {odd})
            FROM counts""")
        self.distinct: int = found[0]
        self.filled: int = found[1]
        self.ends: tuple[str | None, str | None] = found[2:4]
        self.top: list[tuple[str, int]] = found[4] or []
        self.sample: list[str] = found[5] or []
        self.mean, self.least, self.most = found[6]
        """Of numbers, or of the lengths of text."""
        self.deviation: float | None = found[7]
        self.suspects: list[tuple[str, int]] = list(dict.fromkeys([*self.top, *(found[8] or [])]))
        """The frequent values, and then the least, the greatest and the usual placeholders."""

    def around(self, value: str) -> OtherValues | None:
        """None if the value or all the others have no place on the line, as infinity has not."""
        place = "epoch(v)" if self.kind == "timestamp" else "v::DOUBLE"
        found = self._row(
            f""",
            placed AS (SELECT {place} AS x, n, v::VARCHAR = $value AS own FROM counts WHERE isfinite(v)),
            own AS (SELECT min(x) AS place FROM placed WHERE own)
            SELECT min(place), min(x), max(x), median(x), list_max(min_by(n, (abs(x - place), x), 10))
            FROM placed, own WHERE NOT placed.own""",
            value=value,
        )
        return None if None in found else OtherValues(*found)

    def _row(self, query: str, **values: str) -> Any:
        return self._connection.execute(self._counts + query, values).fetchall()[0]

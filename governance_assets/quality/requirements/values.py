"""Requirements that each row meets or misses by itself."""

from datetime import timedelta
from typing import Literal, Self

import duckdb
from pydantic import Field, field_validator, model_validator

from governance_assets.config import fail_at
from governance_assets.errors import GovernanceError
from governance_assets.ingest.datasets.dataset import literal
from governance_assets.quality.coercion import as_number, as_time
from governance_assets.quality.requirements.requirement import Days, OnColumns, Requirement, Value
from governance_assets.quality.rows import Rows, as_text, is_number, spelled


class Completeness(OnColumns):
    """The columns hold a value: not null, blank or NaN. With no columns, all do."""

    type: str = "completeness"
    missing: list[Value] = Field(default_factory=list)
    """Values that stand for none, such as `"?"` or `-1`."""

    needs_columns = False

    def satisfying(self, rows: Rows) -> str:
        tests = []
        for column, type in self.chosen(rows).items():
            none = ["", *map(spelled, self.missing), *["nan", "-nan"] * is_number(type)]
            tests.append(f"trim({as_text(column, type)}, E' \\t\\r\\n') NOT IN ({_listed(none)})")
        return rows.where(" AND ".join(tests))


class Validity(OnColumns):
    """Each value is in a range, is one of a set, or matches a pattern. Nulls are left to `completeness`."""

    type: str = "validity"
    min: int | float | str | None = None
    """The least number, or the earliest date as `"2025-01-31"`."""
    max: int | float | str | None = None
    """The greatest, or the latest."""
    values: list[Value] | None = Field(default=None, min_length=1)
    """The values that are allowed."""
    pattern: str | None = None
    """A regular expression (RE2) that the whole value matches."""
    date_order: Literal["dmy", "mdy"] | None = None
    """How to read dates that all look like 03/04/2024."""

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if (self.min, self.max, self.values, self.pattern) == (None,) * 4:
            fail_at((), "give `min`, `max`, `values` or `pattern`.")
        with duckdb.connect() as connection:
            for key, test in (
                ("pattern", f"regexp_full_match('', {literal(self.pattern or '')})"),
                *((key, _bound(value)[1]) for key, value in (("min", self.min), ("max", self.max))),
            ):
                try:
                    connection.execute(f"SELECT {test}")
                except duckdb.Error as error:
                    wrong = str(error).partition(": ")[2] + "."
                    fail_at(key, wrong if key == "pattern" else 'give a number, or a date as "2025-01-31".')
        if isinstance(self.min, int | float) and isinstance(self.max, int | float) and self.min > self.max:
            fail_at("min", "is above `max`. Swap them.")
        return self

    def satisfying(self, rows: Rows) -> str:
        conditions = []
        for column, type in self.chosen(rows).items():
            text, tests = as_text(column, type), []
            for sign, limit in ((">=", self.min), ("<=", self.max)):
                if limit is not None:
                    kind, bound = _bound(limit)
                    if kind == "DOUBLE":
                        tests.append(f"{as_number(rows, column, type)} {sign} {bound}")
                    else:
                        tests.append(f"{as_time(rows, column, type, self.date_order)}::{kind} {sign} {bound}")
            if self.values:
                tests.append(f"{text} IN ({_listed([spelled(value) for value in self.values])})")
            if self.pattern is not None:
                tests.append(f"regexp_full_match({text}, {literal(self.pattern)})")
            conditions.append(f"({column} IS NULL OR ({' AND '.join(tests)}))")
        return rows.where(" AND ".join(conditions))


class Freshness(OnColumns):
    """The row's date or time is recent. A row without one is not."""

    type: str = "freshness"
    max_age: Days
    """How many days before today (UTC) it may be, such as `30 days`."""
    date_order: Literal["dmy", "mdy"] | None = None
    """How to read dates that all look like 03/04/2024."""

    def satisfying(self, rows: Rows) -> str:
        since = rows.day - timedelta(self.max_age)
        return rows.where(" AND ".join(f"{time} >= DATE '{since}'" for time in self._times(rows).values()))

    def remark(self, rows: Rows) -> str | None:
        unread = " OR ".join(f"({c} IS NOT NULL AND {time} IS NULL)" for c, time in self._times(rows).items())
        [(count,)] = rows.fetch(f"SELECT count(*) FROM ({rows.where(unread)})")
        return f"{count:,} of the values are no dates" if count else None

    def _times(self, rows: Rows) -> dict[str, str]:
        return {c: as_time(rows, c, type, self.date_order) for c, type in self.chosen(rows).items()}


class Predicate(Requirement):
    """A DuckDB condition is true of the row. Null is not true. The whole dataset is `input`."""

    type: str = "predicate"
    where: str
    """The condition, such as `"discharged >= admitted"`."""

    @field_validator("where")
    @classmethod
    def _is_a_condition(cls, where: str) -> str:
        try:
            statements = duckdb.extract_statements(f"SELECT 1 WHERE (\n{where}\n)")
        except duckdb.Error as error:
            raise GovernanceError(f"{str(error).splitlines()[0]}. Write what would follow WHERE.") from None
        if len(statements) != 1:
            raise GovernanceError("write one condition, as it would follow WHERE.")
        return where

    def satisfying(self, rows: Rows) -> str:
        return f"WITH input AS (FROM {rows.relation}) SELECT __row FROM input WHERE (\n{self.where}\n)"


def _listed(texts: list[str]) -> str:
    return ", ".join(map(literal, texts))


def _bound(limit: float | str | None) -> tuple[str, str]:
    """The type in which to compare, and the limit in it. A day with no time stands for the whole day."""
    text = str(limit or 0)
    kind = "TIMESTAMP" if ":" in text else "DATE" if isinstance(limit, str) and "-" in text[1:] else "DOUBLE"
    return kind, f"{literal(text)}::{kind}"

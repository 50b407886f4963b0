"""What each warehouse is asked, and the privileges that this takes. The data is in `warehouses/`."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel

WAREHOUSES = ("postgres", "snowflake", "bigquery", "databricks", "redshift", "clickhouse", "trino")
MARK = "governance-assets"
"""It marks the product's own queries, so that they stay out of the history."""
_FIRST_DAYS = 30


class Query(BaseModel, frozen=True, extra="forbid"):
    name: str
    gives: Literal["catalogue", "tags", "grants", "history"]
    sql: str
    needs: tuple[str, ...] = ()
    """Statements, or comments, that give the privileges."""
    before: tuple[str, ...] = ()
    """Settings for its transaction."""
    late_hours: float = 0
    """How long after its end a statement may first appear in the history."""


class Each(BaseModel, frozen=True, extra="forbid"):
    """Lists the databases, or the schemas, for each of which a query with `{each}` is run."""

    sql: str
    column: str
    without: tuple[str, ...] = ()
    is_schema: bool = False


class Warehouse(BaseModel, frozen=True, extra="forbid"):
    name: str
    url: str
    needs: tuple[str, ...] = ()
    each: Each | None = None
    queries: tuple[Query, ...]
    fragments: dict[str, str] = {}
    """SQL that several queries share."""

    def filled(self, text: str, values: Mapping[str, str]) -> str:
        """A value that stands after a quote has that quote doubled inside it."""

        def value(found: re.Match[str]) -> str:
            quote, name = found.groups()
            if name in self.fragments:
                return quote + self.filled(self.fragments[name], values)
            given = {"mark": MARK, **values}[name]
            return quote + (given.replace(quote, quote * 2) if quote else given)

        return re.sub(r"""(["'`]?)\{([a-z_]+)\}""", value, text.strip())

    def statement(self, sql: str, values: Mapping[str, str]) -> str:
        """The mark comes after the first word, since some histories drop a leading comment."""
        return self.filled(sql, values).replace(" ", f" /* {MARK} */ ", 1)

    def grants(self, needs: Iterable[str], values: Mapping[str, str]) -> list[str]:
        return list(dict.fromkeys(self.filled(need, values) for need in needs))


@cache
def warehouse(engine: str) -> Warehouse:
    text = (files(__package__) / "warehouses" / f"{engine}.toml").read_text(encoding="utf-8")
    return Warehouse.model_validate(tomllib.loads(text))


def history_start(query: Query, since: date | None, watermark: datetime | None = None) -> str:
    """In UTC. What is read again, for the sake of late rows, counts as duplicates."""
    day = since or datetime.now(UTC).date() - timedelta(days=_FIRST_DAYS)
    start = datetime.combine(day, time(), UTC)
    if watermark:
        resumed = watermark.astimezone(UTC) - timedelta(hours=query.late_hours)
        start = max(start, resumed) if since else resumed
    return start.replace(tzinfo=None).isoformat(" ", "seconds")

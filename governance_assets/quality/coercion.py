"""Coerces a text column to dates or numbers, in any format that ingest reads, such as `31.01.2025`."""

from collections.abc import Callable

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import digest
from governance_assets.ingest.files.numbers import typed_numbers
from governance_assets.ingest.files.times import AmbiguousTime, TimeReader
from governance_assets.quality.rows import Rows


def as_time(rows: Rows, column: str, type: str, date_order: str | None) -> str:
    """SQL for the value as a timestamp in UTC, or null."""

    def read(texts: pl.Series) -> pl.Series:
        try:
            times = TimeReader(column, date_order).read(texts, pl.int_range(len(texts), eager=True))
        except AmbiguousTime:
            raise GovernanceError(
                f"the dates in {column} can be read in two ways. Set `date_order` to dmy or mdy, "
                "and give any time zone as an offset."
            ) from None
        return times.dt.replace_time_zone(None)

    if type.startswith(("DATE", "TIMESTAMP")):
        return f"TRY_CAST({column} AS TIMESTAMP)"
    return _looked_up(rows, column, f"time {date_order}", read)


def as_number(rows: Rows, column: str, type: str) -> str:
    """SQL for the value as a number, or null. `1 200,5` is one only if the whole column is spelled so."""

    def read(texts: pl.Series) -> pl.Series:
        numbers = typed_numbers({column: texts.str.strip_chars()}, "").get(column)
        if numbers is None or not numbers.dtype.is_numeric():
            numbers = texts.str.strip_chars()
        return numbers.cast(pl.Float64, strict=False).fill_nan(None)

    if type == "VARCHAR":
        return _looked_up(rows, column, "number", read)
    return f"nullif(TRY_CAST({column} AS DOUBLE), 'nan'::DOUBLE)"


def _looked_up(rows: Rows, column: str, kind: str, read: Callable[[pl.Series], pl.Series]) -> str:
    """Each distinct text is read once, from all the rows, so that no removal changes what it means."""
    name = f"spelled_{digest(column, kind, rows.whole)}"
    if not rows.fetch(f"FROM duckdb_views() WHERE view_name = '{name}'"):
        query = f"SELECT DISTINCT {column}::VARCHAR AS __text FROM {rows.whole} WHERE {column} IS NOT NULL"
        texts = pl.DataFrame(rows.connection.sql(query).to_arrow_table())
        rows.connection.register(name, texts.with_columns(__meaning=read(texts["__text"])).to_arrow())
    return f"(SELECT __meaning FROM {name} WHERE __text = {column}::VARCHAR)"

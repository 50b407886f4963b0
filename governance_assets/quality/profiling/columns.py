"""A column's statistics."""

import math
from dataclasses import replace

import duckdb

from governance_assets.ingest.datasets import DataTable
from governance_assets.ingest.personal.judgement import Column, Judgement, judge_table
from governance_assets.ingest.personal.values import holds_personal, looks_like
from governance_assets.quality.profiling.counts import Counts, kind_of
from governance_assets.quality.profiling.defaults import suspected_default
from governance_assets.quality.profiling.report import ColumnProfile, Frequency, Value
from governance_assets.quality.profiling.sentinels import (
    is_certain,
    is_possible,
    is_sentinel_day,
    is_sentinel_number,
)

_TOP, _LONGEST = 10, 200
# Lower than for a recommendation: showing a personal value costs more than hiding a harmless one.
_WITHHELD_FROM = 0.4


def profile_columns(
    connection: duckdb.DuckDBPyConnection, table: DataTable, rows: int
) -> list[ColumnProfile]:
    """Without the values of the columns that look personal, by their values or by their names."""
    profiles = [profile_column(connection, table, name, rows) for name in table.columns]
    judged = judge_table(table.name, [Column(one.name, one.type, None, one.looks_like) for one in profiles])
    return [_guarded(one, found) for one, found in zip(profiles, judged, strict=True)]


def _guarded(profile: ColumnProfile, found: Judgement) -> ColumnProfile:
    if found.probability < _WITHHELD_FROM:
        return profile
    # A well-known placeholder is nobody's data. But `12345` may well be a password.
    text = str(profile.suspected_default)
    is_placeholder = is_certain(text) or is_sentinel_day(text) or is_sentinel_number(text)
    default = profile.suspected_default if is_placeholder and found.category != "credential" else None
    return replace(profile.without_values(), suspected_default=default, suggested_tag=found.tag)


def profile_column(
    connection: duckdb.DuckDBPyConnection, table: DataTable, name: str, rows: int
) -> ColumnProfile:
    counts, type = Counts(connection, table, name), table.columns[name]
    default, is_text = suspected_default(counts), counts.kind == "text"
    # A column of phone numbers with a gap in it has often been through floats.
    sample = [text.removesuffix(".0") for text in counts.sample if not is_possible(text)]
    personal = looks_like(name, sample) if is_text or counts.is_number else None

    def shown(text: str | None) -> Value | None:
        if text is None or (is_text and holds_personal(text[: 2 * _LONGEST])):
            return None
        return typed(text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…", type)

    profile = ColumnProfile(
        name,
        type,
        nulls=rows - counts.filled,
        distinct=counts.distinct,
        all_null=rows > 0 and not counts.filled,
        min_length=counts.least if is_text else None,
        max_length=counts.most if is_text else None,
        mean_length=_rounded(counts.mean) if is_text else None,
        looks_like=personal,
        default_rows=default.rows if default else None,
        default_reason=default.reason if default else None,
        suspected_default=shown(default.value) if default else None,
        min=shown(counts.ends[0]),
        max=shown(counts.ends[1]),
        mean=_rounded(counts.mean) if counts.is_number else None,
        deviation=_rounded(counts.deviation),
        top_values=[Frequency(v, n) for text, n in counts.top[:_TOP] if (v := shown(text)) is not None],
    )
    return profile.without_values() if personal else profile


def typed(text: str, type: str) -> Value:
    """Numbers and truth values as JSON has them. All else stays text."""
    match kind_of(type):
        case "integer":
            return int(text)
        case "float" if math.isfinite(float(text)):
            return float(text)
        case "boolean":
            return text.lower() == "true"
    return text


def _rounded(number: float | None) -> float | None:
    """The last digits of a sum depend on the order in which threads finish."""
    return float(f"{number:.10g}") if number is not None and math.isfinite(number) else None

"""Finds joins with the sources that were profiled earlier, from their stored sketches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import duckdb

from governance_assets.ingest.files.headers import header_key
from governance_assets.quality.profiling.counts import kind_of
from governance_assets.quality.profiling.report import ColumnProfile, JoinPath, Profile
from governance_assets.quality.profiling.structure.sketches import Overlap, Sketch, overlaps

_STORED = """SELECT source, table_name, column_name, uid, distinct_values + nulls = rows, sketch_values,
    sketch FROM latest_columns WHERE source <> ? AND sketch IS NOT NULL
    ORDER BY source, table_name, position"""
_CONTAINED = 0.9


@dataclass(frozen=True)
class CrossSourceJoin:
    path: JoinPath
    other_uid: str
    is_join: bool
    """One column is unique and holds nearly all of the other."""


def cross_source_joins(
    connection: duckdb.DuckDBPyConnection, profile: Profile, sketches: Sequence[Sketch]
) -> Iterator[CrossSourceJoin]:
    stored = connection.execute(_STORED, [profile.source]).fetchall()
    others = [Sketch(str(place), row[2], *row[5:]) for place, row in enumerate(stored)]
    own = {(table.name, column.name): (table, column) for table in profile.tables for column in table.columns}
    for overlap in overlaps(sketches, others) if others else ():
        source, other_table, other_column, uid, is_unique = stored[int(overlap.right.table)][:5]
        table, column = own[overlap.left.table, overlap.left.column]
        if _overlaps_by_chance(column, other_column):
            continue
        fits = (is_unique and overlap.left_in_right >= _CONTAINED) or (
            column.distinct + column.nulls == table.rows and overlap.right_in_left >= _CONTAINED
        )
        is_copy = other_table.lower() == table.name.lower()
        yield CrossSourceJoin(as_path(overlap, source, other_table), uid, fits and not is_copy)


def as_path(overlap: Overlap, other_source: str, other_table: str) -> JoinPath:
    ends = (overlap.left.table, overlap.left.column, other_source, other_table, overlap.right.column)
    shares = (round(overlap.left_in_right, 3), round(overlap.right_in_left, 3))
    return JoinPath(*ends, round(overlap.resemblance, 3), overlap.shared, *shares)


def _overlaps_by_chance(column: ColumnProfile, other: str) -> bool:
    """Any two calendars share days, and any two counters share numbers. Then only the name can tell."""
    kind = kind_of(column.type)
    if kind == "text" or header_key(column.name) == header_key(other) != "id":
        return False
    if kind != "integer":
        return True
    return isinstance(column.min, int) and column.min < 10_000

"""The keys and dependencies of one table, within its share of the time."""

from collections.abc import Iterator, Sequence
from time import monotonic
from typing import TypeVar

from governance_assets.quality.profiling.structure.approximate import (
    approximate_dependencies,
    approximate_keys,
)
from governance_assets.quality.profiling.structure.exact import ExactSearch, OutOfTime
from governance_assets.quality.profiling.structure.options import StructureOptions
from governance_assets.quality.profiling.structure.partitions import Encoded, members
from governance_assets.quality.profiling.structure.results import Dependency, Key

T = TypeVar("T")


def keys_and_dependencies(
    table: Encoded, names: Sequence[str], options: StructureOptions, seconds: float
) -> tuple[tuple[Key, ...], tuple[Dependency, ...], bool]:
    """Exact ones first, and whether time ran out. With under two rows there is nothing to learn."""
    if table.length < 2:
        return (), (), False
    start, cut_short = monotonic(), False

    def named(columns: int) -> tuple[str, ...]:
        return tuple(names[column] for column in members(columns))

    def in_time(results: Iterator[T]) -> Iterator[T]:
        nonlocal cut_short
        try:
            yield from results
        except OutOfTime:
            cut_short = True

    # Each search must end by its own point in the budget, so that a slow one leaves time for the rest.
    ends = [start + seconds * share for share in ((0.5, 1) if options.exact else (0.4, 0.6, 0.8, 1))]
    search, row = ExactSearch(table), 1 << table.width
    most_key = table.width if options.exact else options.max_key_columns
    most_lhs = table.width if options.exact else options.max_lhs_columns
    unique = [1 << column for column, size in enumerate(table.sizes) if size == table.length]
    found = {*unique, *(columns for columns, _ in in_time(search.minimal(row, most_key, ends[0])))}
    keys = [Key(named(columns)) for columns in sorted(found, key=_in_order)]
    holding = sorted(in_time(search.minimal(row - 1, most_lhs, ends[1])), key=lambda d: (_in_order(d[0]), d))
    dependencies = [Dependency(named(lhs), names[rhs]) for lhs, rhs in holding]
    if not options.exact:
        nearly = approximate_dependencies(
            table, int(options.dependency_error * table.length), most_lhs, ends[2]
        )
        dependencies += [
            Dependency(named(lhs), names[rhs], n / table.length) for lhs, rhs, n in in_time(nearly)
        ]
        almost = approximate_keys(table, int(options.key_error * table.length), most_key, ends[3])
        keys += [Key(named(columns), surplus / table.length) for columns, surplus in in_time(almost)]
    return tuple(keys), tuple(dependencies), cut_short


def _in_order(columns: int) -> tuple[int, list[int]]:
    return columns.bit_count(), list(members(columns))

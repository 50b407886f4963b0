"""Discovers the keys, dependencies and joins of an open dataset."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from time import monotonic
from typing import TypeVar

from duckdb import DuckDBPyConnection

from governance_assets.ingest.datasets import Dataset, quoted
from governance_assets.quality.profiling.options import StructureOptions
from governance_assets.quality.profiling.structure.approximate import (
    approximate_dependencies,
    approximate_keys,
)
from governance_assets.quality.profiling.structure.columns import Column, encode, read_columns, read_rows
from governance_assets.quality.profiling.structure.exact import ExactSearch, OutOfTime
from governance_assets.quality.profiling.structure.foreign_keys import ForeignKeyScorer
from governance_assets.quality.profiling.structure.joins import foreign_keys
from governance_assets.quality.profiling.structure.names import Names
from governance_assets.quality.profiling.structure.partitions import Encoded, members
from governance_assets.quality.profiling.structure.primary_keys import Columns, primary_key, widened
from governance_assets.quality.profiling.structure.results import (
    Dependency,
    Key,
    SimilarText,
    Structure,
    TableStructure,
)
from governance_assets.quality.profiling.structure.sketches import Sketch, overlaps

T = TypeVar("T")


def discover(dataset: Dataset, options: StructureOptions | None = None) -> Structure:
    """The keys and dependencies of each table, and the joins between them."""
    options = options or StructureOptions()
    connection, names = dataset.connection, Names(dataset.tables)
    columns = {
        table.name: list(read_columns(connection, table, _count(connection, table.relation)))
        for table in dataset.tables
    }
    tables, primary = _within_tables(connection, columns, names, options)
    judge = ForeignKeyScorer(names, primary, lru_cache(maxsize=32)(partial(read_rows, connection)))
    foreign = foreign_keys(columns, judge, options)
    for name, table in tables.items():
        key = widened(primary[name], columns[name], foreign[name], names)
        tables[name] = replace(table, primary_key=tuple(column.name for column in key))
    every = [column for table_columns in columns.values() for column in table_columns]
    # Runs of small integers and dates overlap without meaning anything, unless they are foreign keys.
    telling = [column.sketch for column in every if column.kind in ("code", "words") or _sparse(column)]
    return Structure(
        {name: tables[name] for name in columns},
        tuple(sorted((key for keys in foreign.values() for key in keys), key=lambda key: -key.confidence)),
        _similar_text([column.trigrams for column in every if column.trigrams], options.min_similarity),
        tuple(column.sketch for column in every),
        tuple(pair for pair in overlaps(telling) if pair.left.table != pair.right.table),
    )


def _within_tables(
    connection: DuckDBPyConnection, columns: dict[str, list[Column]], names: Names, options: StructureOptions
) -> tuple[dict[str, TableStructure], dict[str, Columns]]:
    """Small tables go first, and leave the time that they do not need to the large ones."""
    tables, primary, left = {}, {}, options.budget
    for done, own in enumerate(sorted(columns.values(), key=lambda own: own[0].rows * len(own) ** 2)):
        table, rows = own[0].table, own[0].rows
        encoded = encode(connection, table, rows, rows if options.exact else options.max_rows)
        start, share = monotonic(), max(left, 0) / (len(columns) - done)
        keys, dependencies, cut_short = keys_and_dependencies(encoded, list(table.columns), options, share)
        left -= monotonic() - start
        sampled = encoded.length if encoded.length < rows else None
        tables[table.name] = TableStructure(table.name, keys, dependencies, (), cut_short, sampled)
        holds: Callable[[Columns], bool] = bool
        if sampled or cut_short:
            # The search may have missed the usual composite key, which is the first few columns.
            keys += tuple(Key(tuple(table.columns)[:size]) for size in range(2, min(len(own), 4) + 1))
            holds = partial(_unique, connection)
        primary[table.name] = primary_key(own, keys, names, options.key_error, holds)
    return tables, primary


def _count(connection: DuckDBPyConnection, relation: str) -> int:
    return int(connection.execute(f"SELECT count(*) FROM {relation}").fetchall()[0][0])


def _unique(connection: DuckDBPyConnection, key: Columns) -> bool:
    listed = ", ".join(quoted(column.name) for column in key)
    return _count(connection, f"(SELECT DISTINCT {listed} FROM {key[0].table.relation})") == key[0].rows


def _sparse(column: Column) -> bool:
    return column.kind == "integer" and int(column.integers.max()) > 10 * column.distinct + 3000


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


def _similar_text(trigrams: Sequence[Sketch], least: float) -> tuple[SimilarText, ...]:
    """Columns whose text is alike, even where no whole value is the same."""
    return tuple(
        SimilarText(pair.left.table, pair.left.column, pair.right.table, pair.right.column, pair.resemblance)
        for pair in overlaps(trigrams, min_containment=least)
        if pair.resemblance >= least
    )

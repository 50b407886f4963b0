"""Discovers the keys, dependencies and joins of an open dataset."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from time import monotonic

from duckdb import DuckDBPyConnection

from governance_assets.ingest.datasets import Dataset, quoted
from governance_assets.quality.profiling.structure.columns import Column, encode, read_columns, read_rows
from governance_assets.quality.profiling.structure.foreign_keys import ForeignKeyScorer
from governance_assets.quality.profiling.structure.joins import foreign_keys
from governance_assets.quality.profiling.structure.names import Names
from governance_assets.quality.profiling.structure.options import StructureOptions
from governance_assets.quality.profiling.structure.primary_keys import Columns, primary_key, widened
from governance_assets.quality.profiling.structure.results import Key, Structure, TableStructure
from governance_assets.quality.profiling.structure.sketches import overlaps
from governance_assets.quality.profiling.structure.text import similar_text
from governance_assets.quality.profiling.structure.within_table import keys_and_dependencies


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
        similar_text([column.trigrams for column in every if column.trigrams], options.min_similarity),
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

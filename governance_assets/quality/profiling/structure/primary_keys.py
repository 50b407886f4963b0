"""Picks the likely primary key among a table's candidate keys."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from math import log1p

from governance_assets.quality.profiling.structure.columns import Column
from governance_assets.quality.profiling.structure.names import PERIODS, NameMatch, Names, name_match
from governance_assets.quality.profiling.structure.results import ForeignKey, Key

Columns = tuple[Column, ...]

FITNESS = {"integer": 1.0, "code": 0.5, "time": 0.0, "words": -0.5, "other": -4.0, "empty": 0.0}


def primary_key(
    columns: Sequence[Column],
    keys: Sequence[Key],
    names: Names,
    near: float,
    holds: Callable[[Columns], bool],
) -> Columns:
    """The best key with no missing value. One that is named as a key may fail in a share `near` of rows."""
    rows, table = columns[0].rows, columns[0].table.name
    named = names.columns[table]

    def own(column: Column) -> bool:
        name = named[column.name]
        return name.marked and (
            not name.words or name_match(name, names.tables[table]) >= NameMatch.ABBREVIATED
        )

    if not rows:
        leading = tuple(takewhile(lambda column: named[column.name].marked, columns[:2]))
        return next(((column,) for column in columns if own(column)), leading)
    by_name = {column.name: column for column in columns}
    exact = [tuple(by_name[name] for name in key.columns) for key in keys if not key.error]
    single = [(c,) for c in columns if c.distinct >= rows * (1 - near * named[c.name].marked)]
    candidates = single + [key for key in exact if len(key) > 1 and all(c.filled == rows for c in key)]

    def measures(column: Column) -> bool:
        """A `year` among the first columns says what a row is about."""
        name = named[column.name]
        return name.measures and not (
            column.position < 3 and PERIODS.issuperset(name.words[-1:]) and not name.plural
        )

    def score(key: Columns) -> float:
        parts = [
            FITNESS[c.kind] + 2 * named[c.name].marked - 5 * measures(c) - 0.6 * log1p(c.position)
            for c in key
        ]
        leads = (key[0].position == 0) + (key[-1].position == len(key) - 1)
        total = sum(parts) / len(key) - (len(key) - 1) + leads + 2.5 * (len(candidates) == 1)
        return total + 2 * own(key[0]) - 3 * (key[0].distinct < rows) if len(key) == 1 else total

    ranked = sorted((key for key in candidates if score(key) > -0.5), key=score, reverse=True)
    return next((key for key in ranked[:10] if len(key) == 1 or holds(key)), ())


def widened(key: Columns, columns: Sequence[Column], foreign: Sequence[ForeignKey], names: Names) -> Columns:
    """A link table is keyed by both its references, even while one of them happens to be unique."""
    if len(key) != 1 or len(columns) < 2 or key[0].position > 1:
        return key
    parents = {found.columns: found.ref_table for found in foreign}
    pair = tuple(columns[:2])
    if not all((column.name,) in parents and column.filled == column.rows for column in pair):
        return key
    words = set(names.tables[key[0].table.name].words)
    both = all(words & set(names.tables[parents[(column.name,)]].words) for column in pair)
    return pair if both or len(columns) == 2 else key

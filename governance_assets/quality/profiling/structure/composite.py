"""Foreign keys of several columns. Each column must lie in its part of the key, and so must the rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice, product
from math import exp, log

import numpy as np

from governance_assets.quality.profiling.structure.candidates import Inclusion, among
from governance_assets.quality.profiling.structure.evidence import STRONGEST
from governance_assets.quality.profiling.structure.foreign_keys import ForeignKeyScorer
from governance_assets.quality.profiling.structure.names import NameMatch, name_match
from governance_assets.quality.profiling.structure.primary_keys import Columns
from governance_assets.quality.profiling.structure.results import ForeignKey
from governance_assets.quality.profiling.structure.sketches import Hashes, mix_bits

PER_PART, PER_TABLE = 3, 24


def composite_keys(
    inclusions: Sequence[Inclusion], judge: ForeignKeyScorer, least: float
) -> Iterator[ForeignKey]:
    """From the inclusions of one table's columns, of which only the likeliest combinations are checked."""

    def promise(found: Inclusion) -> float:
        return 2 * _named(found, judge) + found.shared / found.key.distinct

    by_part = defaultdict(list)
    for found in sorted(inclusions, key=promise, reverse=True):
        by_part[found.key].append(found)
    choices = []
    for table in dict.fromkeys(found.key.table.name for found in inclusions):
        if len(key := judge.primary[table]) > 1:
            for parts in islice(product(*(by_part[part][:PER_PART] for part in key)), 100):
                columns = {found.column for found in parts}
                if len(columns) == len(key) and columns != set(key):
                    choices.append(parts)
    choices.sort(key=lambda parts: sum(map(promise, parts)) / len(parts), reverse=True)
    for parts in choices[:PER_TABLE]:
        if weighed := _weigh(parts, judge, least):
            yield weighed


def _named(found: Inclusion, judge: ForeignKeyScorer) -> bool:
    name, key = (judge.names.columns[c.table.name][c.name] for c in (found.column, found.key))
    table = judge.names.tables[found.key.table.name]
    return name_match(name, key) >= NameMatch.ABBREVIATED or (
        not key.words and name_match(name, table) >= NameMatch.ABBREVIATED
    )


def _combined(parts: Sequence[Hashes]) -> Hashes:
    return reduce(lambda so_far, part: mix_bits(so_far) + part, parts)


def _weigh(parts: Sequence[Inclusion], judge: ForeignKeyScorer, least: float) -> ForeignKey | None:
    columns: Columns = tuple(found.column for found in parts)
    key: Columns = tuple(found.key for found in parts)
    values = [judge.rows(column) for column in columns]
    filled = np.all([part != 0 for part in values], axis=0)
    if not filled.any():
        return None
    values = [part[filled] for part in values]
    known, rows = np.sort(_combined([judge.rows(part) for part in key])), _combined(values)
    if (containment := float(among(rows, known).mean())) < least:
        return None
    # What matches just as well with one column shuffled owes nothing to the combination.
    shuffle = np.random.default_rng(0).permutation(len(rows))
    chance = max(
        float(among(_combined([*values[:n], part[shuffle], *values[n + 1 :]]), known).mean())
        for n, part in enumerate(values)
    )
    telling = chance < 0.95 and containment - chance >= 0.8 * (1 - chance)
    surprise = len(np.unique(rows)) * log(containment / max(chance, 0.05)) if telling else 0.0
    named = all(_named(found, judge) for found in parts)
    start = 2.0 if named else log(0.5 / len(judge.primary)) - 2
    odds = start + min(STRONGEST, surprise) - 20 * (1 - containment)
    table, target = columns[0].table.name, key[0].table.name
    evidence = (
        f"{containment:.1%} of its {len(rows):,} complete rows are found in the primary key of {target}.",
        f"With one column shuffled, {chance:.1%} would be.",
        "The names of the columns correspond."
        if named
        else "The names of the columns do not all correspond.",
    )
    names, key_names = (tuple(column.name for column in side) for side in (columns, key))
    return ForeignKey(table, names, target, key_names, 1 / (1 + exp(-odds)), containment, evidence)

"""The foreign keys of a dataset: candidates, verified and weighed, less those that others explain."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from governance_assets.quality.profiling.options import StructureOptions
from governance_assets.quality.profiling.structure.candidates import Inclusion, KeyIndex, verify
from governance_assets.quality.profiling.structure.columns import Column
from governance_assets.quality.profiling.structure.composite import composite_keys
from governance_assets.quality.profiling.structure.foreign_keys import ForeignKeyScorer
from governance_assets.quality.profiling.structure.results import ForeignKey


def foreign_keys(
    tables: Mapping[str, Sequence[Column]], judge: ForeignKeyScorer, options: StructureOptions
) -> dict[str, list[ForeignKey]]:
    """By the table that refers."""
    keys = [c for name, every in tables.items() for c in every if judge.is_key(c) or c in judge.primary[name]]
    index = KeyIndex(keys, judge.names)

    def inclusions_of(column: Column) -> list[Inclusion]:
        checked = (verify(column, key, options.min_containment) for key in index.candidates(column))
        return [inclusion for inclusion in checked if inclusion]

    for key in filter(judge.is_primary, keys):
        judge.note_extension(key, inclusions_of(key))
    found: dict[str, list[ForeignKey]] = {}
    for name, columns in tables.items():
        ranked, inclusions = [], []
        for column in columns:
            if column.kind == "empty":
                ranked += judge.without_values(column, index.candidates(column))
            elif column.kind != "other":
                held = inclusions_of(column)
                ranked += judge.rank(held)
                inclusions += held
        # A composite reference to the same table usually shares a column with its key.
        own = (verify(part, part, options.min_containment) for part in judge.primary[name])
        inclusions += filter(None, own)
        ranked += composite_keys(inclusions, judge, options.min_containment)
        likely = [key for key in ranked if key.confidence >= options.min_confidence]
        found[name] = [replace(key, confidence=round(key.confidence, 4)) for key in likely]
    primary = {name: tuple(column.name for column in key) for name, key in judge.primary.items()}
    found = _one_way({name: _without_copies(keys, primary) for name, keys in found.items()})
    return {name: [key for key in keys if not _implied(key, keys, found)] for name, keys in found.items()}


def _without_copies(keys: list[ForeignKey], primary: Mapping[str, tuple[str, ...]]) -> list[ForeignKey]:
    """Of one table's. Beside a reference to a primary key, values from the same table are copied details."""
    joined = {key.ref_table for key in keys if key.ref_columns == primary[key.ref_table]}
    alone = {key.columns[0] for key in keys if len(key.columns) == 1}
    kept: list[ForeignKey] = []
    for key in sorted(keys, key=lambda key: -key.confidence):
        if key.ref_columns != primary[key.ref_table] and key.ref_table in joined:
            continue
        # Two link tables between the same tables may share all their pairs; neither refers to the other.
        links = primary[key.table] and set(primary[key.table]) <= set(key.columns) <= alone
        rival = any(set(key.columns) == set(other.columns) for other in kept)
        if len(key.columns) == 1 or not (links or rival):
            kept.append(key)
    return kept


def _one_way(found: dict[str, list[ForeignKey]]) -> dict[str, list[ForeignKey]]:
    """Keys with the same values lie in each other. On a tie, the more cited table is the target."""
    cited = Counter(key.ref_table for keys in found.values() for key in keys)

    def strength(key: ForeignKey) -> tuple[float, int, int, str]:
        return key.confidence, cited[key.ref_table], -len(key.ref_table), key.table

    def beaten(key: ForeignKey) -> bool:
        mirror = (key.table, set(key.columns), set(key.ref_columns))
        return any(
            (other.ref_table, set(other.ref_columns), set(other.columns)) == mirror
            and strength(other) > strength(key)
            for other in found[key.ref_table]
        )

    return {name: [key for key in keys if not beaten(key)] for name, keys in found.items()}


def _implied(key: ForeignKey, siblings: list[ForeignKey], found: Mapping[str, list[ForeignKey]]) -> bool:
    """It is part of a composite key to another table, which refers on to the same target."""
    for wider in siblings:
        if wider.ref_table != key.table and set(key.columns) < set(wider.columns):
            there = tuple(wider.ref_columns[wider.columns.index(column)] for column in key.columns)
            if any((on.columns, on.ref_table) == (there, key.ref_table) for on in found[wider.ref_table]):
                return True
    return False

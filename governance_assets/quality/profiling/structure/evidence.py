"""Evidence for and against a foreign key, each piece weighed as a log likelihood ratio."""

from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from governance_assets.quality.profiling.structure.candidates import Inclusion, among
from governance_assets.quality.profiling.structure.columns import Column
from governance_assets.quality.profiling.structure.names import (
    ANCESTORS,
    ORDINALS,
    PEOPLE,
    ROLES,
    NameMatch,
    Names,
    name_match,
)
from governance_assets.quality.profiling.structure.sketches import Hashes

NAME_WEIGHT = {
    NameMatch.SAME: 4.5,
    NameMatch.WITH_ROLE: 3.7,
    NameMatch.ABBREVIATED: 2.8,
    NameMatch.PARTIAL: 0.5,
}
STRONGEST = 12.0


@dataclass(frozen=True)
class Reason:
    weight: float
    sentence: str


def by_name(column: Column, key: Column, primary: bool, names: Names) -> Reason | None:
    """What ties the column's name to this key, if anything."""
    name, table = names.columns[column.table.name][column.name], names.tables[key.table.name]
    key_name, inside = names.columns[key.table.name][key.name], column.table is key.table
    reasons = []
    if to_table := name_match(name, table):
        # Within a table, many columns repeat its name: `order_status`, `order_no`.
        doubt = 1.5 * (not name.refers) + 2 * inside + 3 * name.measures
        # `open_orders` counts orders.
        doubt += 2 * (name.plural and not name.refers and column.kind == "integer")
        reasons.append(
            Reason(NAME_WEIGHT[to_table] - doubt, f"Its name points to the table {key.table.name}.")
        )
    if (primary or (name.marked and key_name.marked)) and (to_key := name_match(name, key_name)):
        # Many tables may have this column, so it counts for less than even a table's abbreviated name.
        weight = NAME_WEIGHT[to_key] - 1.75 - inside - 3 * name.measures
        reasons.append(Reason(weight, f"Its name resembles that of {key}."))
    if primary and inside and name.has(ANCESTORS):
        reasons.append(Reason(2.0, "Its name suggests another row of the same table."))
    elif primary and name.has(ROLES) and table.words and table.words[-1] in PEOPLE:
        reasons.append(Reason(2.0, f"Its name is a person's role, and {key.table.name} lists people."))
    return max(reasons, key=lambda reason: reason.weight, default=None)


def unnamed(column: Column, names: Names) -> Reason:
    """The odds to start from: any of the tables might be meant, or none."""
    name, odds = names.columns[column.table.name][column.name], log(0.5 / len(names.tables))
    if column.kind == "integer" and (name.measures or name.has(ORDINALS)):
        return Reason(odds - 9, "Its name suggests a quantity or a position.")
    if name.refers:
        return Reason(odds - names.telling, "Its name suggests a reference, but not to which table.")
    doubt = 1.5 + 3 * names.marking if column.kind == "integer" else 2
    return Reason(odds - doubt * names.telling, "Its name gives no hint.")


def by_text(found: Inclusion) -> Reason:
    """Each shared value counts for more the longer it is. Dates coincide by themselves."""
    if found.column.kind == "time":
        return Reason(0.0, "Dates often coincide by chance.")
    weight = min(STRONGEST, 0.8 * found.shared * min(found.column.length, 4))
    coverage = found.shared / found.key.distinct
    return Reason(weight + log(coverage) / 2, f"It uses {coverage:.0%} of the key's values, which are text.")


def by_gaps(found: Inclusion, ascending: NDArray[np.int64]) -> Reason | None:
    """Unrelated integers would also fall between the values of a sparse key."""
    first, last, width = _ranks(found, ascending)
    # Numbers that go up in tens, as order lines often do, miss the gaps of any key that does the same.
    step = max(int(np.gcd.reduce(found.column.integers)), 1) if found.column.distinct > 1 else 1
    reachable = last - first + 1 if step == 1 else int(np.sum(ascending[first : last + 1] % step == 0))
    density, hits = reachable / ((width - 1) // step + 1), found.shared / found.column.distinct
    if hits <= density or (weight := min(STRONGEST, found.shared * log(hits / density))) < 0.5:
        return None
    return Reason(weight, "Its values avoid the gaps between those of the key.")


def by_range(found: Inclusion, ascending: NDArray[np.int64]) -> Reason:
    """Compares the chance of its lowest and highest value as draws from the key, and as any integers."""
    first, last, width = _ranks(found, ascending)
    size, covered, lowest = len(ascending), last - first + 1, int(ascending[first])

    def sampled(draws: int) -> float:
        inside = [(max(covered - less, 0) / size) ** draws for less in range(3)]
        return max(inside[0] - 2 * inside[1] + inside[2], 0.0)

    # References are spread evenly, or favour some rows, or have reached only the oldest rows so far.
    as_reference = 0.6 * sampled(found.column.filled) + 0.1 * (
        sampled(found.shared) + sampled(min(found.shared, 20))
    )
    as_reference += 0.05 * (first == 0) / size
    by_chance = {0: 0.25, 1: 0.6}.get(lowest, 0.3 * _rarity(abs(lowest))) * _rarity(width)
    weight = log(0.15 + as_reference / by_chance)
    return Reason(weight, f"Its values span {covered / size:.0%} of the key's range.")


def by_orphans(found: Inclusion, named: bool) -> Reason:
    share = "All" if found.containment == 1 else f"{min(found.containment, 0.999):.1%}"
    rows = found.column.filled - found.sentinels
    sentence = f"{share} of its {rows:,} rows with a value are found in {found.key}."
    if found.sentinels:
        sentence += f" Another {found.sentinels:,} hold a placeholder for none."
    if found.containment == 1:
        return Reason(-1.0 * (found.sentinels > 0 and not named), sentence)
    # Integers that simply run on past the end of the key are counting something else.
    runs_on = found.span is not None and found.span[1] + 1 in found.column.integers
    return Reason(-0.5 - 10 * (1 - found.containment) - (0 if named else 1.5 + 4 * runs_on), sentence)


def by_hierarchy(references: Hashes, keys: Hashes) -> Reason:
    """Within one table, references usually form a tree, which unrelated numbers seldom do."""
    order = np.argsort(keys)
    linked = among(references, keys[order]) & (references != 0)
    rows = np.arange(len(keys))
    parent = np.where(linked, order.take(np.searchsorted(keys[order], references), mode="clip"), rows)
    loops = linked & (parent == rows)
    if loops.mean() > 0.5:
        return Reason(-STRONGEST, "It mostly repeats the key of its own row.")
    top = parent
    for _ in range(len(keys).bit_length()):
        top = top[top]
    if np.any(parent[top] != top):
        return Reason(-2.0, "Following it from row to row leads round in circles.")
    deep = bool(np.any(parent[parent] != parent))
    weight = (4.0 if linked.mean() > 0.5 else 2.0) if deep and not loops.any() else 0.0
    return Reason(weight, "Following it from row to row forms a tree.")


def _ranks(found: Inclusion, ascending: NDArray[np.int64]) -> tuple[int, int, int]:
    assert found.span
    first, last = np.searchsorted(ascending, found.span).tolist()
    return first, last, found.span[1] - found.span[0] + 1


def _rarity(number: int) -> float:
    """How often a positive integer turns up in data at large: small ones far more often."""
    return 1 / ((number + 1) * (log(number + 1) + 1) ** 2) * 1.5

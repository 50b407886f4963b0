"""Turns Spark's counts into the local miner's result: closed itemsets, within the size limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from governance_assets.pipeline.models.itemsets import Itemsets, Limits
from governance_assets.pipeline.models.vectors import Integers, Sparse

Items = tuple[int, ...]
"""By their ranks, from the rarest."""
Counter = Callable[[Sequence[Items], int], pl.DataFrame]
"""Given itemsets and a floor: each `set` by its place, another `item`, and the `count` of both."""

_SETS_AT_ONCE = 5_000


@dataclass(frozen=True)
class _Visit:
    generator: Items
    members: Items
    count: int
    additions: Integers
    left: Integers
    """The count with each addition."""


def rarest_first(item_counts: Integers) -> Integers:
    return np.argsort(item_counts, kind="stable")


def itemsets(counter: Counter, item_counts: Integers, total: int, floor: int, limits: Limits) -> Itemsets:
    order = rarest_first(item_counts)
    walk = _Walk(floor, limits)
    level = walk.visit([((), total)], [(np.arange(len(order)), item_counts[order])])
    while level:
        level = walk.children(level, counter)
    kept = [
        one for one in walk.seen.values() if one.count >= walk.floor and 0 < len(one.members) <= walk.longest
    ]
    return Itemsets(
        walk.floor,
        np.array([one.count for one in kept], np.int64),
        _matrix([one.members for one in kept], order),
        _matrix([one.generator for one in kept], order),
        _matrix([one.additions for one in kept], order, [one.left for one in kept]),
        item_counts,
    )


class _Walk:
    def __init__(self, floor: int, limits: Limits) -> None:
        self.floor, self.limits, self.longest = floor, limits, limits.max_length or np.inf
        self.seen: dict[Items, _Visit] = {}

    def children(self, level: list[_Visit], counter: Counter) -> list[_Visit]:
        level = sorted(level, key=lambda one: one.generator)
        parents = np.repeat(np.arange(len(level)), [len(one.additions) for one in level])
        items = np.concatenate([one.additions for one in level])
        counts = np.concatenate([one.left for one in level])
        later = np.flatnonzero(items > np.array([max(one.generator, default=-1) for one in level])[parents])
        # The most frequent come first, so the floor rises early.
        waiting, found = later[np.argsort(-counts[later], kind="stable")], []
        while len(waiting := waiting[counts[waiting] >= self.floor]):
            batch, waiting = np.split(waiting, [_SETS_AT_ONCE])
            sets = [((*level[parents[at]].generator, int(items[at])), int(counts[at])) for at in batch]
            counted = counter([generator for generator, _ in sets], self.floor).sort("set", "item")
            ends = np.searchsorted(counted["set"].to_numpy(), np.arange(1, len(sets)))
            added, left = (np.split(counted[name].to_numpy(), ends) for name in ("item", "count"))
            found += self.visit(sets, list(zip(added, left, strict=True)))
        return found

    def visit(self, sets: list[tuple[Items, int]], counted: list[tuple[Integers, Integers]]) -> list[_Visit]:
        """Closes the itemsets and charges them to the budget. Returns those that are new."""
        new = []
        for (generator, count), (items, left) in zip(sets, counted, strict=True):
            implied = (left == count) & self.limits.closed
            members = tuple(sorted([*generator, *items[implied].tolist()]))
            if members not in self.seen:
                kept = ~implied & (left >= self.floor) & (len(members) < self.longest)
                self.seen[members] = _Visit(generator, members, count, items[kept], left[kept])
                new.append(self.seen[members])
        visited = [one for one in self.seen.values() if len(one.members) <= self.longest]
        wanted = [one for one in visited if len(one.members) >= self.limits.min_length]
        for charged, most in ((wanted, self.limits.budget), (visited, self.limits.visits)):
            if len(charged) > most:
                self.floor = max(self.floor, sorted(one.count for one in charged)[-most - 1] + 1)
        return new


def _matrix(rows: Sequence[Items | Integers], order: Integers, values: Sequence[Integers] = ()) -> Sparse:
    from scipy.sparse import csr_array

    items = order[np.concatenate([[], *rows]).astype(np.int64)]
    held = np.concatenate(values) if values else np.ones(len(items), bool)
    offsets = np.cumsum([0, *map(len, rows)])
    return csr_array((held, items, offsets), shape=(len(rows), len(order))).sorted_indices()

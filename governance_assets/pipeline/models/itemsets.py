"""Mine frequent or closed itemsets, raising the support as far as a budget demands.

The search is Eclat by levels: an itemset is the bitset of the rows that hold it, and a level is counted in
a few array operations. A closed itemset is the one itemset for its bitset. It is reached through its first
generator, by length and then by items, whose every prefix is a first generator too. So skipping the bitsets
already seen visits each closed itemset once. Within a level the most frequent come first, so the support
rises early and a level adds little more than a budget's worth.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from governance_assets.pipeline.models.bitsets import Bits, Bitsets, first_seen
from governance_assets.pipeline.models.vectors import Integers, Sparse

_Tried = tuple[Integers, Integers, Integers]
"""Itemsets by their place, an item for each, and the count of the two together."""

# A sparse product spends about as long on two items in one row as counting does on this many words.
_WORDS_PER_MEETING = 8
# Itemsets outside the length limits do not use up the budget, yet must not be visited without end.
_VISITS_PER_BUDGET, _LEAST_VISITS = 20, 50_000


@dataclass(frozen=True)
class Limits:
    closed: bool
    budget: int
    min_length: int = 1
    max_length: int | None = None

    @property
    def visits(self) -> int:
        return max(_VISITS_PER_BUDGET * self.budget, _LEAST_VISITS)


@dataclass(frozen=True)
class Itemsets:
    """Every itemset with a count of `floor` or more, short ones too. Matrices have a row for each."""

    floor: int
    counts: Integers
    members: Sparse
    generators: Sparse
    """A shortest part of the itemset that is held by just the same rows."""
    extensions: Sparse
    """Of closed itemsets: the count that is left once another item is added, where that may be frequent."""
    item_counts: Integers

    @property
    def lengths(self) -> Integers:
        return np.asarray(np.diff(self.members.indptr), dtype=np.int64)


@dataclass(frozen=True)
class _Level:
    """Itemsets whose generators have one length. Each generator is its parent's, and one later item."""

    parents: Integers
    items: Integers
    ranks: Integers
    """Each generator's place in the order by items."""
    counts: Integers
    lengths: Integers
    implied: Integers
    """The members beyond the generator, for one itemset after another."""
    sizes: Integers
    """How many of the `additions` belong to each itemset."""
    additions: Integers
    """The other items that are frequent with an itemset, in order. Unless it is closed, only later ones."""
    left: Integers
    """The count with each addition."""


def mine(baskets: Sparse, weights: Integers | None, floor: int, limits: Limits) -> Itemsets:
    """`baskets` has a 1 for each row and item. The floor rises no further than the limits demand."""
    weights = np.ones(baskets.shape[0], np.int64) if weights is None else weights
    item_counts = baskets.T @ weights
    if len(item_counts) > limits.visits:
        # Items held by different rows have different closures, which bounds the bitsets to build.
        distinct = item_counts[np.unique(row_keys(baskets.T)[0], return_index=True)[1]]
        floor = max(floor, _lowest_floor(distinct, limits.visits))
    frequent = np.flatnonzero(item_counts >= floor)
    # Rare items first: their extensions are few, and common items are then tried only as additions.
    items = frequent[np.argsort(item_counts[frequent], kind="stable")]
    miner = _Miner(*_merged(baskets[:, items], weights), floor, limits)
    levels = miner.levels()
    counts, lengths = _joined(levels, "counts"), _joined(levels, "lengths")
    kept = (counts >= miner.floor) & (lengths > 0) & (lengths <= miner.longest)
    members, generators, extensions = _matrices(levels, items, len(item_counts), limits.closed)
    generators, extensions = generators[kept], extensions[kept]
    members = members[kept] if limits.closed else generators
    return Itemsets(miner.floor, counts[kept], members, generators, extensions, item_counts)


def row_keys(matrix: Sparse) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """A key for each row of ones, and the random words of the columns, of which it is the sum."""
    words = np.random.default_rng(0).integers(1 << 64, size=matrix.shape[1], dtype=np.uint64)
    return (matrix @ words.view(np.int64)).view(np.uint64), words


def _merged(baskets: Sparse, weights: Integers) -> tuple[Sparse, Integers]:
    """Equal rows as one heavier row. Without their rare items many are equal, which shortens the bitsets."""
    distinct, place = np.unique(row_keys(baskets)[0], return_inverse=True)
    examples, totals = np.empty(len(distinct), np.int64), np.zeros(len(distinct), np.int64)
    examples[place] = np.arange(len(place))
    np.add.at(totals, place, weights)
    return baskets[examples], totals


class _Miner:
    def __init__(self, baskets: Sparse, weights: Integers, floor: int, limits: Limits) -> None:
        self.limits, self.floor, self.longest = limits, floor, limits.max_length or baskets.shape[1]
        self.baskets, self.weights, self.bitsets = baskets, weights, Bitsets(baskets, weights)
        self.seen: set[bytes] = set()
        self.visited = self.wanted = np.zeros(0, np.int64)

    def levels(self) -> list[_Level]:
        items, zero = np.arange(self.baskets.shape[1]), np.zeros(1, np.int64)
        tried = (np.zeros_like(items), items, self.baskets.T @ self.weights)
        total = self.weights.sum(keepdims=True)
        root = _Level(zero, zero - 1, zero, total, *self._completed(total, 0, (zero[:0], zero[:0]), tried))
        levels, bits = [root], self.bitsets.everyone
        while batches := list(self._children(levels[-1], bits, len(levels))):
            parts, bits = [part for part, _ in batches], np.concatenate([own for _, own in batches])
            levels.append(_Level(*(_joined(parts, field.name) for field in fields(_Level))))
        return levels

    def _children(self, level: _Level, bits: Bits, depth: int) -> Iterator[tuple[_Level, Bits]]:
        offsets, owners = _offsets(level.sizes), np.repeat(np.arange(len(level.sizes)), level.sizes)
        implied = _offsets(level.lengths - (depth - 1))
        offered = np.flatnonzero(level.additions > level.items[owners])
        if self.limits.closed:
            offered = offered[np.argsort(level.ranks[owners[offered]], kind="stable")]
        order = np.argsort(-level.left[offered], kind="stable")
        holders = self._holders() if depth == 1 else None
        step = int(np.clip(min(self.limits.budget // 2, 2_000_000 // bits.shape[1]), 64, 4096))
        for start in range(0, len(order), step):
            ranks = order[start : start + step]
            ranks = ranks[level.left[offered[ranks]] >= self.floor]
            if not len(ranks):
                return
            at = offered[ranks]
            own = self.bitsets.narrowed(bits, owners[at], level.additions[at])
            if self.limits.closed:
                new = first_seen(own, self.seen)
                ranks, at, own = ranks[new], at[new], own[new]
            parents, items, counts = owners[at], level.additions[at], level.left[at]
            if holders is not None:
                tried = self._pairs(holders, items, level.implied)
            else:
                child, place = _spans(
                    offsets[parents] if self.limits.closed else at + 1, offsets[parents + 1]
                )
                useful = (place != at[child]) & (level.left[place] >= self.floor)
                child, added = child[useful], level.additions[place[useful]]
                tried = (child, added, self.bitsets.counts(own, child, added))
            heir, place = _spans(implied[parents], implied[parents + 1])
            rest = self._completed(counts, depth, (heir, level.implied[place]), tried)
            yield _Level(parents, items, ranks, counts, *rest), own

    def _holders(self) -> Sparse | None:
        """Each item's rows, if so few pairs of items meet that a sparse product beats the bitsets."""
        sizes = np.diff(self.baskets.indptr).astype(np.int64)
        if _WORDS_PER_MEETING * (sizes @ sizes) > self.baskets.shape[1] * self.bitsets.of_items.size:
            return None
        holders = self.baskets.T.tocsr()
        holders.data = self.weights[holders.indices]
        return holders

    def _pairs(self, holders: Sparse, items: Integers, universal: Integers) -> _Tried:
        together = holders[items] @ self.baskets
        together.data[together.data < self.floor] = 0
        together.eliminate_zeros()
        together.sort_indices()
        child, other = np.repeat(np.arange(len(items)), np.diff(together.indptr)), together.indices
        own = items[child]
        useful = (other != own) & ~np.isin(other, universal) if self.limits.closed else other > own
        return child[useful], other[useful].astype(np.int64), together.data[useful]

    def _completed(
        self, counts: Integers, depth: int, inherited: tuple[Integers, Integers], tried: _Tried
    ) -> tuple[Integers, Integers, Integers, Integers, Integers]:
        """Close the itemsets, charge them to the budget, and keep the additions that are still frequent."""
        child, added, left = tried
        certain = (left == counts[child]) & self.limits.closed
        heir = np.concatenate([inherited[0], child[certain]])
        implied = np.concatenate([inherited[1], added[certain]])[np.argsort(heir, kind="stable")]
        lengths = depth + np.bincount(heir, minlength=len(counts))
        self._charge(counts, lengths)
        kept = np.flatnonzero(~certain & (left >= self.floor) & (lengths < self.longest)[child])
        return lengths, implied, np.bincount(child[kept], minlength=len(counts)), added[kept], left[kept]

    def _charge(self, counts: Integers, lengths: Integers) -> None:
        short = lengths <= self.longest
        wanted = counts[short & (lengths >= self.limits.min_length)]
        self.wanted = np.concatenate([self.wanted[self.wanted >= self.floor], wanted])
        self.visited = np.concatenate([self.visited[self.visited >= self.floor], counts[short]])
        self.floor = max(
            self.floor,
            _lowest_floor(self.wanted, self.limits.budget),
            _lowest_floor(self.visited, self.limits.visits),
        )


def _matrices(
    levels: list[_Level], items: Integers, width: int, closed: bool
) -> tuple[Sparse, Sparse, Sparse]:
    """Members, generators and extensions, with the items under their first numbers."""
    from scipy.sparse import csr_array

    def matrix(sizes: Integers, held: Integers, values: Integers | None = None) -> Sparse:
        parts = (np.ones(len(held), bool) if values is None else values, items[held], _offsets(sizes))
        return csr_array(parts, shape=(len(sizes), width))

    paths = [np.zeros((1, 0), np.int64)]
    for level in levels[1:]:
        paths.append(np.column_stack([paths[-1].take(level.parents, axis=0), items[level.items]]))
    depths = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
    held = np.concatenate([np.sort(path).ravel() for path in paths])
    generators = csr_array((np.ones(len(held), bool), held, _offsets(depths)), shape=(len(depths), width))
    if not closed:
        return generators, generators, csr_array(generators.shape, dtype=np.int64)
    implied = matrix(_joined(levels, "lengths") - depths, _joined(levels, "implied"))
    implied.sort_indices()
    extensions = matrix(*(_joined(levels, name) for name in ("sizes", "additions", "left")))
    return generators + implied, generators, extensions


def _lowest_floor(counts: Integers, most: int) -> int:
    """The lowest count that no more than `most` of these reach."""
    return int(np.partition(counts, -most - 1)[-most - 1]) + 1 if len(counts) > most else 1


def _offsets(sizes: Integers) -> Integers:
    return np.cumulative_sum(sizes, include_initial=True)


def _spans(starts: Integers, ends: Integers) -> tuple[Integers, Integers]:
    """Every place from each start to its end, beside the number of its span."""
    spans = np.repeat(np.arange(len(starts)), ends - starts)
    return spans, np.arange(len(spans)) + (ends - np.cumsum(ends - starts))[spans]


def _joined(levels: list[_Level], name: str) -> Integers:
    return np.concatenate([getattr(level, name) for level in levels])

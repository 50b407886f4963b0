"""The rows that hold each item, as bitsets in which rows are counted by their weight."""

from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from governance_assets.pipeline.models.vectors import Integers, Sparse

Bits = NDArray[np.uint64]

# The operands of one step stay in the processor's cache.
_WORDS_AT_ONCE = 1 << 15
_WORDS_WORTH_A_DIGEST = 32


class Bitsets:
    """A row has a bit for each 1 among its weight's binary digits, and the bits of a word weigh the same."""

    def __init__(self, baskets: Sparse, weights: Integers) -> None:
        digits = np.arange(max(1, int(weights.max(initial=0)).bit_length()))
        rows = [np.flatnonzero(weights >> digit & 1) for digit in digits]
        words = [len(some) // 64 + 1 for some in rows]
        self._worth = np.repeat(2.0**digits, words)
        places = np.concatenate(
            [64 * sum(words[:digit]) + np.arange(len(some)) for digit, some in enumerate(rows)]
        )
        held = baskets[np.concatenate(rows)]
        sizes, width = np.diff(held.indptr), sum(words)
        self.of_items: Bits = np.zeros((baskets.shape[1], width), np.uint64)
        at = held.indices * np.int64(width) + np.repeat(places >> 6, sizes)
        np.add.at(
            self.of_items.ravel(), at, np.repeat(np.uint64(1) << (places & 63).astype(np.uint64), sizes)
        )
        self.everyone: Bits = ~np.zeros((1, width), np.uint64)

    def narrowed(self, bits: Bits, which: Integers, items: Integers) -> Bits:
        """For each pair, the rows of that bitset which also hold the item."""
        both = bits.take(which, axis=0)
        both &= self.of_items.take(items, axis=0)
        return both

    def counts(self, bits: Bits, which: Integers, items: Integers) -> Integers:
        """The weight of each narrowed bitset. Floats add up faster, and are exact up to 2^53."""
        counts = np.empty(len(which), np.int64)
        step = max(1, _WORDS_AT_ONCE // bits.shape[1])
        for start in range(0, len(which), step):
            part = slice(start, start + step)
            ones = np.bitwise_count(self.narrowed(bits, which[part], items[part]))
            counts[part] = ones.astype(np.float64) @ self._worth
        return counts


def first_seen(bits: Bits, seen: set[bytes]) -> list[int]:
    """The places of the bitsets that are new, which are added to `seen`."""
    if bits.shape[1] < _WORDS_WORTH_A_DIGEST:
        keys = bits.view(f"V{8 * bits.shape[1]}").ravel().tolist()
    else:
        keys = [sha256(row).digest() for row in bits]
    new = []
    for place, key in enumerate(keys):
        if key not in seen:
            seen.add(key)
            new.append(place)
    return new

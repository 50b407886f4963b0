"""A table as integer codes, and the groups of rows that agree on a set of columns.

A set of columns is an integer whose bit `n` stands for column `n`.
"""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int32]

CACHED_ROWS = 20_000_000


def members(columns: int) -> Iterator[int]:
    while columns:
        lowest = columns & -columns
        yield lowest.bit_length() - 1
        columns ^= lowest


@dataclass(frozen=True)
class Partition:
    """The rows that agree with some other row, group after group, and the group of each."""

    rows: Rows
    groups: Rows

    @property
    def surplus(self) -> int:
        """How many rows must go for the rest to be unique."""
        return len(self.rows) - int(self.groups[-1]) - 1 if len(self.rows) else 0

    def neighbours(self) -> tuple[Rows, Rows]:
        """Pairs of rows that chain each group together."""
        same = np.flatnonzero(self.groups[1:] == self.groups[:-1])
        return self.rows[same], self.rows[same + 1]


class Encoded:
    """`codes[column, row]` counts from 0 in each column; a missing value has a code like any other."""

    def __init__(self, codes: NDArray[np.int32]) -> None:
        self.codes = codes
        self.width: int = codes.shape[0]
        self.length: int = codes.shape[1]
        self.sizes: list[int] = (codes.max(axis=1, initial=0) + 1).tolist()
        self._cache: OrderedDict[int, Partition] = OrderedDict()
        self._cached_rows = 0

    def partition(self, columns: int) -> Partition:
        if not columns:
            rows = np.arange(self.length if self.length > 1 else 0, dtype=np.int32)
            return Partition(rows, np.zeros_like(rows))
        if columns in self._cache:
            self._cache.move_to_end(columns)
            return self._cache[columns]
        # The most varied columns split first, which leaves the fewest rows for the others.
        last = min(members(columns), key=self.sizes.__getitem__)
        found = self._cache[columns] = self._split(self.partition(columns ^ 1 << last), last)
        self._cached_rows += len(found.rows) + 100
        while self._cached_rows > CACHED_ROWS:
            self._cached_rows -= len(self._cache.popitem(last=False)[1].rows) + 100
        return found

    def violations(self, partition: Partition, column: int) -> int:
        """How many rows must go for each group to have one value of `column`."""
        if not len(partition.rows):
            return 0
        labels, counts = np.unique(self._labels(partition, column), return_counts=True)
        starts = np.flatnonzero(np.diff(labels // self.sizes[column], prepend=-1))
        return len(partition.rows) - int(np.maximum.reduceat(counts, starts).sum())

    def agreements(self, left: Rows, right: Rows) -> set[int]:
        """The sets of columns on which these pairs of rows agree."""
        bits = np.packbits(self.codes[:, left] == self.codes[:, right], axis=0, bitorder="little")
        packed = np.ascontiguousarray(bits.T).view(f"V{len(bits)}").ravel()
        return {int.from_bytes(agreed, "little") for agreed in set(packed.tolist())}

    def _labels(self, partition: Partition, column: int) -> NDArray[np.int64]:
        labels = partition.groups.astype(np.int64) * self.sizes[column]
        labels += self.codes[column][partition.rows]
        return labels

    def _split(self, partition: Partition, column: int) -> Partition:
        labels = self._labels(partition, column)
        order = np.argsort(labels)
        labels = labels[order]
        first = np.ones(len(labels) + 1, dtype=bool)
        first[1:-1] = labels[1:] != labels[:-1]
        shared = ~(first[:-1] & first[1:])
        return Partition(partition.rows[order[shared]], np.cumsum(first[:-1][shared], dtype=np.int32) - 1)

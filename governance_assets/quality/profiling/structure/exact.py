"""Minimal exact keys and dependencies, from pairs of rows that refute candidates.

Two rows that agree on a set of columns, and differ in another, show that nothing within the set determines
that other. A refuted candidate therefore grows only by columns outside the set. One that no known pair
refutes is checked against the table, which either proves it or yields new pairs. Candidates are taken in
order of size, so whatever has been found when time runs out is minimal.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from time import monotonic

import numpy as np

from governance_assets.quality.profiling.structure.partitions import Encoded, members

SAMPLED_PAIRS = 200


class OutOfTime(Exception):
    pass


def check_time(deadline: float) -> None:
    if monotonic() > deadline:
        raise OutOfTime


class SetIndex:
    """Sets of columns. Bit `n` of `having[column]`, and of each answer, stands for the `n`th set."""

    def __init__(self, width: int, sets: Iterable[int] = ()) -> None:
        self.sets: list[int] = []
        self.having = [0] * width
        for columns in sets:
            self.add(columns)

    def add(self, columns: int) -> int:
        bit = 1 << len(self.sets)
        self.sets.append(columns)
        for column in members(columns):
            self.having[column] |= bit
        return bit

    def around(self, columns: int) -> int:
        found = (1 << len(self.sets)) - 1
        for column in members(columns):
            found &= self.having[column]
        return found

    def within(self, columns: int) -> int:
        outside = 0
        for column, sets in enumerate(self.having):
            if not columns >> column & 1:
                outside |= sets
        return (1 << len(self.sets)) - 1 & ~outside


class ExactSearch:
    """A key determines the row itself, which is treated as one more column, numbered `table.width`."""

    def __init__(self, table: Encoded) -> None:
        self.table = table
        self._agreed: set[int] = set()
        self._index = SetIndex(table.width + 1)

    def minimal(self, targets: int, most: int, deadline: float) -> Iterator[tuple[int, int]]:
        """Each minimal set of at most `most` columns that determines one of `targets`, with that target."""
        width = self.table.width
        found, found_for = SetIndex(width), [0] * (width + 1)
        level = {0: targets}
        for size in range(most + 1):
            # The largest agreement comes first, since it leaves the fewest ways to grow.
            self._index = SetIndex(width + 1)
            for agreed in sorted(self._agreed, key=int.bit_count, reverse=True):
                check_time(deadline)
                self._index.add(agreed)
            following: defaultdict[int, int] = defaultdict(int)
            for lhs, wanted in level.items():
                check_time(deadline)
                smaller = found.within(lhs)
                undecided = [target for target in members(wanted) if not smaller & found_for[target]]
                self._check(lhs, undecided)
                around = self._index.around(lhs)
                growth: defaultdict[int, int] = defaultdict(int)
                for target in undecided:
                    if against := around & ~self._index.having[target]:
                        growth[self._index.sets[next(members(against))]] |= 1 << target
                    else:
                        found_for[target] |= found.add(lhs)
                        yield lhs, target
                for agreed, refuted in growth.items() if size < most else ():
                    for column in members((1 << width) - 1 & ~agreed):
                        if rest := refuted & ~(1 << column):
                            following[lhs | 1 << column] |= rest
            if not (level := following):
                return

    def _unrefuted(self, lhs: int, targets: list[int]) -> list[int]:
        around = self._index.around(lhs)
        return [target for target in targets if not around & ~self._index.having[target]]

    def _check(self, lhs: int, targets: list[int]) -> None:
        """Learn a refuting pair for each of the targets that `lhs` does not determine."""
        if not (targets := self._unrefuted(lhs, targets)):
            return
        left, right = self.table.partition(lhs).neighbours()
        if not len(left):
            return
        step = len(left) // SAMPLED_PAIRS + 1
        self._learn(self.table.agreements(left[::step], right[::step]))
        for target in self._unrefuted(lhs, targets) if step > 1 else ():
            codes = self.table.codes[target]
            differing = np.flatnonzero(codes[left] != codes[right])[:SAMPLED_PAIRS]
            if len(differing):
                self._learn(self.table.agreements(left[differing], right[differing]))

    def _learn(self, agreements: set[int]) -> None:
        for agreed in sorted(agreements - self._agreed, key=int.bit_count, reverse=True):
            self._agreed.add(agreed)
            self._index.add(agreed)

"""Minimal keys and dependencies that hold once a few rows are removed. Exact ones are not repeated."""

from collections.abc import Iterator
from itertools import combinations
from math import prod

import numpy as np

from governance_assets.quality.profiling.structure.exact import SetIndex, check_time
from governance_assets.quality.profiling.structure.partitions import Encoded


def approximate_keys(table: Encoded, allowed: int, most: int, deadline: float) -> Iterator[tuple[int, int]]:
    """Sets of columns that are unique but for 1 to `allowed` rows, each with that number."""
    found = SetIndex(table.width)
    varied = [column for column, size in enumerate(table.sizes) if size > 1]
    for size in range(1, most + 1 if allowed else 0):
        for chosen in combinations(varied, size):
            check_time(deadline)
            columns = sum(1 << column for column in chosen)
            if prod(table.sizes[c] for c in chosen) < table.length - allowed or found.within(columns):
                continue
            if (surplus := table.partition(columns).surplus) <= allowed:
                found.add(columns)
                if surplus:
                    yield columns, surplus


def approximate_dependencies(
    table: Encoded, allowed: int, most: int, deadline: float
) -> Iterator[tuple[int, int, int]]:
    """Left side, right side and the 1 to `allowed` rows against it.

    A left side that is itself unique but for `allowed` rows would determine anything, and is left out.
    """
    found, found_for = SetIndex(table.width), [0] * table.width
    varied = [column for column, size in enumerate(table.sizes) if 1 < size < table.length - allowed]
    for size in range(most + 1 if allowed else 0):
        for chosen in combinations(varied, size):
            check_time(deadline)
            lhs = sum(1 << column for column in chosen)
            partition = table.partition(lhs)
            if partition.surplus <= allowed:
                continue
            # Removing a row fixes at most two pairs of neighbours, so a few pairs rule out most columns.
            left, right = (rows[: 8 * allowed] for rows in partition.neighbours())
            differing = np.count_nonzero(table.codes[:, left] != table.codes[:, right], axis=1)
            smaller = found.within(lhs)
            for rhs in np.flatnonzero(differing <= 2 * allowed).tolist():
                if rhs in chosen or smaller & found_for[rhs]:
                    continue
                check_time(deadline)
                if (against := table.violations(partition, rhs)) <= allowed:
                    found_for[rhs] |= found.add(lhs)
                    if against:
                        yield lhs, rhs, against

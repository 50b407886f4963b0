"""Finds the largest sample that meets several coverage requirements at once, by integer programming.

Sampling for one and then the next would break the first again, and lose rows in every round.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from governance_assets.quality.requirements.coverage import (
    Balance,
    Coverage,
    Group,
    MinCount,
    Proportions,
    sampled,
)
from governance_assets.quality.rows import Rows

Cell = tuple[Group, ...]
"""A group of each requirement."""
Limit = tuple[dict[int, float], float, float]
"""Some variables' factors, and the least and the most that their sum may be."""

_MOST_CELLS, _MOST_NODES = 5000, 2000


def joint_sample(rows: Rows, requirements: Sequence[Coverage]) -> str | None:
    """A query for the rows that stay. None if no way to keep any was found."""
    groups = [one.group(rows) for one in requirements]
    counted = rows.fetch(
        f"SELECT {', '.join(groups)}, count(*) FROM {rows.relation} GROUP BY ALL ORDER BY ALL"
    )
    cells = {row[:-1]: row[-1] for row in counted if None not in row}
    if not 0 < len(cells) <= _MOST_CELLS:
        return None
    quotas = _solved(cells, requirements)
    return sampled(rows, groups, quotas) if any(quotas.values()) else None


def _solved(cells: Mapping[Cell, int], requirements: Sequence[Coverage]) -> dict[Cell, int]:
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import dok_array

    # The variables: the rows kept of each cell, one for each requirement's scale, then those that it adds.
    most: list[float] = [*cells.values(), *[np.inf] * len(requirements)]
    limits: list[Limit] = []
    ceiling = sum(cells.values())
    for place, requirement in enumerate(requirements):
        members: dict[Group, dict[int, float]] = defaultdict(dict)
        sizes = Counter[Group]()
        for number, (cell, size) in enumerate(cells.items()):
            members[cell[place]][number] = 1
            sizes[cell[place]] += size
        ceiling = min(ceiling, sum(requirement.quotas(sizes).values()))
        if isinstance(requirement, Proportions):
            limits += _in_proportion(requirement, members, sizes, len(cells) + place)
        elif isinstance(requirement, MinCount):
            limits += [(members[group], requirement.count, np.inf) for group in requirement.expected]
            for group in () if requirement.groups else sizes:
                # A group stays with enough rows, or goes.
                limits.append((members[group] | {len(most): -requirement.count}, 0, np.inf))
                limits.append((members[group] | {len(most): -sizes[group]}, -np.inf, 0))
                most.append(1)
    # Among the largest draws, one that spreads over the cells is worth up to half a row more. Without it,
    # sex and country could each be balanced by keeping one country's men and another's women.
    spread = len(most)
    for number, size in enumerate(cells.values()):
        limits.append(({number: 1, spread: -min(size, ceiling / len(cells))}, 0, np.inf))
    worth, whole = np.zeros(spread + 1), np.ones(spread + 1)
    worth[: len(cells)], worth[spread] = 1, 0.5
    whole[
        [spread, *(len(cells) + n for n, one in enumerate(requirements) if not isinstance(one, Balance))]
    ] = 0
    matrix = dok_array((len(limits), spread + 1))
    for line, (factors, _, _) in enumerate(limits):
        for variable, factor in factors.items():
            matrix[line, variable] = factor
    found = milp(
        -worth,
        integrality=whole,
        bounds=Bounds(0, [*most, 1]),
        constraints=LinearConstraint(matrix.tocsr(), [one[1] for one in limits], [one[2] for one in limits]),
        options={"mip_rel_gap": 0, "node_limit": _MOST_NODES},
    )
    return {} if found.x is None else {cell: round(kept) for cell, kept in zip(cells, found.x, strict=False)}


def _in_proportion(
    requirement: Proportions, members: dict[Group, dict[int, float]], sizes: Mapping[Group, int], scale: int
) -> list[Limit]:
    weights = requirement.weights(sizes)
    largest = max(weights.values(), default=1)
    rounding = 0 if requirement.tolerance or isinstance(requirement, Balance) else 0.999
    limits: list[Limit] = [(members[group], 0, 0) for group in sizes if group not in weights]
    for group, weight in weights.items():
        least = float(weight / largest)
        limits.append((members[group] | {scale: -least}, 0, np.inf))
        limits.append(
            (members[group] | {scale: -least * (1 + requirement.tolerance / 100)}, -np.inf, rounding)
        )
    return limits

"""The mean silhouette of several labellings of the same points, from one pass over their distances."""

from collections.abc import Sequence

import numpy as np

from governance_assets.pipeline.models.vectors import Floats, Integers, Sparse, compact, squared_lengths

_DISTANCES_AT_ONCE = 2_000_000


def silhouettes(matrix: Sparse, labellings: Sequence[Integers]) -> list[float | None]:
    """None for a labelling that has one cluster, or a cluster for every row."""
    codes = [np.unique(labels, return_inverse=True)[1] for labels in labellings]
    members = [np.eye(code.max() + 1)[code] for code in codes]
    totals = _distance_totals(matrix, np.hstack(members))
    ends = np.cumsum([each.shape[1] for each in members])[:-1]
    return [_mean(part, code) for part, code in zip(np.hsplit(totals, ends), codes, strict=True)]


def _distance_totals(matrix: Sparse, members: Floats) -> Floats:
    """For each row and cluster, the sum of the distances from the row to the cluster's members."""
    height = matrix.shape[0]
    lengths, values = squared_lengths(matrix), compact(matrix)
    dense = isinstance(values, np.ndarray)
    across = values.T if dense else values.T.tocsr()
    totals = np.empty_like(members)
    step = max(1, _DISTANCES_AT_ONCE // height)
    for start in range(0, height, step):
        rows = slice(start, start + step)
        products = (values[rows] * -2) @ across
        block = products if dense else products.toarray()
        block += lengths
        block += lengths[rows, None]
        # Cancellation leaves equal rows a hair apart, or a hair below zero.
        block[block < 1e-14 * lengths[rows, None]] = 0
        totals[rows] = np.sqrt(block, out=block) @ members
    return totals


def _mean(totals: Floats, code: Integers) -> float | None:
    sizes, rows = np.bincount(code), np.arange(len(code))
    if not 1 < len(sizes) < len(code):
        return None
    within = totals[rows, code] / np.maximum(sizes[code] - 1, 1)
    means = totals / sizes
    means[rows, code] = np.inf
    nearest = means.min(axis=1)
    scale = np.maximum(within, nearest)
    each = np.divide(nearest - within, scale, out=np.zeros(len(code)), where=(sizes[code] > 1) & (scale > 0))
    return round(float(each.mean()), 6) + 0.0

"""Truncated SVD, to reduce the dimensions of a wide matrix."""

import numpy as np

from governance_assets.pipeline.models.vectors import Floats, Sparse


def main_directions(matrix: Sparse, most: int, seed: int) -> Floats:
    """Right singular vectors as rows, strongest first. Fewer than `most` if the matrix has no more."""
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    if not matrix.nnz:
        return np.zeros((0, matrix.shape[1]))
    with threadpool_limits(1):
        _, weights, directions = randomized_svd(matrix, min(most, *matrix.shape), random_state=seed)
    return np.asarray(directions[weights > weights[0] * 1e-7])

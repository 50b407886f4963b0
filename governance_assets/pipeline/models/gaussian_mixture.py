"""Gaussian Mixture, on a projection where the features are many."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from governance_assets.pipeline.models.clustering import CannotFit, Clustering, State, pack, unpack
from governance_assets.pipeline.models.vectors import Floats, Sparse, main_directions, rounded

# The projection is dense and is saved with the model, so it covers only the features that vary most.
_MOST_FEATURES = 5_000


class GaussianMixture(Clustering):
    """Fits `k` overlapping Gaussians, so clusters may differ in spread. `membership` is a probability.

    ```hocon
    { type = gaussian_mixture, features = features, grid { k = [2, 3, 4], covariance = [diag, full] } }
    ```
    """

    searchable: ClassVar[tuple[str, ...]] = ("k", "covariance", "dimensions", "restarts", "max_iterations")

    type: str = "gaussian_mixture"
    covariance: Literal["diag", "full", "tied", "spherical"] = "diag"
    """The shape of a cluster: along the axes, at any angle, one shape for all, or a ball."""
    dimensions: int = Field(default=16, ge=1, le=200)
    """Input with more features than this is first reduced to this many by SVD."""
    restarts: int = Field(default=3, ge=1)
    """Fits from different starts, of which the likeliest is kept."""
    max_iterations: int = Field(default=100, ge=1)
    """The most rounds of one fit."""

    def fit(self, matrix: Sparse, seed: int) -> State:
        from sklearn import mixture

        state: State = {"projection": self.projection(matrix, seed)}
        values = projected(state, matrix)
        estimator = mixture.GaussianMixture(
            self.k,
            covariance_type=self.covariance,
            reg_covar=variance_floor(values),
            n_init=self.restarts,
            max_iter=self.max_iterations,
            random_state=seed,
        )
        try:
            estimator.fit(values)
        except ValueError as error:
            raise CannotFit("the rows vary too little for so many Gaussians") from error
        factors, width = estimator.precisions_cholesky_, values.shape[1]
        if self.covariance in ("diag", "spherical"):
            factors = factors.reshape(self.k, -1, 1) * np.eye(width)
        factors = np.broadcast_to(factors, (self.k or 0, width, width))
        return state | mixture_state(estimator.weights_, estimator.means_, factors)

    def projection(self, matrix: Sparse, seed: int) -> list[State] | None:
        if matrix.shape[1] <= self.dimensions:
            return None
        variance = matrix.multiply(matrix).mean(axis=0) - matrix.mean(axis=0) ** 2
        kept = np.sort(np.argsort(-variance, kind="stable")[:_MOST_FEATURES])
        directions = main_directions(matrix[:, kept], self.dimensions, seed)
        projection = np.zeros((len(directions), matrix.shape[1]))
        projection[:, kept] = directions
        return pack(projection)

    @classmethod
    def strengths(cls, state: State, matrix: Sparse) -> Floats:
        from scipy.special import softmax

        values = projected(state, matrix)
        parts = zip(state["weights"], state["means"], np.array(state["precision_factors"]), strict=True)
        densities = [
            np.log(weight) + np.log(np.diag(factor)).sum() - (((values - mean) @ factor) ** 2).sum(axis=1) / 2
            for weight, mean, factor in parts
        ]
        return np.asarray(softmax(np.column_stack(densities), axis=1))


def variance_floor(values: Floats) -> float:
    """A floor in proportion to the data stops a cluster from collapsing onto repeated rows, in any unit."""
    return max(1e-4 * float(values.var(axis=0).mean()), 1e-12)


def mixture_state(weights: Any, means: Any, precision_factors: Floats) -> State:
    parts = {"weights": weights, "means": means, "precision_factors": precision_factors}
    return {name: rounded(values).tolist() for name, values in parts.items()}


def projected(state: State, matrix: Sparse) -> Floats:
    if state["projection"] is None:
        return np.asarray(matrix.toarray())
    return np.asarray(matrix @ unpack(state["projection"], matrix.shape[1]).T)

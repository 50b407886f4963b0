"""K-Means and its bisecting form. Both assign a row to the nearest centre."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from governance_assets.pipeline.models.clustering import Clustering, State, pack, unpack
from governance_assets.pipeline.models.vectors import Floats, Sparse, compact, squared_lengths


class KMeans(Clustering):
    """Groups rows around `k` centres. The first choice for vectors from `tfidf` or `assemble`.

    ```hocon
    { type = kmeans, features = features, grid { k = [2, 4, 8, 16] } }
    ```
    """

    searchable: ClassVar[tuple[str, ...]] = ("k", "restarts", "max_iterations")

    type: str = "kmeans"
    restarts: int | None = Field(default=None, ge=1)
    """Fits from different starts, of which the tightest is kept: 10 up to 5,000 rows, and 3 above."""
    max_iterations: int = Field(default=300, ge=1)
    """The most rounds of one fit."""

    def fit(self, matrix: Sparse, seed: int) -> State:
        restarts = self.restarts or (10 if matrix.shape[0] <= 5_000 else 3)
        settings = {"n_init": restarts, "max_iter": self.max_iterations, "random_state": seed}
        return {"centres": pack(self._estimator(settings).fit(compact(matrix)).cluster_centers_)}

    def _estimator(self, settings: dict[str, int]) -> Any:
        from sklearn import cluster

        return cluster.KMeans(self.k, **settings)

    @classmethod
    def strengths(cls, state: State, matrix: Sparse) -> Floats:
        """1 on the centre, falling to 0 where the next centre is as near."""
        centres = unpack(state["centres"], matrix.shape[1])
        squared = squared_lengths(matrix)[:, None] - 2 * (matrix @ centres.T) + (centres**2).sum(axis=1)
        distances = np.sqrt(np.maximum(squared, 0))
        second = np.partition(distances, 1, axis=1)[:, 1:2]
        return np.asarray(1 - distances / np.maximum(second, 1e-150))


class BisectingKMeans(KMeans):
    """Splits one cluster in two until there are `k`, which tends to give clusters of more even size.

    ```hocon
    { type = bisecting_kmeans, features = features, grid { k = [2, 4, 8] } }
    ```
    """

    searchable: ClassVar[tuple[str, ...]] = (*KMeans.searchable, "strategy")

    type: str = "bisecting_kmeans"
    strategy: Literal["biggest_inertia", "largest_cluster"] = "biggest_inertia"
    """Which cluster is split next: the most spread out, or the one with the most rows."""

    def _estimator(self, settings: dict[str, int]) -> Any:
        from sklearn import cluster

        return cluster.BisectingKMeans(self.k, init="k-means++", bisecting_strategy=self.strategy, **settings)

"""Where one fit is computed. The search, the selection and the output tables are the same on every engine."""

from typing import Any

import polars as pl

from governance_assets.pipeline.models.clustering import Clustering, State
from governance_assets.pipeline.models.itemsets import Itemsets, Limits, mine
from governance_assets.pipeline.models.vectors import Integers, Sparse


class Engine:
    """Computes in this process. `spark.engine.SparkEngine` overrides every method."""

    def fit(self, model: Clustering, matrix: Sparse, seed: int) -> State:
        return model.fit(matrix, seed)

    def mine(self, baskets: Sparse, weights: Integers | None, floor: int, limits: Limits) -> Itemsets:
        return mine(baskets, weights, floor, limits)

    def saved_clusters(self, state: State) -> dict[str, Any]:
        """What the engine adds to the saved model, given the very object that `fit` returned."""
        return {}

    def saved_patterns(
        self, found: Itemsets, names: pl.Series, min_count: int, min_confidence: float
    ) -> dict[str, Any]:
        """What the engine adds to the saved model, given the very object that `mine` returned."""
        return {}


LOCAL = Engine()

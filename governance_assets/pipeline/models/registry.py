"""The models that a spec can name, and the search over them."""

from collections.abc import Sequence

import polars as pl

from governance_assets.config import Registry
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.classifier_search import search_classifiers
from governance_assets.pipeline.models.cluster_search import search_clusters
from governance_assets.pipeline.models.clustering import Clustering
from governance_assets.pipeline.models.engine import LOCAL, Engine
from governance_assets.pipeline.models.fp_growth import FpGrowth
from governance_assets.pipeline.models.gaussian_mixture import GaussianMixture
from governance_assets.pipeline.models.kmeans import BisectingKMeans, KMeans
from governance_assets.pipeline.models.lda import Lda
from governance_assets.pipeline.models.logistic_regression import LogisticRegression
from governance_assets.pipeline.models.model import Model, Search
from governance_assets.pipeline.models.pattern_search import search_patterns

MODELS: Registry[Model] = Registry(
    "model",
    KMeans,
    BisectingKMeans,
    GaussianMixture,
    Lda,
    FpGrowth,
    LogisticRegression,
)


def search(
    models: Sequence[Model],
    table: pl.DataFrame,
    split: float | None = None,
    seed: int = 0,
    engine: Engine = LOCAL,
) -> Search:
    """Try every candidate of every model, and keep the best."""
    if len(clusterings := [model for model in models if isinstance(model, Clustering)]) == len(models):
        return search_clusters(clusterings, table, split, seed, engine)
    if len(miners := [model for model in models if isinstance(model, FpGrowth)]) == len(models):
        return search_patterns(miners, table, engine)
    if len(classifiers := [model for model in models if isinstance(model, LogisticRegression)]) == len(
        models
    ):
        return search_classifiers(classifiers, table, seed)
    raise GovernanceError("the models of one search must all be clusterings, classifiers or `fp_growth`.")

"""Each clustering as an MLlib estimator, and its fit as the state that the local algorithm would give."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from governance_assets.pipeline.models.clustering import CannotFit, Clustering, State, pack
from governance_assets.pipeline.models.gaussian_mixture import (
    GaussianMixture,
    mixture_state,
    projected,
    variance_floor,
)
from governance_assets.pipeline.models.kmeans import BisectingKMeans, KMeans
from governance_assets.pipeline.models.lda import Lda, require_counts
from governance_assets.pipeline.models.vectors import Sparse

_RESTARTS = 3
# MLlib cannot start these two from K-Means, as the local engine does. A random start needs more effort.
_MIXTURE_RESTARTS, _LDA_PASSES = 10, 30
# A full covariance that rests on fewer rows fits their noise.
_ROWS_FOR_A_DIMENSION = 10


class Mllib(Protocol):
    def __call__(self, estimator: str, matrix: Sparse, restarts: int, **params: Any) -> dict[str, Any]:
        """The numbers of the best of so many fits."""


def unsupported(model: Clustering) -> str | None:
    """Why MLlib cannot fit this candidate. A default that it lacks gives way to its own."""
    given = model.params()
    if type(model) not in FITS:
        return f"Spark MLlib has no `{model.type}`"
    if given.get("covariance", "full") != "full":
        return "Spark MLlib fits only `covariance = full`"
    if given.get("strategy", "largest_cluster") != "largest_cluster":
        return "Spark MLlib splits only by `strategy = largest_cluster`"
    return None


def _kmeans(model: KMeans, matrix: Sparse, seed: int, mllib: Mllib) -> State:
    estimator = "BisectingKMeans" if isinstance(model, BisectingKMeans) else "KMeans"
    # MLlib's bisecting form runs every round that it is allowed, settled or not.
    own = isinstance(model, BisectingKMeans) and "max_iterations" not in model.params()
    rounds = {} if own else {"maxIter": model.max_iterations}
    centres = mllib(estimator, matrix, model.restarts or _RESTARTS, k=model.k, **rounds)["centres"]
    if len(centres) < 2:
        raise CannotFit("the rows vary too little for two centres")
    return {"centres": pack(np.array(centres))}


def _gaussian_mixture(model: GaussianMixture, matrix: Sparse, seed: int, mllib: Mllib) -> State:
    from scipy.sparse import csr_array

    k = model.k or 1
    few = min(model.dimensions, max(k, matrix.shape[0] // (k * _ROWS_FOR_A_DIMENSION)))
    model = model.model_copy(update={"dimensions": few, "restarts": _MIXTURE_RESTARTS} | model.params())
    state: State = {"projection": model.projection(matrix, seed)}
    values = projected(state, matrix)
    # MLlib has no floor for the variance. Noise of that variance has the same effect.
    floor = variance_floor(values)
    blurred = csr_array(values + np.random.default_rng(seed).normal(0, floor**0.5, values.shape))
    fit = mllib("GaussianMixture", blurred, model.restarts, k=model.k, maxIter=model.max_iterations)
    try:
        lower = np.linalg.cholesky(np.array(fit["covariances"]) + floor * np.eye(values.shape[1]))
    except np.linalg.LinAlgError as error:
        raise CannotFit("the rows vary too little for so many Gaussians") from error
    return state | mixture_state(np.maximum(fit["weights"], 1e-300), fit["means"], np.linalg.inv(lower).mT)


def _lda(model: Lda, matrix: Sparse, seed: int, mllib: Mllib) -> State:
    require_counts(matrix)
    topic_prior, word_prior = (prior or 1 / (model.k or 1) for prior in (model.topic_prior, model.word_prior))
    fit = mllib(
        "LDA",
        matrix,
        _RESTARTS,
        k=model.k,
        maxIter=model.params().get("max_iterations", _LDA_PASSES),
        docConcentration=[topic_prior],
        topicConcentration=word_prior,
        optimizeDocConcentration=False,
        # Each round is then a full pass that counts for much, as in the local engine.
        subsamplingRate=1.0,
        learningOffset=1e-9,
        learningDecay=1e-9,
    )
    counts = np.maximum(np.round(np.array(fit["topics"]) - word_prior, 4), 0)
    return {"topic_prior": topic_prior, "word_prior": word_prior, "counts": pack(counts)}


FITS: dict[type[Clustering], Callable[[Any, Sparse, int, Mllib], State]] = {
    KMeans: _kmeans,
    BisectingKMeans: _kmeans,
    GaussianMixture: _gaussian_mixture,
    Lda: _lda,
}

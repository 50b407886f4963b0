"""Latent Dirichlet Allocation. A row's cluster is its dominant topic."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from governance_assets.pipeline.models.clustering import CannotFit, Clustering, State, pack, unpack
from governance_assets.pipeline.models.vectors import Floats, Sparse, rounded, unit_rows

_ROUNDS = 100


class Lda(Clustering):
    """Finds `k` topics in vectors from `count`. `membership` is the dominant topic's share of the row.

    ```hocon
    { type = lda, features = features, grid { k = [2, 4, 8] } }
    ```
    """

    searchable: ClassVar[tuple[str, ...]] = ("k", "topic_prior", "word_prior", "max_iterations")

    type: str = "lda"
    sample: int = Field(default=3_000, ge=10)
    """The most rows to fit on. Larger input is sampled with the seed, and then all of it is assigned."""
    topic_prior: float | None = Field(default=None, gt=0, le=1)
    """Lower values give each row fewer topics. The default is 1/k."""
    word_prior: float | None = Field(default=None, gt=0, le=1)
    """Lower values give each topic fewer features. The default is 1/k."""
    max_iterations: int = Field(default=10, ge=1)
    """Passes over the rows."""

    def fit(self, matrix: Sparse, seed: int) -> State:
        from scipy.special import digamma
        from sklearn.decomposition import LatentDirichletAllocation

        require_counts(matrix)
        # With these settings each partial fit is one full pass, which unlike `fit` can be given a start.
        whole = {"batch_size": matrix.shape[0], "total_samples": matrix.shape[0], "learning_decay": 0.0}
        estimator = LatentDirichletAllocation(
            self.k,
            doc_topic_prior=self.topic_prior,
            topic_word_prior=self.word_prior,
            random_state=seed,
            **whole,
        ).partial_fit(matrix[:1])
        estimator.components_ = topics = self._start(matrix, seed) + estimator.topic_word_prior_
        estimator.exp_dirichlet_component_ = np.exp(
            digamma(topics) - digamma(topics.sum(axis=1, keepdims=True))
        )
        for _ in range(self.max_iterations):
            estimator.partial_fit(matrix)
        return {
            "topic_prior": estimator.doc_topic_prior_,
            "word_prior": estimator.topic_word_prior_,
            "counts": pack(np.round(estimator.components_ - estimator.topic_word_prior_, 4)),
        }

    def _start(self, matrix: Sparse, seed: int) -> Floats:
        """Topics from K-Means, blurred. From a random start, LDA often merges distinct topics."""
        from sklearn.cluster import KMeans

        groups = KMeans(self.k, n_init=5, random_state=seed).fit_predict(unit_rows(matrix))
        counts = (matrix.T @ np.eye(self.k or 0)[groups]).T
        return np.ascontiguousarray(0.9 * counts + 0.1 * counts.mean(axis=0))

    @classmethod
    def strengths(cls, state: State, matrix: Sparse) -> Floats:
        """Variational inference of each row's topic shares, for all rows at once."""
        from scipy.special import digamma

        topics = _topics(state, matrix)
        words = np.exp(digamma(topics) - digamma(topics.sum(axis=1, keepdims=True))).T.copy()
        shares = np.ones((matrix.shape[0], len(topics)))
        moving = np.arange(matrix.shape[0])
        for _ in range(_ROUNDS):
            counts, before = abs(matrix[moving]), shares[moving]
            weights = np.exp(digamma(before) - digamma(before.sum(axis=1, keepdims=True)))
            counts.data = counts.data / (_at_entries(counts, weights, words) + 1e-100)
            shares[moving] = state["topic_prior"] + weights * (counts @ words)
            moving = moving[np.abs(shares[moving] - before).mean(axis=1) >= 1e-3]
            if not len(moving):
                break
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def scored(self, matrix: Sparse) -> Sparse:
        # Topics are about proportions: a long and a short text on one topic should count as near.
        return unit_rows(matrix)

    def held_out_share(self, rows: int) -> float:
        return 0.1 if rows >= 50 else 0.0

    def perplexity(self, state: State, matrix: Sparse) -> float | None:
        if not matrix.nnz:
            return None
        topics = _topics(state, matrix)
        words = (topics / topics.sum(axis=1, keepdims=True)).T
        chances = _at_entries(matrix, self.strengths(state, matrix), words)
        return float(rounded([np.exp(-np.average(np.log(chances), weights=abs(matrix.data)))], 6)[0])


def require_counts(matrix: Sparse) -> None:
    if matrix.data.min() < 0:
        raise CannotFit("LDA needs counts, and some features are negative")


def _topics(state: State, matrix: Sparse) -> Floats:
    return unpack(state["counts"], matrix.shape[1]) + float(state["word_prior"])


def _at_entries(matrix: Sparse, left: Floats, right: Floats) -> Floats:
    """`left @ right.T`, only where the matrix has entries."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return np.asarray(np.einsum("ij,ij->i", left[rows], right[matrix.indices]))

import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.metrics import silhouette_score

from governance_assets.pipeline.models.silhouette import silhouettes


@pytest.mark.parametrize("density", [0.02, 0.9])
def test_each_labelling_scores_as_in_scikit_learn(density):
    chance = np.random.default_rng(0)
    matrix = random_array((1500, 60), density=density, format="csr", rng=chance)
    labellings = [matrix.toarray()[:, :k].argmax(axis=1) for k in (2, 7)] + [np.minimum(np.arange(1500), 2)]
    expected = [silhouette_score(matrix.toarray(), labels) for labels in labellings]
    assert silhouettes(matrix, labellings) == pytest.approx(expected, abs=1e-6)


def test_one_cluster_or_one_for_each_row_has_no_score():
    matrix = random_array((4, 3), density=1, format="csr", rng=0)
    assert silhouettes(matrix, [np.zeros(4, int), np.arange(4)]) == [None, None]

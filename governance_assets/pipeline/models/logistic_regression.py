"""Logistic regression: its settings, and one fit by scikit-learn."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from governance_assets.config import Names
from governance_assets.pipeline.models.model import Model
from governance_assets.pipeline.models.vectors import Floats, Integers, Sparse

_ANCHOR = 2.0


class LogisticRegression(Model):
    """Learns a label from the rows that have one, and [predicts](models.md#classification) it for all rows.

    ```hocon
    { type = logistic_regression, label = decision, features = [words], group = table_name }
    ```
    """

    searchable: ClassVar[tuple[str, ...]] = ("c", "balanced")
    default_grid: ClassVar[Mapping[str, Sequence[Any]]] = {"c": [0.1, 1.0, 10.0]}

    type: str = "logistic_regression"
    label: str
    """The column to learn: booleans, text or integers. Rows where it is null are only predicted."""
    features: Names = Field(default=["features"], min_length=1)
    """Columns of vectors, numbers or lists of text. Each text in a list is a feature of its own."""
    group: str | None = None
    """Rows with the same value here are held out together. By default, rows with the same features are."""
    prior: str | None = None
    """A column with the probability of `true` before any learning. The model learns how to correct it."""
    folds: int = Field(default=5, ge=2, le=20)
    """Into how many parts the labelled rows are split for cross-validation."""
    c: float | None = Field(default=None, gt=0, le=1e6)
    """The inverse of the L2 penalty: higher follows the examples more closely. By default 0.1, 1 and 10."""
    balanced: bool = False
    """Whether each class weighs the same in the fit, however rare it is."""
    reasons: int = Field(default=3, ge=0, le=100)
    """How many features explain each prediction."""

    def fit(
        self, matrix: Sparse, labels: Integers, classes: int, offsets: Floats | None
    ) -> tuple[Floats, Floats]:
        """The weights, as features by classes, and the intercepts. `offsets` are the logits of the prior."""
        from scipy.sparse import csr_array, hstack, vstack
        from scipy.special import expit
        from sklearn import linear_model

        counts = np.bincount(labels, minlength=classes)
        weights = (len(labels) / np.count_nonzero(counts) / counts[labels]) ** float(self.balanced)
        width = matrix.shape[1]
        # One made-up row for each class lets a fold lack a class.
        if offsets is None:
            last, made_up, made_up_weights = np.zeros(len(labels)), np.zeros(classes), np.full(classes, 0.01)
        else:
            # scikit-learn has no offsets. Heavy rows that agree with the prior hold its weight at one.
            last, made_up = offsets, np.full(2, _ANCHOR)
            made_up_weights = (200 * len(labels) + 1000 / (self.c or 1)) * expit([-_ANCHOR, _ANCHOR])
        rows = hstack(
            [vstack([matrix, csr_array((classes, width))]), csr_array(np.append(last, made_up)[:, None])]
        ).tocsr()
        fitted = linear_model.LogisticRegression(
            C=self.c or 1, fit_intercept=offsets is None, solver="newton-cg", tol=1e-9, max_iter=200
        ).fit(rows, np.append(labels, range(classes)), np.append(weights, made_up_weights))
        found, intercepts = fitted.coef_[:, :width].T, np.asarray(fitted.intercept_)
        if classes == 2:
            return np.hstack([np.zeros_like(found), found]), np.append(0.0, intercepts)
        return found, intercepts

"""Cross-validate every candidate classifier by groups, then fit and calibrate the best."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.classifier import (
    REASONS,
    Class,
    Classifier,
    features_of,
    matrix_of,
    offsets_of,
    probabilities,
)
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.models.logistic_regression import LogisticRegression
from governance_assets.pipeline.models.model import Fit, Search, candidate_table
from governance_assets.pipeline.models.vectors import Floats, Integers, Sparse

_MEASURE = "D² of the log loss"
_MOST_CLASSES, _ENOUGH_TO_CALIBRATE = 200, 20


@dataclass(frozen=True)
class _Examples:
    """The labelled rows, in an order that depends on their content alone."""

    matrix: Sparse
    names: list[str]
    labels: Integers
    groups: Integers
    offsets: Floats | None

    def offsets_at(self, rows: Integers) -> Floats | None:
        return None if self.offsets is None else self.offsets[rows]


@dataclass(frozen=True)
class _Trial:
    model: LogisticRegression
    examples: _Examples
    held_out: Floats | None
    """Each example's logits, from a fit without its group. None if there are too few groups."""

    def loss(self, classes: int) -> float | None:
        if self.held_out is None:
            return None
        return _log_loss(
            probabilities(self.held_out, self.examples.offsets), np.eye(classes)[self.examples.labels]
        )

    def accuracy(self) -> float | None:
        if self.held_out is None:
            return None
        best = probabilities(self.held_out, self.examples.offsets).argmax(axis=1)
        return round(float(np.mean(best == self.examples.labels)), 4)


def search_classifiers(models: Sequence[LogisticRegression], table: pl.DataFrame, seed: int) -> Search:
    first, candidates = models[0], [one for model in models for one in model.candidates()]
    classes = _classes(table, first)
    labelled = table.filter(pl.col(first.label).is_not_null())
    read = [(model, _examples(model, labelled, classes)) for model in models]
    if not first.prior and (seen := labelled[first.label].n_unique()) < 2:
        outcome = f"`{first.label}` has {'one value' if seen else 'no values'}, and a classifier needs two."
        nulls = {"predicted": table[first.label].dtype, "probability": pl.Float64(), "reasons": REASONS}
        fitted = table.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in nulls.items())
        listed = candidate_table(candidates, [None] * len(candidates), [outcome] * len(candidates), None)
        return Search(Fit.nothing(_MEASURE, outcome), {"fitted": fitted, "candidates": listed})
    trials = [
        _tried(one, examples, len(classes), seed) for model, examples in read for one in model.candidates()
    ]
    losses = [trial.loss(len(classes)) for trial in trials]
    scores = [_score(loss, trial.examples, len(classes)) for loss, trial in zip(losses, trials, strict=True)]
    # Where the examples cannot tell the candidates apart, the middling penalty is the safest.
    chosen = min(
        range(len(trials)),
        key=lambda at: (scores[at] is None, -(scores[at] or 0), abs(math.log(trials[at].model.c or 1))),
    )
    best, classifier = trials[chosen], _fitted(trials[chosen], classes)
    note = "Too few labelled groups to cross-validate."
    if labelled.is_empty():
        outcome = f"No row has a `{first.label}` yet, so each keeps its `{first.prior}`."
    else:
        tried = 1 if best.held_out is None else len(trials)
        outcome = f"{best.model.describe_choice(tried)}, on {len(labelled):,} labelled rows."
        outcome += f" {note}" * (best.held_out is None)
    listed = candidate_table(
        candidates,
        scores,
        [note if score is None else None for score in scores],
        chosen,
        pl.Series("log_loss", [loss and round(loss, 4) for loss in losses], pl.Float64),
        pl.Series("accuracy", [trial.accuracy() for trial in trials], pl.Float64),
    )
    fit = Fit.of(best.model, _MEASURE, scores[chosen], outcome, {"classifier": classifier.to_json()})
    return Search(fit, {"fitted": classifier.predict(table), "candidates": listed})


def _classes(table: pl.DataFrame, model: LogisticRegression) -> list[Class]:
    values = column(table, model.label)
    if values.dtype == pl.Boolean or not values.count():
        return [False, True]
    if model.prior:
        raise GovernanceError(
            f"a `prior` needs a label of booleans, but `{model.label}` holds {values.dtype}."
        )
    if not (values.dtype == pl.String or values.dtype.is_integer()):
        raise GovernanceError(f"column `{model.label}` holds {values.dtype}, not booleans, text or integers.")
    if (count := values.drop_nulls().n_unique()) > _MOST_CLASSES:
        raise GovernanceError(
            f"column `{model.label}` has {count:,} values, and at most {_MOST_CLASSES} can be learned."
        )
    return values.drop_nulls().unique().sort().to_list()


def _examples(model: LogisticRegression, labelled: pl.DataFrame, classes: list[Class]) -> _Examples:
    features = features_of(labelled, model.features)
    names = features["name"].unique().sort().to_list()
    matrix, offsets = matrix_of(features, len(labelled), names), offsets_of(labelled, model.prior)
    numbers = {one: number for number, one in enumerate(classes)}
    labels = np.array([numbers[one] for one in labelled[model.label]], np.int64)
    content = np.unique(matrix @ np.sqrt(np.arange(2, len(names) + 2) + math.pi), return_inverse=True)[1]
    groups = content
    if model.group:
        if (values := column(labelled, model.group)).dtype.is_nested():
            raise GovernanceError(f"column `{model.group}` holds {values.dtype}, not plain values.")
        groups = values.cast(pl.String).fill_null("").rank("dense").cast(pl.Int64).to_numpy()
    order = np.lexsort([labels if offsets is None else offsets, labels, content, groups])
    found = _Examples(matrix[order], names, labels[order], groups[order], offsets)
    return replace(found, offsets=found.offsets_at(order))


def _fit(
    model: LogisticRegression, examples: _Examples, rows: Integers, classes: int
) -> tuple[Floats, Floats]:
    if not len(rows):
        return np.zeros((len(examples.names), classes)), np.zeros(classes)
    # The thread limit reaches only the libraries that are loaded when it is set.
    import sklearn.linear_model  # noqa: F401
    from threadpoolctl import threadpool_limits

    # The solver warns when rounding ends its line search, which is at the optimum.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return model.fit(examples.matrix[rows], examples.labels[rows], classes, examples.offsets_at(rows))


def _tried(model: LogisticRegression, examples: _Examples, classes: int, seed: int) -> _Trial:
    if (folds := min(model.folds, len(np.unique(examples.groups)))) < 2:
        return _Trial(model, examples, None)
    from sklearn.model_selection import GroupKFold

    held_out = np.zeros((len(examples.labels), classes))
    for kept, held in GroupKFold(folds, shuffle=True, random_state=seed).split(
        held_out, groups=examples.groups
    ):
        weights, intercepts = _fit(model, examples, kept, classes)
        held_out[held] = examples.matrix[held] @ weights + intercepts
    return _Trial(model, examples, held_out)


def _log_loss(found: Floats, targets: Floats) -> float:
    return float(-np.mean(np.sum(targets * np.log(np.maximum(found, 1e-15)), axis=1)))


def _score(loss: float | None, examples: _Examples, classes: int) -> float | None:
    """The share of the loss that is saved, against the prior or else the classes' frequencies."""
    if loss is None:
        return None
    targets = np.eye(classes)[examples.labels]
    plain = targets.mean(axis=0) if examples.offsets is None else probabilities(0 * targets, examples.offsets)
    return round(1 - loss / _log_loss(plain, targets), 4) + 0.0


def _calibration(trial: _Trial, classes: int) -> float:
    """Temperature scaling on the held-out logits, with Platt's targets, which keep it short of certainty."""
    held_out, examples = trial.held_out, trial.examples
    if held_out is None or len(examples.labels) < _ENOUGH_TO_CALIBRATE:
        return 1.0
    from scipy.optimize import minimize_scalar

    counts = np.bincount(examples.labels)[examples.labels][:, None]
    targets = (np.eye(classes)[examples.labels] * counts + 1) / (counts + classes)

    def loss(power: float) -> float:
        # The slight pull towards one decides where the held-out rows say nothing.
        return _log_loss(probabilities(held_out * 2**power, examples.offsets), targets) + 1e-4 * power**2

    # With a prior, the fit has been scaled against it, and few examples must not overturn that.
    reach = 6 if examples.offsets is None else 1
    return float(2 ** round(minimize_scalar(loss, bounds=(-reach, reach), method="bounded").x, 3))


def _fitted(trial: _Trial, classes: list[Class]) -> Classifier:
    model, examples, count = trial.model, trial.examples, len(classes)
    weights, intercepts = _fit(model, examples, np.arange(len(examples.labels)), count)
    scale = _calibration(trial, count)
    seen = (examples.matrix != 0).T @ np.eye(count, dtype=np.int64)[examples.labels]
    arrays = ((weights * scale).round(5), (intercepts * scale).round(5), seen)
    return Classifier(list(model.features), model.prior, classes, examples.names, *arrays, model.reasons)

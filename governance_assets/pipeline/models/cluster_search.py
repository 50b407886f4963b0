"""Fit every candidate clustering, and keep the one with the best silhouette."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from governance_assets.pipeline.models.cluster_names import central_values, distinct_names, top_features
from governance_assets.pipeline.models.clustering import CannotFit, Clustering, State, strongest
from governance_assets.pipeline.models.columns import column, numbers
from governance_assets.pipeline.models.engine import LOCAL, Engine
from governance_assets.pipeline.models.model import Fit, Search, candidate_table
from governance_assets.pipeline.models.silhouette import silhouettes
from governance_assets.pipeline.models.vectors import Floats, Integers, Points, points

SILHOUETTE_ROWS = 5_000
_MEASURE = "silhouette"
_CLUSTERS = pl.Schema(
    {
        "cluster": pl.Int64(),
        "cluster_name": pl.String(),
        "cluster_size": pl.Int64(),
        "cluster_features": pl.List(pl.String),
    }
)


@dataclass
class _Trial:
    model: Clustering
    points: Points
    state: State | None = None
    labels: Integers | None = None
    """Of the rows that are scored."""
    score: float | None = None
    perplexity: float | None = None
    note: str | None = None

    @property
    def clusters(self) -> int | None:
        return None if self.labels is None else len(np.unique(self.labels))


def search_clusters(
    models: Sequence[Clustering], table: pl.DataFrame, split: float | None, seed: int, engine: Engine = LOCAL
) -> Search:
    for model in models:
        if model.name_from:
            column(table, model.name_from)
        if model.name_weight:
            numbers(table, model.name_weight)
    read = {features: points(table, features) for features in {tuple(model.features) for model in models}}
    sized = [model.sized(len(read[tuple(model.features)].rows)) for model in models]
    trials = [_Trial(one, read[tuple(one.features)]) for model in sized for one in model.candidates()]
    _run(trials, split, seed, engine)
    scored = [place for place, trial in enumerate(trials) if trial.score is not None]
    chosen = min(scored, key=lambda at: (-(trials[at].score or 0), trials[at].model.k), default=None)
    candidates = candidate_table(
        [trial.model for trial in trials],
        [trial.score for trial in trials],
        [trial.note for trial in trials],
        chosen,
        pl.Series("clusters", [trial.clusters for trial in trials], pl.Int64),
        pl.Series("perplexity", [trial.perplexity for trial in trials], pl.Float64),
    )
    fit, fitted = (
        _nothing(trials, table) if chosen is None else _keep(trials[chosen], len(trials), table, engine)
    )
    return Search(fit, {"fitted": fitted, "candidates": candidates})


def _run(trials: list[_Trial], split: float | None, seed: int, engine: Engine) -> None:
    # The thread limit reaches only the libraries that are loaded when it is set.
    import sklearn.cluster  # noqa: F401
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    # Threads add up their parts in the order in which they finish, which changes the last digits.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        spaces: dict[Any, list[_Trial]] = defaultdict(list)
        for trial in trials:
            try:
                _fit(trial, split, seed, engine)
                spaces[tuple(trial.model.features), type(trial.model).scored].append(trial)
            except CannotFit as reason:
                trial.note = str(reason)
        for sharing in spaces.values():
            first = sharing[0]
            matrix = first.points.matrix[_scored_rows(len(first.points.rows), split, seed)]
            labellings = [trial.labels for trial in sharing if trial.labels is not None]
            for trial, score in zip(
                sharing, silhouettes(first.model.scored(matrix), labellings), strict=True
            ):
                trial.score = score
                if score is None:
                    rows = "held-out rows" if split else "rows"
                    spread = "one cluster" if trial.clusters == 1 else "a cluster each"
                    trial.note = f"the {rows} fall into {spread}, which has no silhouette"


def _divide(height: int, share: float, seed: int) -> tuple[Integers, Integers]:
    """The rows to fit on and those held out, each in a shuffled order."""
    shuffled = np.random.default_rng(seed).permutation(height)
    held = max(1, round(height * share)) if share else 0
    return shuffled[held:], shuffled[:held]


def _scored_rows(height: int, split: float | None, seed: int) -> Integers:
    fitting, held = _divide(height, split or 0, seed)
    return (held if split else fitting)[:SILHOUETTE_ROWS]


def _fit(trial: _Trial, split: float | None, seed: int, engine: Engine) -> None:
    model, matrix, height = trial.model, trial.points.matrix, len(trial.points.rows)
    if not height:
        raise CannotFit("no row has any features")
    if height > 1 and len(np.unique(trial.points.fingerprints)) == 1:
        raise CannotFit(f"all {height:,} rows have the same features")
    fitting, held = _divide(height, split or model.held_out_share(height), seed)
    fitting, k = fitting[: model.sample], model.k or 0
    if len(fitting) <= k:
        raise CannotFit(f"k = {k} needs at least {k + 1} rows to fit on, not {len(fitting)}")
    if (distinct := len(np.unique(trial.points.fingerprints[fitting]))) < k:
        raise CannotFit(f"k = {k} needs at least {k} different rows, not {distinct}")
    trial.state = engine.fit(model, matrix[fitting], seed)
    trial.labels = strongest(model.strengths(trial.state, matrix[_scored_rows(height, split, seed)]))[0]
    trial.perplexity = model.perplexity(trial.state, matrix[held[:SILHOUETTE_ROWS]])


def _nothing(trials: list[_Trial], table: pl.DataFrame) -> tuple[Fit, pl.DataFrame]:
    reason = min(trials, key=lambda trial: trial.model.k or 0).note if table.height else "there are no rows"
    nobody = np.zeros(0, np.int64)
    fit = Fit.nothing(_MEASURE, f"No clusters were fitted: {reason}.")
    return fit, annotate(table, nobody, nobody, np.zeros(0), [])


def _keep(trial: _Trial, tried: int, table: pl.DataFrame, engine: Engine) -> tuple[Fit, pl.DataFrame]:
    model, found = trial.model, trial.points
    components, membership = strongest(model.strengths(trial.state or {}, found.matrix))
    used, first, place, sizes = np.unique(
        components, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((first, -sizes))
    clusters = np.argsort(order)[place]
    words = features = top_features(found, clusters)
    if model.name_from:
        central = central_values(table, found, clusters, model.name_from, model.name_weight)
        words = [values or fallback for values, fallback in zip(central, features, strict=True)]
    described = [
        {"component": int(used[at]), "name": name, "size": int(sizes[at]), "features": top}
        for at, name, top in zip(order, distinct_names(words), features, strict=True)
    ]
    saved = {
        "columns": list(model.features),
        "feature_names": found.names,
        "clusters": described,
        "state": trial.state,
        **engine.saved_clusters(trial.state or {}),
    }
    verb = model.describe_choice(tried)
    outcome = (
        f"{verb}: {len(used)} clusters of {len(clusters):,} rows, with a silhouette of {trial.score:.2f}"
    )
    if empty := table.height - len(clusters):
        outcome += f", leaving out {empty:,} without features"
    fit = Fit.of(model, _MEASURE, trial.score, f"{outcome}.", saved)
    return fit, annotate(table, found.rows, clusters, membership, described)


def annotate(
    table: pl.DataFrame, rows: Integers, clusters: Integers, membership: Floats, described: list[State]
) -> pl.DataFrame:
    """The table with the cluster columns, which are null outside `rows`."""
    about = [(at, each["name"], each["size"], each["features"]) for at, each in enumerate(described)]
    members = pl.DataFrame({"row": rows, "cluster": clusters, "membership": membership})
    added = (
        pl.select(row=pl.int_range(table.height))
        .join(members, on="row", how="left", maintain_order="left")
        .join(pl.DataFrame(about, _CLUSTERS, orient="row"), on="cluster", how="left", maintain_order="left")
    )
    return table.with_columns(added.select(*_CLUSTERS, "membership").get_columns())

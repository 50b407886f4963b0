"""Readable names for clusters."""

import numpy as np
import polars as pl

from governance_assets.pipeline.models.columns import labels, numbers
from governance_assets.pipeline.models.vectors import (
    Floats,
    Integers,
    Points,
    Sparse,
    rounded,
    squared_lengths,
)

_WORDS_KEPT = 5
_WORDS_IN_A_NAME = 3


def top_features(points: Points, clusters: Integers) -> list[list[str]]:
    """For each cluster, the features whose mean most exceeds that of the other rows."""
    sums, sizes = _sums(points.matrix, clusters), np.bincount(clusters)[:, None]
    leads = rounded(sums / sizes, 6) - rounded((sums.sum(axis=0) - sums) / (len(clusters) - sizes), 6)
    found = []
    for lead in leads:
        # A cluster that leads in nothing, such as the least active people, is told by what it lacks.
        sign, prefix = (1, "") if lead.max() > 0 else (-1, "low ")
        best = np.argsort(-sign * lead, kind="stable")[:_WORDS_KEPT]
        telling = best[sign * lead[best] > 0.05 * sign * lead[best[0]]]
        found.append([prefix + points.names[place] for place in telling])
    return found


def central_values(
    table: pl.DataFrame, points: Points, clusters: Integers, name_from: str, weight: str | None
) -> list[list[str]]:
    """For each cluster, the values of a column in the rows nearest its mean. Repeated values add up."""
    means = _sums(points.matrix, clusters) / np.bincount(clusters)[:, None]
    products = (points.matrix @ means.T)[np.arange(len(clusters)), clusters]
    squared = squared_lengths(points.matrix) - 2 * products + (means**2).sum(axis=1)[clusters]
    distances = np.sqrt(np.maximum(squared, 0))
    votes = 1 / (1 + distances / (distances.mean() or 1))
    if weight:
        votes = votes * numbers(table, weight).fill_null(0).to_numpy()[points.rows]
    # Whole numbers add up to the same total in any order.
    whole = np.round(votes / (np.abs(votes).max() or 1) * 1e9).astype(np.int64)
    members = pl.DataFrame({"row": points.rows.astype(np.uint32), "cluster": clusters, "votes": whole})
    totals = members.join(labels(table, name_from), on="row").group_by("cluster", "item").agg(pl.sum("votes"))
    ranked = totals.sort("votes", "item", descending=[True, False])
    best = dict(ranked.group_by("cluster").agg(pl.col("item").head(_WORDS_KEPT)).iter_rows())
    return [best.get(cluster, []) for cluster in range(len(means))]


def distinct_names(words: list[list[str]]) -> list[str]:
    """Join each cluster's first words, and take more of them, or else a number, to tell it from the rest."""
    names: list[str] = []
    for cluster, own in enumerate(words):
        options = [", ".join(own[:count]) for count in range(_WORDS_IN_A_NAME, _WORDS_KEPT + 1)]
        plain = options[0] or f"cluster {cluster}"
        options += [plain, *(f"{plain} ({number})" for number in range(2, len(names) + 2))]
        names.append(next(name for name in options if name and name not in names))
    return names


def _sums(matrix: Sparse, clusters: Integers) -> Floats:
    return np.vstack([matrix[clusters == cluster].sum(axis=0) for cluster in range(clusters.max() + 1)])

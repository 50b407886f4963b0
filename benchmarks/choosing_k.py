"""Choosing k among 8 values on 50,000 rows, beside scikit-learn loops with exact and sampled silhouette.

    python -m benchmarks.choosing_k [--no-exact]

The data is synthetic, with planted groups. The loops get a ready matrix, all cores, and the 3 restarts that
our K-Means makes. Our search starts from a Polars table, and ends with every row assigned and every cluster
named. The exact loop takes minutes for each data set.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

from benchmarks.figures import heading, row, timed, verdict
from governance_assets.pipeline.models.kmeans import KMeans
from governance_assets.pipeline.models.registry import search

ROWS, GRID = 50_000, [2, 3, 4, 5, 6, 8, 12, 16]


def even_blobs() -> np.ndarray:
    return make_blobs(ROWS, 16, centers=5, random_state=1)[0]


def uneven_blobs() -> np.ndarray:
    """Groups that overlap, of 1.3% to 15% of the rows."""
    sizes = np.random.default_rng(2).multinomial(ROWS, np.arange(1, 13) / 78)
    return make_blobs(sizes, 32, cluster_std=np.linspace(3, 6, 12), random_state=2)[0]


def word_counts() -> np.ndarray:
    """Rows of 20 words among 120, scaled to length one. Each topic favours a few words."""
    chance = np.random.default_rng(3)
    topics = chance.dirichlet(np.full(120, 0.05), 8)
    counts = chance.multinomial(20, topics[chance.integers(8, size=ROWS)])
    return counts / np.linalg.norm(counts, axis=1, keepdims=True)


DATA_SETS = {"5 even blobs": even_blobs, "12 uneven blobs": uneven_blobs, "8 topics": word_counts}


def ours(table: pl.DataFrame) -> int:
    return search([KMeans(grid={"k": GRID})], table).fit.params["k"]


def loop(values: np.ndarray, sample_size: int | None) -> int:
    def score(k: int) -> float:
        labels = cluster.KMeans(k, n_init=3, random_state=0).fit_predict(values)
        return silhouette_score(values, labels, sample_size=sample_size, random_state=0)

    return max(GRID, key=score)


def measure(work: Callable[[], int]) -> tuple[int, float, float]:
    start = time.perf_counter()
    cpu, k = timed(work)
    return k, time.perf_counter() - start, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--no-exact", action="store_true", help="leave out the exact loop")
    # Each loop's sample, the speed-up that is wanted over it, and whether its k must be ours.
    loops = {"sampled": (10_000, 1, False), "exact": (None, 10, True)}
    if parser.parse_args().no_exact:
        del loops["exact"]
    columns = ("data", "silhouette of the loop", "k: ours, loop's", "ours", "loop", "speed-up", "target")
    heading("Choosing k, in elapsed seconds (and CPU seconds)", *columns)
    for name, make in DATA_SETS.items():
        values = make()
        k, seconds, cpu = measure(partial(ours, pl.DataFrame({"features": values})))
        for kind, (sample_size, wanted, same_k) in loops.items():
            their_k, theirs, their_cpu = measure(partial(loop, values, sample_size))
            met = theirs >= wanted * seconds and (k == their_k or not same_k)
            row(
                name,
                kind,
                f"{k}, {their_k}",
                f"{seconds:.1f} ({cpu:.1f})",
                f"{theirs:.1f} ({their_cpu:.1f})",
                f"{theirs / seconds:.1f} ({their_cpu / cpu:.1f})",
                verdict(f"{'the same k, and ' if same_k else ''}at least {wanted}", met),
            )


if __name__ == "__main__":
    main()

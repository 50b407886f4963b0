import json
import tracemalloc
from dataclasses import asdict

import numpy as np
import polars as pl
import pytest

from governance_assets.pipeline.models import cluster_search
from governance_assets.pipeline.models.cluster_names import distinct_names
from governance_assets.pipeline.models.kmeans import KMeans
from governance_assets.pipeline.models.registry import MODELS, search
from governance_assets.pipeline.models.saved import load_model

ADDED = ["cluster", "cluster_name", "cluster_size", "cluster_features", "membership"]
every_clustering = pytest.mark.parametrize(
    "algorithm", ["kmeans", "bisecting_kmeans", "gaussian_mixture", "lda"]
)


def clustered(table, algorithm="kmeans", split=None, **settings):
    return search([MODELS.build({"type": algorithm, **settings})], table, split)


def planted(sizes, seed=0):
    """Each group counts its own eight words, and each row has one stray word of the first group."""
    chance, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    vectors = [
        [{"name": f"g{group}w{word}", "value": 1.0 + chance.poisson(3)} for word in range(8)]
        + [{"name": f"g0w{chance.integers(8)}", "value": 1.0}]
        for group in groups
    ]
    return pl.DataFrame({"id": range(len(groups)), "group": groups, "features": vectors})


@every_clustering
@pytest.mark.parametrize("sizes", [(26, 20, 14), (18, 16, 14, 12, 10)])
def test_planted_groups_and_their_number_are_recovered(algorithm, sizes):
    found = clustered(planted(sizes), algorithm, grid={"k": [2, 3, 5, 7]})
    fitted = found.tables["fitted"]
    assert found.fit.params == {"k": len(sizes)}
    assert fitted["cluster"].to_list() == fitted["group"].to_list()
    assert fitted["membership"].is_between(0.2, 1).all()
    for group, name, size, features in fitted.select("group", *ADDED[1:4]).unique().rows():
        assert size == sizes[group]
        assert name == ", ".join(features[:3])
        assert all(feature.startswith(f"g{group}w") for feature in features)


@every_clustering
def test_the_order_of_rows_and_entries_does_not_matter(algorithm):
    table = planted((60,))
    shuffled = table.sample(fraction=1, shuffle=True, seed=1).with_columns(pl.col("features").list.reverse())
    first, second = (clustered(one, algorithm, split=0.3, k=3, name_from="id") for one in (table, shuffled))
    assert json.dumps(asdict(first.fit), allow_nan=False) == json.dumps(asdict(second.fit))
    assert first.tables["fitted"].select(ADDED).equals(second.tables["fitted"].sort("id").select(ADDED))


@every_clustering
@pytest.mark.parametrize(
    ("features", "reason"),
    [
        ([], "there are no rows"),
        ([[], None], "no row has any features"),
        ([[1.0, 2.0]] * 9, "all 9 rows have the same features"),
        ([[1.0]], "k = 2 needs at least 3 rows to fit on, not 1"),
        ([[1.0], [2.0]], "k = 2 needs at least 3 rows to fit on, not 2"),
    ],
)
def test_input_that_cannot_be_clustered_is_an_outcome(algorithm, features, reason):
    found = clustered(pl.DataFrame({"features": features}), algorithm)
    assert (found.fit.fitted, found.fit.outcome) == (False, f"No clusters were fitted: {reason}.")
    fitted = found.tables["fitted"]
    assert fitted.select(ADDED).null_count().row(0) == (len(features),) * 5
    assert fitted.select(ADDED).dtypes == [pl.Int64, pl.String, pl.Int64, pl.List(pl.String), pl.Float64]


@every_clustering
def test_a_saved_model_assigns_as_training_did(algorithm, tmp_path):
    table = planted((25, 20, 15))
    found = clustered(table, algorithm, k=4)
    (tmp_path / "model.json").write_text(json.dumps(found.fit.saved))
    model = load_model(tmp_path)
    assert model.predict(table).equals(found.tables["fitted"])
    assert model.predict(table[30:33]).equals(found.tables["fitted"][30:33])
    unknown = pl.DataFrame({"features": [[{"name": "never seen", "value": 1.0}], []]})
    assert model.predict(unknown)["cluster"].to_list() == [None, None]


@every_clustering
@pytest.mark.slow
def test_wide_sparse_input_is_never_made_dense(algorithm):
    rows = np.repeat(np.arange(2000), 55)
    own = np.tile(np.arange(55), 2000) < 50
    names = np.where(own, np.arange(len(rows)), -1 - rows % 2 * 5 - np.arange(len(rows)) % 5)
    entries = pl.DataFrame({"row": rows, "name": names.astype(str), "value": np.where(own, 1.0, 9.0)})
    table = entries.group_by("row").agg(features=pl.struct("name", "value"))
    tracemalloc.start()
    found = clustered(table, algorithm, k=2, **({"sample": 100} if algorithm == "lda" else {"restarts": 1}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.fit.saved["feature_names"]) == 100_010
    assert found.tables["fitted"].select(pl.col("row") % 2, "cluster").n_unique() == 2
    assert peak < 200e6, "the dense matrix would take 1.6 GB"


def test_numbers_worked_out_on_paper():
    table = pl.DataFrame({"runs": [0, 1, 2, None, 10, 12], "who": list("abcdef"), "fame": [9, 1, 1, 1, 1, 2]})
    found = clustered(table, features="runs", grid={"k": [2, 5]})
    assert found.tables["fitted"].select("cluster", "cluster_name", "membership").rows() == [
        (0, "low runs", pytest.approx(1 - 1 / 11)),
        (0, "low runs", 1),
        (0, "low runs", pytest.approx(1 - 1 / 9)),
        (None, None, None),
        (1, "runs", pytest.approx(1 - 1 / 9)),
        (1, "runs", pytest.approx(1 - 1 / 11)),
    ]
    silhouette = np.mean([1 - 1.5 / 11, 1 - 1 / 10, 1 - 1.5 / 9, 1 - 2 / 9, 1 - 2 / 11])
    assert found.tables["candidates"].select("params", "score", "chosen", "note").rows() == [
        ('{"k": 2}', pytest.approx(silhouette), True, None),
        ('{"k": 5}', None, False, "k = 5 needs at least 6 rows to fit on, not 5"),
    ]
    for weight, names in ((None, {"b, a, c", "e, f"}), ("fame", {"a, b, c", "f, e"})):
        named = clustered(table, features="runs", k=2, name_from="who", name_weight=weight)
        assert set(named.tables["fitted"]["cluster_name"].drop_nulls()) == names


def test_a_split_fits_on_some_rows_and_scores_on_the_others(monkeypatch):
    from sklearn.metrics import silhouette_score

    fitted_on, fit = [], KMeans.fit

    def watched(model, matrix, seed):
        fitted_on.extend(matrix.toarray().ravel())
        return fit(model, matrix, seed)

    monkeypatch.setattr(KMeans, "fit", watched)
    values = [*range(1, 21), *range(101, 121)]
    found = clustered(pl.DataFrame({"features": values}), split=0.25, k=2)
    held = np.array(sorted(set(values) - set(fitted_on)))
    assert (len(fitted_on), len(held)) == (30, 10)
    assert found.fit.score == pytest.approx(silhouette_score(held[:, None], held > 50), abs=1e-6)
    assert found.tables["fitted"]["cluster_size"].to_list() == [20] * 40


def test_large_input_is_sampled_and_then_all_assigned(monkeypatch):
    monkeypatch.setattr(cluster_search, "SILHOUETTE_ROWS", 50)
    fitted = clustered(planted((300, 200, 100)), sample=100).tables["fitted"]
    assert fitted["cluster"].to_list() == fitted["group"].to_list()


@pytest.mark.parametrize("covariance", ["diag", "full", "tied", "spherical"])
def test_a_mixture_gives_the_probabilities_of_scikit_learn(covariance):
    from sklearn.mixture import GaussianMixture

    values = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0, 0], [4, 4]], 100, axis=0)
    found = clustered(pl.DataFrame({"features": values}), "gaussian_mixture", k=2, covariance=covariance)
    theirs = GaussianMixture(2, covariance_type=covariance, random_state=0).fit(values).predict_proba(values)
    assert found.tables["fitted"]["membership"].to_numpy() == pytest.approx(theirs.max(axis=1), abs=0.01)


def test_lda_reports_held_out_perplexity_and_refuses_negative_counts():
    candidates = clustered(planted((30, 30, 30)), "lda", grid={"k": [2, 3]}).tables["candidates"]
    two, three = candidates["perplexity"]
    assert 8 < three < 10 < two, "a row draws on about eight words"
    negative = clustered(pl.DataFrame({"features": [-1, 2, 3]}), "lda", k=2)
    assert (
        negative.fit.outcome == "No clusters were fitted: LDA needs counts, and some features are negative."
    )


def test_names_are_made_distinct():
    words = [list("abcd"), list("abce"), list("abc"), list("abc"), []]
    assert distinct_names(words) == ["a, b, c", "a, b, c, e", "a, b, c (2)", "a, b, c (3)", "cluster 4"]


@pytest.mark.parametrize(("sizes", "tried"), [((8, 8), [2, 4]), ((25, 25, 25, 25), [2, 4, 10])])
def test_a_relative_grid_grows_with_the_rows(sizes, tried):
    found = clustered(planted(sizes), relative_k=[0.1, 0.4, 1])
    assert [json.loads(params)["k"] for params in found.tables["candidates"]["params"]] == tried
    assert found.fit.params == {"k": len(sizes)}


def test_a_relative_grid_excludes_another():
    with pytest.raises(ValueError, match="`k` is also given"):
        KMeans(relative_k=[1], grid={"k": [2]})

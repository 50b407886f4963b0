import json
import os
import pickle

import polars as pl
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.fp_growth import FpGrowth
from governance_assets.pipeline.models.kmeans import KMeans
from governance_assets.pipeline.models.registry import search
from governance_assets.pipeline.models.saved import load_model


def saved(tmp_path, rows):
    found = search([FpGrowth(min_support=2)], pl.DataFrame({"items": rows}))
    (tmp_path / "shop.json").write_text(json.dumps(found.fit.saved))
    return found, tmp_path / "shop.json"


def test_saved_patterns_match_rows_and_suggest_items(tmp_path):
    found, file = saved(tmp_path, [["bread", "jam"], ["bread", "jam"], ["bread"], ["tea"]])
    model = load_model(file)
    assert model.itemsets.equals(found.tables["fitted"])
    assert model.rules.equals(found.tables["rules"])
    bread, both = model.itemsets["pattern"]
    rows = pl.DataFrame({"items": [["jam"], ["jam", "bread", "tea"], ["bread"], [], None]})
    assert model.predict(rows).select("patterns", "predicted").rows() == [
        ([], ["bread"]),
        ([bread, both], []),
        ([bread], []),
        ([], []),
        ([], []),
    ]
    assert model.predict(pl.DataFrame({"items": []})).columns == ["items", "patterns", "predicted"]


def test_patterns_without_rules_suggest_nothing(tmp_path):
    model = load_model(saved(tmp_path, [["tea"], ["tea"]])[1])
    assert model.predict(pl.DataFrame({"items": [["tea"]]}))["predicted"].to_list() == [[]]


def test_a_run_that_fitted_nothing_says_why(tmp_path):
    with pytest.raises(GovernanceError, match=r"saved no model.*there are no rows"):
        load_model(saved(tmp_path, [])[1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read the model"),
        (b"\x80\x04binary", "not a saved model"),
        (b"[]", "not a saved model"),
        (b'{"format": 1, "model": "kmeans"}', "not a saved model"),
        (b'{"format": 1, "model": "dbscan"}', "`dbscan`, which is not installed"),
        (b'{"format": 99}', "needs a newer version"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(GovernanceError, match=rf"model\.json: .*{message}"):
        load_model(tmp_path)


@pytest.mark.parametrize("damage", [{"state": {}}, {"feature_names": []}, {"clusters": [{"component": 9}]}])
def test_a_damaged_clustering_is_refused_when_it_is_loaded(tmp_path, damage):
    found = search([KMeans(k=2)], pl.DataFrame({"features": [1, 2, 8, 9]}))
    (tmp_path / "model.json").write_text(json.dumps(found.fit.saved | damage))
    with pytest.raises(GovernanceError, match=r"model\.json: .*damaged"):
        load_model(tmp_path)


def test_a_pickle_is_refused_and_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "model.pkl").write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(GovernanceError, match="not a saved model"):
        load_model(tmp_path / "model.pkl")
    assert not (tmp_path / "ran").exists()

import json

import numpy as np
import polars as pl
import pytest
from sklearn import linear_model

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.logistic_regression import LogisticRegression
from governance_assets.pipeline.models.registry import search
from governance_assets.pipeline.models.saved import load_model


def fitted(table, **settings):
    return search([LogisticRegression(label="label", **settings)], table)


@pytest.fixture(scope="module")
def coins():
    """`red` is true nine times in ten, and `blue` twice. The number says nothing."""
    random = np.random.default_rng(0)
    colours = random.choice(["red", "blue"], 600)
    return pl.DataFrame(
        {
            "features": [[colour, f"number {random.integers(5)}"] for colour in colours.tolist()],
            "label": random.random(600) < np.where(colours == "red", 0.9, 0.2),
            "batch": np.arange(600) // 10,
        }
    )


def test_probabilities_are_the_true_shares_and_name_the_feature_behind_them(coins):
    found = fitted(coins, group="batch")
    rows = found.tables["fitted"].with_columns(colour=pl.col("features").list.first())
    shares = dict(rows.group_by("colour").agg(pl.mean("probability")).rows())
    assert shares == pytest.approx({"red": 0.9, "blue": 0.2}, abs=0.04)
    red = rows.filter(colour="red")
    reason = red["reasons"][0][0]
    assert (reason["feature"], reason["examples"], reason["agreeing"]) == (
        "red",
        len(red),
        red["label"].sum(),
    )
    candidates = found.tables["candidates"]
    assert len(candidates) == 3
    assert candidates.filter("chosen")["score"].item() == candidates["score"].max()


def test_the_order_of_rows_does_not_matter(coins):
    assert fitted(coins, group="batch").fit.saved == fitted(coins.reverse(), group="batch").fit.saved


def test_a_feature_that_only_names_its_group_earns_no_score():
    rows = [([f"table {n}"], n % 2 == 0, n, place) for n in range(20) for place in range(10)]
    table = pl.DataFrame(rows, ["features", "label", "table", "place"], orient="row")
    assert fitted(table, group="place").fit.score > 0.5
    assert fitted(table, group="table").fit.score <= 0


def test_one_fit_agrees_with_scikit_learn():
    random = np.random.default_rng(1)
    x = random.normal(size=(15, 2))
    y = x[:, 0] + random.normal(size=15) > 0
    found = fitted(pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "label": y}), features=["a", "b"], c=1)
    expected = linear_model.LogisticRegression().fit(x, y).predict_proba(x)[:, 1]
    assert found.tables["fitted"]["probability"].to_list() == pytest.approx(expected, abs=0.01)


def test_a_prior_stands_until_examples_correct_it():
    table = pl.DataFrame({"features": [["a"]] * 5 + [["b"]], "prior": 0.8, "label": [None] * 6})
    assert fitted(table, prior="prior").tables["fitted"]["probability"].to_list() == [0.8] * 6
    table = table.with_columns(label=pl.Series([False] * 4 + [None] * 2))
    *_, alike, other = fitted(table, prior="prior").tables["fitted"]["probability"]
    assert alike < 0.5
    assert other == 0.8


def test_a_saved_model_of_three_classes_predicts_the_same_and_a_damaged_one_is_refused(tmp_path):
    table = pl.DataFrame(
        {"features": [["x"], ["y"], ["z"]] * 4, "label": ["a", "b", "c"] * 4, "n": range(12)}
    )
    found, file = fitted(table, group="n"), tmp_path / "model.json"
    file.write_text(json.dumps(found.fit.saved))
    assert load_model(file).predict(table).equals(found.tables["fitted"])
    assert load_model(file).predict(pl.DataFrame({"features": [["z", "new"]]}))["predicted"].item() == "c"
    found.fit.saved["classifier"]["weights"].pop()
    file.write_text(json.dumps(found.fit.saved))
    with pytest.raises(GovernanceError, match=r"model\.json"):
        load_model(file)


def test_one_class_is_not_enough():
    found = fitted(pl.DataFrame({"features": [["x"], ["y"]], "label": [True, None]}))
    assert found.fit.outcome == "`label` has one value, and a classifier needs two."
    assert found.tables["fitted"]["probability"].to_list() == [None, None]


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"label": [0.5, 1.5]}, {}, "not booleans, text or integers"),
        ({"label": ["a", "b"], "p": 0.5}, {"prior": "p"}, "needs a label of booleans"),
        ({"label": [True, False], "p": [0.5, 2.0]}, {"prior": "p"}, "from 0 to 1"),
        ({"label": [True, False]}, {"group": "features"}, "not plain values"),
        ({"labels": [True, False]}, {}, "label"),
    ],
)
def test_mistakes(columns, settings, message):
    with pytest.raises(GovernanceError, match=message):
        fitted(pl.DataFrame({"features": [["x"], ["y"]], **columns}), **settings)

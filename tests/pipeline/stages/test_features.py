import math

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from governance_assets.errors import GovernanceError

BAGS = {"bag": [["a", "a", "b"], ["a", "c", None], ["a", "b"], [], None]}


def vectors(table, name="features"):
    return [{entry["name"]: entry["value"] for entry in vector} for vector in table[name].to_list()]


def vector(**values):
    return [{"name": name, "value": float(value)} for name, value in values.items()]


def test_tokenize_splits_names_and_drops_stop_words(apply):
    texts = ["dbo.PostHistory", "the order_line of HTTPServer x", "UserIDs Größe", "", None]
    out = apply({"type": "tokenize", "input": "text", "extra_stop_words": "DBO"}, {"text": texts})
    assert out["tokens"].to_list() == [
        ["post", "history"],
        ["order", "line", "http", "server"],
        ["user", "ids", "größe"],
        [],
        [],
    ]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [{"a": 2, "b": 1}, {"a": 1, "c": 1}, {"a": 1, "b": 1}]),
        ({"min_df": 2, "binary": True}, [{"a": 1, "b": 1}, {"a": 1}, {"a": 1, "b": 1}]),
        ({"min_df": 0.4, "max_df": 0.5}, [{"b": 1}, {}, {"b": 1}]),
        ({"max_df": 2, "max_features": 1}, [{"b": 1}, {}, {"b": 1}]),
    ],
)
def test_count(apply, settings, expected):
    assert vectors(apply({"type": "count", "input": "bag", **settings}, BAGS)) == [*expected, {}, {}]


def test_count_splits_text(apply):
    assert vectors(apply({"type": "count", "input": "t"}, {"t": ["PostId of post"]})) == [
        {"id": 1, "post": 2}
    ]


def test_tfidf_equals_scikit_learn(apply):
    bags = [[item for item in bag or [] if item] for bag in BAGS["bag"]]
    ours = [
        [row.get(item, 0) for item in "abc"]
        for row in vectors(apply({"type": "tfidf", "input": "bag"}, BAGS))
    ]
    assert np.array(ours) == pytest.approx(TfidfVectorizer(analyzer=list).fit_transform(bags).toarray())


def test_one_hot(apply):
    out = apply(
        {"type": "one_hot", "input": ["role", "tag"]}, {"role": ["dba", None], "tag": [[1, 1, 2], []]}
    )
    assert vectors(out) == [{"role=dba": 1, "tag=1": 1, "tag=2": 1}, {}]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [-1, 1]),
        ({"method": "min_max"}, [0, 1]),
        ({"method": "max_abs"}, [1 / 3, 1]),
        ({"method": "max_abs", "log": True}, [0.5, 1]),
    ],
)
def test_scale_numbers(apply, settings, expected):
    out = apply({"type": "scale", "input": "n", **settings}, {"n": [1, 3, None]})
    assert out["n"].to_list() == [*map(pytest.approx, expected), None]


def test_scale_keeps_vectors_sparse_and_constants_finite(apply):
    columns = {"v": [vector(a=4, b=7), vector(b=7)], "n": [0.1, 0.1]}
    out = apply({"type": "scale", "input": ["v", "n"], "output": ["features", "m"]}, columns)
    assert vectors(out) == [{"a": 2, "b": 1}, {"b": 1}]
    assert out["m"].to_list() == [0, 0]


def test_assemble_weighs_inputs_and_tells_shared_names_apart(apply):
    columns = {
        "v": [vector(a=1, n=2), None],
        "n": [4, None],
        "flag": [True, False],
        "pair": [[5.0, 6.0], [math.nan, 7.0]],
    }
    out = apply({"type": "assemble", "input": list(columns), "weights": {"n": 0.5}}, columns)
    assert vectors(out) == [
        {"a": 1, "v:n": 2, "n:n": 2, "flag": 1, "pair[0]": 5, "pair[1]": 6},
        {"flag": 0, "pair[1]": 7},
    ]


@pytest.mark.parametrize(
    ("values", "message"), [(["x"], "`tfidf`, `count` or `one_hot`"), ([math.inf], "infinite")]
)
def test_assemble_refuses_what_is_not_a_number(apply, values, message):
    with pytest.raises(GovernanceError, match=message):
        apply({"type": "assemble", "input": "n"}, {"n": values})


def test_reduce_keeps_only_the_directions_that_exist(apply):
    out = apply({"type": "reduce"}, {"features": [vector(a=3, b=4), vector(a=6, b=8), []]})
    assert vectors(out) == [{"svd1 (b)": 5}, {"svd1 (b)": 10}, {}]


def test_reduce_passes_few_rows_on_whole(apply):
    table = {"features": [vector(a=3, b=4), vector(a=6, b=8)]}
    assert vectors(apply({"type": "reduce", "min_rows": 3}, table)) == [{"a": 3, "b": 4}, {"a": 6, "b": 8}]
    assert vectors(apply({"type": "reduce", "min_rows": 2}, table)) == [{"svd1 (b)": 5}, {"svd1 (b)": 10}]


@pytest.mark.parametrize("stage", ["tfidf", "scale", "reduce"])
def test_the_order_of_rows_and_items_does_not_matter(apply, stage):
    table = pl.DataFrame({"features": np.random.default_rng(0).integers(60, size=(80, 12)).tolist()})
    if stage != "tfidf":
        table = apply({"type": "tfidf", "input": "features"}, table)
    turned = table.reverse().with_columns(pl.col("features").list.reverse())
    first, second = (apply({"type": stage, "input": "features"}, one) for one in (table, turned))
    assert first.equals(second.reverse())


LINKED = {
    "features": [vector(a=1), vector(b=1), vector(c=2), vector(d=1), []],
    "queries": [["q1"], ["q1", "q2"], ["q2"], None, ["q1"]],
}


def test_smooth_blends_rows_that_share_an_item_and_reaches_one_step_each_round(apply):
    stage = {"type": "smooth", "shared": "queries", "own_share": 0.5}
    first, _, _, alone, empty = vectors(apply(stage | {"rounds": 1}, LINKED))
    # Halfway between a and the diagonal of a and b lies an angle of 22.5 degrees.
    assert first == pytest.approx({"a": math.cos(math.pi / 8), "b": math.sin(math.pi / 8), "c": 0, "d": 0})
    assert (alone, empty) == ({"a": 0, "b": 0, "c": 0, "d": 1}, {})
    assert vectors(apply(stage | {"rounds": 2}, LINKED))[0]["c"] > 0
    assert vectors(apply(stage | {"min_rows": 5}, LINKED)) == [{"a": 1}, {"b": 1}, {"c": 2}, {"d": 1}, {}]


def test_smooth_refuses_wide_vectors(apply):
    table = {"features": [vector(**{f"f{n}": 1 for n in range(1001)})], "queries": ["q1"]}
    with pytest.raises(GovernanceError, match="Put a `reduce` stage first"):
        apply({"type": "smooth", "shared": "queries"}, table)

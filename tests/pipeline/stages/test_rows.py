import math
from datetime import date

import polars as pl
import pytest

from governance_assets.errors import GovernanceError

GAPS = {"n": [1, None, 1, 7], "s": ["b", "a", None, "b"], "items": [["x"], ["y", "z"], None, []]}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (0, "", [])),
        ({"value": "unknown"}, (None, "unknown", None)),
        ({"value": 2.5, "input": "n"}, (2.5, None, None)),
        ({"strategy": "mean"}, (3, None, None)),
        ({"strategy": "median"}, (1, None, None)),
        ({"strategy": "most_frequent"}, (1, "b", None)),
    ],
)
def test_fill_nulls(apply, settings, expected):
    out = apply({"type": "fill_nulls", **settings}, GAPS).to_dict(as_series=False)
    assert (out["n"][1], out["s"][2], out["items"][2]) == expected


def test_fill_nulls_refuses_a_value_of_another_kind(apply):
    with pytest.raises(GovernanceError, match="`n` holds Int64, which cannot be filled with 'x'"):
        apply({"type": "fill_nulls", "input": "n", "value": "x"}, GAPS)


def test_drop_nulls(apply):
    assert apply({"type": "drop_nulls"}, GAPS)["n"].to_list() == [1, 7]
    assert apply({"type": "drop_nulls", "input": "items", "empty_lists": True}, GAPS)["s"].to_list() == [
        "b",
        "a",
    ]
    assert apply({"type": "drop_nulls"}, {"x": [1.0, math.nan, None]})["x"].to_list() == [1]


def test_explode(apply):
    assert apply({"type": "explode", "input": "items"}, GAPS)["items"].to_list() == ["x", "y", "z"]
    kept = apply({"type": "explode", "input": "items", "output": "item", "keep_empty": True}, GAPS)
    assert kept["item"].to_list() == ["x", "y", "z", None, None]


def test_filter_keeps_order_and_types(apply):
    table = pl.DataFrame(GAPS).with_columns(nothing=None)
    out = apply(
        {"type": "filter", "where": "n >= $least AND s = 'b' -- a comment"}, table, parameters={"least": 1}
    )
    assert out.equals(table[[0, 3]])
    assert out.schema == table.schema


def test_sql_joins_earlier_tables_and_gives_plain_numbers(apply):
    query = "SELECT label, sum(n), 0.5, $day FROM input JOIN names USING (s) GROUP BY ALL;"
    names, parameters = pl.DataFrame({"s": ["b"], "label": ["B"]}), {"day": date(2024, 5, 1), "unused": 1}
    out = apply({"type": "sql", "query": query}, GAPS, tables={"names": names}, parameters=parameters)
    assert out.rows() == [("B", 8, 0.5, date(2024, 5, 1))]
    assert out.dtypes == [pl.String, pl.Int64, pl.Float64, pl.Date]


def test_a_vector_survives_sql(apply):
    table = apply({"type": "tfidf", "input": "items"}, GAPS)
    out = apply({"type": "sql", "query": "FROM input"}, table)
    assert (out.schema, out.rows()) == (table.schema, table.rows())


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM read_csv('{folder}/private.csv')", "cannot reach files"),
        ("COPY input TO '{folder}/out.csv'", "one SELECT"),
        ("SET enable_external_access = true; SELECT 1", "one SELECT"),
        ("SELECT $dya", "no parameter `dya`. Parameters: start"),
        ("FROM rules", "Tables: input"),
        ("SELECT nope FROM input", "nope"),
    ],
)
def test_sql_refusals(apply, tmp_path, query, message):
    (tmp_path / "private.csv").write_text("a\n1\n")
    with pytest.raises(GovernanceError, match=rf"(?s)^train\.before\[0\] \(sql\): .*{message}"):
        apply({"type": "sql", "query": query.format(folder=tmp_path)}, GAPS, parameters={"start": 1})
    assert not (tmp_path / "out.csv").exists()


def test_sql_loads_no_extension_by_itself(apply):
    query = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert apply({"type": "sql", "query": query}, GAPS)["value"].to_list() == ["false", "false"]


def test_lookup_asks_for_the_distinct_keys_and_keeps_every_row(apply):
    asked = []

    def cypher(query, keys):
        asked.append((query, keys))
        return pl.DataFrame({"s": ["b"], "name": ["B"]})

    out = apply({"type": "lookup", "cypher": "RETURN 1", "on": "s"}, GAPS, cypher=cypher)
    assert asked == [("RETURN 1", ["a", "b"])]
    assert out["name"].to_list() == ["B", None, None, "B"]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ({"uid": ["b"]}, "must return a column `s`"),
        ({"s": ["b"], "n": [1]}, "already has"),
        ({"s": [1]}, "Int64"),
    ],
)
def test_lookup_refusals(apply, result, message):
    with pytest.raises(GovernanceError, match=message):
        apply({"type": "lookup", "cypher": "", "on": "s"}, GAPS, cypher=lambda *_, keys: pl.DataFrame(result))


def test_sql_lists_names_and_saturates_counts(apply):
    table = {"names": [None, [], ["a"], ["a", None, "b"], ["a", "b", "c"]], "n": [None, 0, 1, 3, 9]}
    out = apply({"type": "sql", "query": "SELECT listed(names, 2), saturated(n, 3) FROM input"}, table)
    assert out.rows() == [(None, 0), (None, 0), ("a", 0.25), ("a and b", 0.5), ("a, b and 1 more", 0.75)]

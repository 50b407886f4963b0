"""Rows with their lines, bad rows, and the limits."""

import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files import limits
from governance_assets.ingest.files.formats import tables_in
from governance_assets.ingest.files.headers import column_names, match
from governance_assets.ingest.files.text import TextFile
from tests.ingest.files.workbooks import workbook


def rows_of(path, content, size=2):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    batches = list(tables_in(TextFile(path))[0].batches(size=size))
    rows = {line: row for b in batches for line, row in zip(b.lines, b.rows.rows(), strict=True)}
    return rows, {bad.line: bad.reason for b in batches for bad in b.bad}


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.tuples(*[st.text("ab é,;\t|\"'\n\\", max_size=8)] * 2), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, cells, separator):
    rows = [(f"r{n}", *row) for n, row in enumerate(cells)]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("id", "one", "two"), *rows])
    found, bad = rows_of(tmp_path_factory.getbasetemp() / "round.csv", text.getvalue())
    assert ([tuple(cell or "" for cell in row) for row in found.values()], bad) == (rows, {})


@pytest.mark.parametrize(
    ("content", "rows", "bad"),
    [
        ('a,b\n1,"x\ny"\n\n2,z\n', {2: ("1", "x\ny"), 5: ("2", "z")}, []),
        ('a,b\n1,"open\n2,y\n3,z\n', {3: ("2", "y"), 4: ("3", "z")}, [2]),
        ("a,b\n1,x\n2\n3,y,extra\n4,z\n5,w\n", {2: ("1", "x"), 5: ("4", "z"), 6: ("5", "w")}, [3, 4]),
        ('a,b\n1,"say \\"x\\", twice"\n', {2: ("1", 'say "x", twice')}, []),
        ("a|b\n---|---\n1|x\n", {3: ("1", "x")}, []),
        ('{"a": 1}\n{"a": \n[1]\n\n{"a": 2}\n', {1: (1,), 5: (2,)}, [2, 3]),
        ('[\n  {"a": 1},\n  {"a": oops,\n  {"a": 2}\n]\n', {2: (1,), 4: (2,)}, [3]),
        (
            workbook(One=[["Title"], [], ["a", "b"], [1, "x"], [], [2, "y"]]),
            {4: ("1", "x"), 6: ("2", "y")},
            [],
        ),
    ],
    ids=range(8),
)
def test_each_row_has_its_line_and_a_bad_one_stops_no_other(tmp_path, content, rows, bad):
    found, reasons = rows_of(tmp_path / "file", content)
    assert (found, list(reasons)) == (rows, bad)


def test_headers_match_in_any_spelling_and_serve_one_field():
    synonyms = {"time": ["start_time", "time"], "end": ["time"], "user": ["user_name"], "id": ["id"]}
    found = match(["Time", "Start Time (UTC)", "UserName"], synonyms)
    assert found == {"time": "Time", "user": "UserName"}
    assert match(["Start Time (UTC)"], synonyms) == {"time": "Start Time (UTC)"}
    assert column_names(["a", " ", "a"]) == ("a", "column_2", "a_3")


def test_a_cell_over_the_limit_is_a_bad_row(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELL", 10)
    for content in (
        f"a,b\n1,{'x' * 11}\n2,{'x' * 10}\n",
        f'\n{{"b": "{"x" * 11}"}}\n{{"b": "{"x" * 10}"}}\n',
    ):
        rows, bad = rows_of(tmp_path / "file", content)
        assert list(rows) == [3]
        assert "longer than 10 characters" in bad[2]


@pytest.mark.parametrize("depth", [limits.MAX_JSON_DEPTH + 1, 100_000])
def test_json_that_is_too_deep_is_a_bad_row(tmp_path, depth):
    rows, bad = rows_of(tmp_path / "file", '{"a": 1}\n' + '{"a":' * depth + "1" + "}" * depth + "\n")
    assert (list(rows), bad) == ([1], {2: "the JSON is nested more than 100 levels deep"})


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("MAX_LINE", "a,b\n1," + "x" * 99, "line 2: the line is longer than 50"),
        ("MAX_WHOLE_FILE", "[" + '{"a": 1},' * 20 + "]", "may hold 50 bytes"),
        ("MAX_COLUMNS", "{" + ",".join(f'"k{n}": 1' for n in range(51)) + "}", "more than 50 different keys"),
        ("MAX_COLUMNS", (",".join(f"k{n}" for n in range(51)) + "\n") * 2, "more than 50 columns"),
        ("FREE_EXPANSION", gzip.compress(b"a,b\n" * 1_000_000), "unpacks to over 500 times"),
    ],
    ids=range(5),
)
def test_a_file_beyond_a_limit_is_refused(tmp_path, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 50)
    with pytest.raises(GovernanceError, match=message):
        rows_of(tmp_path / "file", content)

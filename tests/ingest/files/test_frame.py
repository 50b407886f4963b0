"""One table, saved in many ways, always gives the same frame."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pyarrow as pa
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.frame import read_frame
from tests.ingest.files.workbooks import workbook

CLEAN = "id,name,amount,day\n1,Café,1234.5,2024-03-14\n2,two,-20.25,2024-11-02\n"
COLUMNS = ["id", "name", "amount", "day"]
ROWS = [(1, "Café", 1234.5, date(2024, 3, 14)), (2, "two", -20.25, date(2024, 11, 2))]
OBJECTS = [dict(zip(COLUMNS, (*row[:3], str(row[3])), strict=True)) for row in ROWS]
CELLS = [line.split(",") for line in CLEAN.splitlines()]


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def parquet(frame):
    frame.write_parquet(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "clean": CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ")},
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Sales report\nExported,2024-12-01\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2", "\n\n,,,\n2") + ",,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header again": CLEAN.replace("\n2", "\nid,name,amount,day\n2"),
    "comments": "# exported\n" + CLEAN + "# end\n",
    "german": "id;name;amount;day\n1;Café;1.234,50;14.03.2024\n2;two;-20,25;02.11.2024\n",
    "american": 'id,name,amount,day\n1,Café,"1,234.50",3/14/2024\n2,two,(20.25),11/2/2024\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(**{"a.csv": CLEAN, "__MACOSX/._a.csv": "x"}),
    "json lines": "".join(json.dumps(row) + "\n" for row in OBJECTS),
    "json array": json.dumps(OBJECTS, indent=2),
    "json answer": json.dumps({"count": 2, "rows": OBJECTS}),
    "parquet": parquet(pl.DataFrame(ROWS, COLUMNS, orient="row")),
    "xlsx": workbook(Notes=[["Read me"]], Sales=[["Sales report"], [], *CELLS]),
}


def frame_of(tmp_path, content, **options):
    (path := tmp_path / "export.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_frame(path, **options)


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_frame(tmp_path, form):
    frame = frame_of(tmp_path, SAVED[form])
    assert (frame.columns, frame.rows()) == (COLUMNS, ROWS)
    assert frame.dtypes == [pl.Int64, pl.String, pl.Float64, pl.Date]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["007", "12"], ["007", "12"]),
        (["+4930123", "+4930124"], ["+4930123", "+4930124"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["1", "n/a", "#DIV/0!"], [1, None, None]),
        (["NA", "DE"], ["NA", "DE"]),
        (["TRUE", "false"], [True, False]),
        (["1e3", "2.5"], [1000.0, 2.5]),
        (["1,234", "2,500"], ["1,234", "2,500"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["2024-03-05T10:00:00+01:00"], [datetime(2024, 3, 5, 9, tzinfo=UTC)]),
    ],
)
def test_a_column_is_typed_only_if_nothing_is_lost(tmp_path, cells, values):
    text = "name;value\n" + "".join(f"x;{cell}\n" for cell in cells)
    assert frame_of(tmp_path, text)["value"].to_list() == values


def test_an_ambiguous_date_needs_the_option(tmp_path):
    text = "id,day\n1,03/04/2024\n"
    with pytest.raises(GovernanceError, match=r"line 2: `03/04/2024`.*date_order"):
        frame_of(tmp_path, text)
    assert frame_of(tmp_path, text, date_order="dmy")["day"][0] == date(2024, 4, 3)


def test_nested_values_become_dotted_columns(tmp_path):
    rows = [{"job": {"id": 1}}, {"job": {"id": 2}}]
    for content in (json.dumps(rows), parquet(pl.DataFrame(rows))):
        assert frame_of(tmp_path, content).to_dict(as_series=False) == {"job.id": [1, 2]}


def test_text_gives_numbered_lines(tmp_path):
    assert frame_of(tmp_path, "a,b\r\nc\r\n", format="text").rows() == [(1, "a,b"), (2, "c")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "3,a,b,c,d\n", "line 4: the row has 5 cells and the header has 4"),
        (CLEAN + '3,"open,1,2\n', "line 4: a quote is not closed"),
        ("", "no header row"),
        (bytes(range(32)) * 20, "not text"),
        (SAVED["gzip"][:-12], "damaged, cut short"),
        (SAVED["parquet"][:-12], "cannot be read as Parquet"),
        (zipped(a="1", b="2"), "holds 2 files"),
        (zipped(**{"[Content_Types].xml": "x"}), "cannot be read as a workbook"),
        ('[{"a": 1},\n{"a": 2}', "line 2: the JSON array is not closed"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "file",
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, message):
    with pytest.raises(GovernanceError, match=f"export.csv.*{message}"):
        frame_of(tmp_path, content)

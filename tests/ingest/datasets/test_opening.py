import gzip
import sqlite3
from contextlib import closing
from datetime import date, datetime

import duckdb
import polars as pl
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.datasets import opened
from tests.tiers import needing

PLAIN = 'id,code,note,price,day\n1,007,N/A,1.5,2024-03-05\n2,010,"",2,2024-03-06\n3,,"é\nb",,\n'
ROWS = [
    (1, "007", "N/A", 1.5, date(2024, 3, 5)),
    (2, "010", None, 2, date(2024, 3, 6)),
    (3, None, "é\nb", None, None),
]
SAVED = {
    "plain": PLAIN.encode(),
    "mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "windows": PLAIN.replace("\n", "\r\n").encode("cp1252"),
    "crlf": PLAIN.replace("\n", "\r\n").replace("é\r", "é").encode(),
    "packed": gzip.compress(PLAIN.encode()),
    "titled": f"Monthly report\n\n{PLAIN}".encode(),
    "european": PLAIN.replace(",", ";").replace("1.5", "1,5").encode(),
    "trailing separator": PLAIN.replace("\n", ",\n").replace("é,", "é").encode(),
    "trailing separators, utf-16": PLAIN.replace("\n", ",,\n").replace("é,,", "é").encode("utf-16"),
    "empty rows": f"{PLAIN},,,,\n\n".encode(),
    "header twice": f"{PLAIN}id,code,note,price,day\n".encode(),
}


def content(location, **options):
    with opened(location, **options) as dataset:
        return {t.name: dataset.connection.execute(f"FROM {t.relation}").fetchall() for t in dataset.tables}


@pytest.mark.parametrize("saved", SAVED)
def test_a_csv_file_reads_alike_however_it_was_saved(tmp_path, saved):
    (path := tmp_path / "it's [new].csv").write_bytes(SAVED[saved])
    assert content(path) == {"it's [new]": ROWS}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_without_a_header_the_first_row_and_its_copies_are_data(tmp_path, encoding):
    (path := tmp_path / "t.csv").write_text("a,1,\na,1,\nb,2,x\n", encoding)
    assert content(path, header=False) == {"t": [("a", 1, None), ("a", 1, None), ("b", 2, "x")]}


@pytest.mark.parametrize(
    ("usual", "last", "type"),
    [
        ("1", "007", "VARCHAR"),
        ("1", "1.5", "DOUBLE"),
        ("1", "9" * 20, "VARCHAR"),
        ("", "5", "BIGINT"),
        ("2024-02-28", "2024-02-30", "VARCHAR"),
    ],
)
def test_the_last_row_has_a_say_in_the_type(tmp_path, usual, last, type):
    (path := tmp_path / "t.csv").write_text("a,b\n" + f"x,{usual}\n" * 500 + f"x,{last}\n")
    with opened(path) as dataset:
        assert dataset.tables[0].columns["b"] == type
    assert str(content(path)["t"][-1][1]) == last


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("25/03/2024", date(2024, 3, 25)),
        ("3/25/2024", date(2024, 3, 25)),
        ("05.03.2024", date(2024, 3, 5)),
        ("2024/03/05", date(2024, 3, 5)),
        ("05/03/2024", "05/03/2024"),
        ("1,200", "1,200"),
    ],
)
def test_what_has_two_meanings_stays_text(tmp_path, written, value):
    (path := tmp_path / "t.tsv").write_text(f"a\tb\nx\t{written}\n")
    assert content(path) == {"t": [("x", value)]}


def test_a_bad_row_and_a_bad_file_are_named_and_the_rest_is_read(tmp_path):
    (tmp_path / "t.csv").write_text("a,A\n1,2\n3,4,5\n6,7\n8,9\n1,1\n")
    (tmp_path / "broken.parquet").write_bytes(b"PAR1 and no more")
    with opened(tmp_path) as dataset:
        (table,) = dataset.tables
        assert (list(table.columns), table.rows_per_file) == (["a", "A_2"], [4])
        assert [reject.line for reject in table.rejects] == [3]
        assert "broken.parquet" in dataset.left_out[0]


def test_a_folder_gives_files_partitions_and_pieces_their_tables(tmp_path):
    files = [
        "sales/year=2023/a.parquet",
        "sales/year=2024/a.parquet",
        "log/part-0.parquet",
        "log/part-1.parquet",
    ]
    for number, name in enumerate([*files, "eu/staff.parquet", "us/staff.parquet"]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame({"n": [str(number)]}).write_parquet(tmp_path / name)
    (tmp_path / "README.md").write_text("notes")
    assert content(tmp_path) == {
        "sales": [("0", 2023), ("1", 2024)],
        "log": [("2",), ("3",)],
        "eu.staff": [("4",)],
        "us.staff": [("5",)],
    }


def test_a_folder_without_data_is_refused(tmp_path):
    (tmp_path / "README.md").write_text("notes")
    with pytest.raises(GovernanceError, match="no CSV or Parquet file"):
        content(tmp_path)


STATEMENTS = (
    "CREATE TABLE items (id integer, code varchar(9), price decimal(6, 2), seen timestamp NULL)",
    "INSERT INTO items VALUES (1, '42', 1.5, '2024-03-05 10:00:00'), (2, '', NULL, NULL), (3, NULL, 2, NULL)",
    "CREATE TABLE unused (id integer)",
    "CREATE VIEW cheap AS SELECT id FROM items",
)
STORED = {
    "items": [
        (1, "42", 1.5, datetime.fromisoformat("2024-03-05 10:00")),
        (2, "", None, None),
        (3, None, 2, None),
    ],
    "unused": [],
}


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
def test_a_database_file_is_read_and_left_as_it_was(tmp_path, connect):
    with closing(connect(path := tmp_path / "shop.db")) as database:
        for statement in STATEMENTS:
            database.execute(statement)
        database.commit()
    before = path.read_bytes()
    assert content(path) == STORED
    assert path.read_bytes() == before


@pytest.mark.parametrize("engine", [needing("postgres"), needing("mariadb")])
def test_a_server_is_read(request, engine):
    server = request.getfixturevalue(engine)
    server.run("CREATE DATABASE profiled")
    server.run(*STATEMENTS, database="profiled")
    assert content(server.url("profiled")) == STORED


def test_a_table_that_the_user_may_not_read_is_left_out(postgres):
    postgres.run("CREATE DATABASE guarded")
    postgres.add_user("profiler", "")
    postgres.run(*STATEMENTS, "GRANT SELECT ON unused TO profiler", database="guarded")
    with opened(postgres.url("guarded", "profiler")) as dataset:
        assert [(table.name, table.columns) for table in dataset.tables] == [("unused", {"id": "BIGINT"})]
        assert "table items: permission denied" in dataset.left_out[0]
        assert postgres.password not in dataset.label + dataset.left_out[0]


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("1|a|\n2|b|\n", False, [(1, "a"), (2, "b")]),
        ("id,name\n1,a,\n2,b,\n", True, [(1, "a"), (2, "b")]),
        ("id,name,\n1,a,\n2,b,x\n", True, [(1, "a", None), (2, "b", "x")]),
        ("id,name,note\n1,a,\n2,b,\n", True, [(1, "a", None), (2, "b", None)]),
    ],
)
def test_a_last_column_needs_a_name_or_a_value(tmp_path, text, header, rows):
    (path := tmp_path / "t.csv").write_text(text)
    assert content(path, header=header) == {"t": rows}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("x,a@example.org\ny,b@example.org\n", ["column_1", "column_2"]),
        ("day,a@example.org\nMonday,3\n", ["day", "a@example.org"]),
    ],
)
def test_an_address_above_addresses_is_no_header(tmp_path, text, columns):
    (path := tmp_path / "t.csv").write_text(text)
    with opened(path) as dataset:
        assert list(dataset.tables[0].columns) == columns

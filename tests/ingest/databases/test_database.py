import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.databases.address import address_of
from governance_assets.ingest.databases.database import ForeignKey, opened
from tests.tiers import needing

ENGINES = {"sqlite": sqlite3, "duckdb": duckdb}


def tables_of(location):
    with opened(address_of(location)) as database:
        return {table.name: table for table in database.tables()}


def refusal_of(location):
    with pytest.raises(GovernanceError) as refusal:
        tables_of(location)
    assert "\n" not in str(refusal.value)
    return str(refusal.value)


def database_file(path, engine, *statements):
    with closing(ENGINES[engine].connect(path)) as connection:
        for statement in statements:
            connection.execute(statement)
    return path


@pytest.fixture(params=[needing("postgres"), needing("mariadb")])
def server(request):
    return request.getfixturevalue(request.param)


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(server):
    message = refusal_of(server.url().replace(server.password, "s3cret@/#é"))
    assert "the login was refused" in message
    assert "s3cret" not in message


def test_a_missing_database_is_named(server):
    message = refusal_of(server.url("no_such"))
    assert "Check the database's name" in message
    assert server.password not in message


def test_an_unknown_parameter_is_not_repeated(server):
    message = refusal_of(server.url() + "?password=a&s3cret=b")
    assert "unknown parameter" in message
    assert "s3cret" not in message


def test_the_password_may_come_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", server.password)
    monkeypatch.setenv("MYSQL_PWD", server.password)
    assert tables_of(server.url().replace(f":{server.password}", "")) == tables_of(server.url())


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_server_that_is_away(scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}/db"
        message = refusal_of(f"{scheme}://u:s3cret@{place}")
    assert message.startswith(f"{scheme}://u@{place}: the server cannot be reached")
    assert "s3cret" not in message


def test_a_server_refuses_writes_even_from_its_administrator(server):
    server.run("CREATE DATABASE untouched")
    with pytest.raises(GovernanceError, match=r"(?i)read.only"):  # noqa: SIM117
        with opened(address_of(server.url("untouched"))) as database:
            database._connection.cursor().execute("CREATE TABLE t (a int)")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_file_is_left_as_it_was(engine, tmp_path):
    first = ["PRAGMA journal_mode = WAL"] if engine == "sqlite" else []
    path = database_file(tmp_path / "shop.db", engine, *first, "CREATE TABLE t (a int)")
    before = path.read_bytes()
    with pytest.raises(GovernanceError, match=r"read.?only"), opened(address_of(path)) as database:
        database._connection.execute("DROP TABLE t")
    assert list(tables_of(path)) == ["t"]
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_file_that_was_cut_short(engine, tmp_path):
    path = database_file(tmp_path / "shop.db", engine, "CREATE TABLE t (a int)")
    path.write_bytes(path.read_bytes()[:200])
    assert "copied whole" in refusal_of(path)


def test_a_duckdb_file_that_another_program_writes(tmp_path):
    path = database_file(tmp_path / "shop.duckdb", "duckdb", "CREATE TABLE t (a int)")
    hold = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, path], **pipes) as writer:
        writer.stdout.readline()
        assert "open for writing" in refusal_of(path)


def test_sqlite_shows_what_a_running_program_has_committed(tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as application:
        application.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (a)")
        assert list(tables_of(tmp_path / "app.db")) == ["t"]


def test_sqlite_with_loose_ends(tmp_path):
    tables = tables_of(
        database_file(
            tmp_path / "app.db",
            "sqlite",
            "CREATE TABLE Parent (Id INTEGER PRIMARY KEY AUTOINCREMENT, twice AS (Id * 2))",
            "CREATE TABLE child (a REFERENCES PARENT, b REFERENCES parent (ID), c REFERENCES gone)",
            "CREATE UNIQUE INDEX on_expression ON child (a, lower(b))",
            "CREATE UNIQUE INDEX on_some ON child (a) WHERE b > 0",
            "CREATE VIEW broken AS SELECT x FROM gone",
            "CREATE VIRTUAL TABLE notes USING fts5(body)",
        )
    )
    assert {name: [column.name for column in table.columns] for name, table in tables.items()} == {
        "Parent": ["Id", "twice"],
        "child": ["a", "b", "c"],
        "broken": [],
        "notes": ["body"],
    }
    assert tables["child"].unique_keys == []
    assert sorted(tables["child"].foreign_keys, key=lambda key: key.columns) == [
        ForeignKey(["a"], "", "Parent", ["Id"]),
        ForeignKey(["b"], "", "Parent", ["Id"]),
        ForeignKey(["c"], "", "gone", []),
    ]


def test_duckdb_with_loose_ends(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n")
    path = database_file(
        tmp_path / "lake.duckdb",
        "duckdb",
        f"CREATE VIEW outside AS FROM '{tmp_path}/rows.csv'",
        'CREATE TABLE t ("A b" text, c text); CREATE TABLE gone (x int)',
        'CREATE UNIQUE INDEX i ON t ("A b", c); CREATE UNIQUE INDEX e ON t (lower(c))',
        "CREATE VIEW broken AS FROM gone; DROP TABLE gone",
    )
    (tmp_path / "rows.csv").unlink()
    tables = tables_of(path)
    assert list(tables) == ["broken", "outside", "t"]
    assert tables["t"].unique_keys == [["A b", "c"]]


def test_postgres_with_partitions_and_indexes_that_make_no_key(postgres):
    postgres.run("CREATE DATABASE parted")
    postgres.run(
        "CREATE TABLE events (old int, id int PRIMARY KEY, a text, b text) PARTITION BY RANGE (id)",
        "ALTER TABLE events DROP COLUMN old",
        "CREATE TABLE events_1 PARTITION OF events DEFAULT",
        "CREATE TABLE notes (event int REFERENCES events, a text, b text, UNIQUE (b, a) INCLUDE (event))",
        "CREATE UNIQUE INDEX ON notes (lower(a)); CREATE UNIQUE INDEX ON notes (a) WHERE b IS NULL",
        "CREATE MATERIALIZED VIEW counts AS SELECT count(*) FROM notes",
        "CREATE EXTENSION pg_buffercache",
        database="parted",
    )
    postgres.add_user("no_rights", rights="")
    tables = tables_of(postgres.url("parted", "no_rights"))
    kinds = {"counts": "materialized view", "events": "table", "events_1": "table", "notes": "table"}
    assert {name: table.kind for name, table in tables.items()} == kinds
    assert [column.name for column in tables["events"].columns] == ["id", "a", "b"]
    assert tables["notes"].unique_keys == [["b", "a"]]
    assert tables["notes"].foreign_keys == [ForeignKey(["event"], "public", "events", ["id"])]

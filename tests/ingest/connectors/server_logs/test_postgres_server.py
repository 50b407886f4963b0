"""Logs that a real PostgreSQL wrote while the test ran statements of its own choosing."""

import gzip
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

import polars as pl
import psycopg
import pytest

from tests.ingest.connectors.outputs import identities, read

REPORT = 'SELECT id,\n\t"note"\r\nFROM orders -- LOG:  statement: no\n\nWHERE note <> \'café, "x"\''
BOUND = "SELECT id FROM orders WHERE note = $1"
# The statement, its schema, its role, and whether it failed.
EXPECTED = [
    ('SET search_path TO "$user", Sales, public', "sales", None, False),
    (REPORT.replace("\r", ""), "sales", None, False),
    *[(BOUND, "sales", None, False)] * 3,
    ("SELECT 1 / (id - 1) FROM orders", "sales", None, True),
    ("SELECT * FROM missing WHERE id = $1", "sales", None, True),
    ("SELECT FROM WHERE", "sales", None, True),
    *[("SELECT note FROM orders WHERE id = $1", "sales", None, False)] * 2,
    ("SET ROLE nobody_has_this", "sales", "nobody_has_this", True),
    ("SET ROLE log_reader", "sales", "log_reader", False),
    ("BEGIN", "sales", "log_reader", False),
    ("SET LOCAL search_path = public", "public", "log_reader", False),
    ("COMMIT", "sales", "log_reader", False),
    ("SELECT count(*) FROM orders", "sales", "log_reader", False),
    ("DISCARD ALL", None, None, False),
    ("ALTER ROLE log_owner PASSWORD 'typed-secret'", None, None, False),
]
SETTINGS = {
    "as it begins": {},
    "as it ends": {
        "log_statement": "none",
        "log_min_duration_statement": 0,
        "log_timezone": "Asia/Kathmandu",
    },
    "both, verbosely": {
        "log_min_duration_statement": 0,
        "log_connections": "on",
        "log_disconnections": "on",
        "log_error_verbosity": "verbose",
        "log_timezone": "America/New_York",
    },
}


@pytest.fixture(scope="module")
def server(postgres):
    postgres.add_user("log_analyst")
    postgres.add_user("log_reader")
    postgres.add_user("log_owner")
    postgres.run("CREATE DATABASE log_shop")
    postgres.run(
        "CREATE SCHEMA sales", "CREATE TABLE sales.orders AS SELECT 1 id, 'a' note", database="log_shop"
    )
    return postgres


def work(server):
    with server.connect("log_shop", "log_analyst") as connection:

        def run(sql, *values, prepare=False):
            with suppress(psycopg.ProgrammingError, psycopg.DataError):
                connection.execute(sql, values or None, prepare=prepare)

        run(EXPECTED[0][0])
        run(REPORT)
        run("")
        for prepare in (False, True, True):
            run(BOUND.replace("$1", "%s"), "bound-secret\nLOG:  statement: SELECT 2", prepare=prepare)
        run("SELECT 1 / (id - 1) FROM orders")
        run("SELECT * FROM missing WHERE id = %s", 1)
        run("SELECT FROM WHERE")
        run("PREPARE one (int) AS SELECT note FROM orders WHERE id = $1")
        run("EXECUTE one (1)")
        run("EXECUTE one (2)")
        for sql, *_ in EXPECTED[10:]:
            connection.pgconn.exec_(sql.encode())  # psycopg would add a DEALLOCATE of its own.


@pytest.fixture(scope="module", params=SETTINGS)
def logs(request, server, tmp_path_factory):
    began = datetime.now(UTC).replace(microsecond=0)
    with server.logged(tmp_path_factory.mktemp("logs"), **SETTINGS[request.param]) as paths:
        work(server)
    return paths, began, datetime.now(UTC)


def own(log):
    """The fixture's own session logs a few statements too."""
    log.rows = [row for row in log.rows if row["user"] != "postgres"]
    return log


@pytest.mark.parametrize("format", ["stderr", "csvlog", "jsonlog"])
def test_each_execution_is_found_once_with_its_circumstances(logs, format):
    paths, began, ended = logs
    log = own(read(paths[format]))
    assert (log.output.kind, log.output.context.dialect, log.rejects) == ("postgres_log", "postgres", {})
    found = [(sql.replace("\r", ""), *rest) for sql, *rest in log.values("sql", "schema", "role", "failed")]
    assert found == EXPECTED
    assert set(log.values("user", "database")) == {("log_analyst", "log_shop")}
    assert len(set(log.values("session")) - {None}) == 1
    assert all(began <= row["time"] <= ended for row in log.rows)


def test_the_three_formats_of_one_log_are_the_same_executions(logs):
    stderr, csvlog, jsonlog = map(identities, logs[0].values())
    assert len(set(stderr)) == len(stderr) >= len(EXPECTED)
    assert stderr == csvlog == jsonlog


@pytest.mark.parametrize("format", ["stderr", "csvlog", "jsonlog"])
def test_exports_that_overlap_add_up_to_the_whole(logs, format, tmp_path):
    whole = logs[0][format]
    lines = whole.read_text().splitlines(keepends=True)
    start, end = (
        next(n for n, line in enumerate(lines) if word in line) for word in ("PREPARE one", "count(*)")
    )
    first = identities(tmp_path / "first", "".join(lines[:end]))
    second = identities(tmp_path / "second", "".join(lines[start:]))
    assert set(first) & set(second)
    assert sorted({*first, *second}) == identities(whole)


@pytest.mark.parametrize(
    ("prefix", "connections"),
    [
        ("%t [%p]: [%l-1] user=%u,db=%d,app=%a,client=%h ", "off"),
        ("%t:%r:%u@%d:[%p]:", "off"),
        ("%t [%p-%l] %q%u@%d ", "off"),
        ("%n|%c|%e|db=%d|usr=%u|%s|", "off"),
        ("< %m %q%u@%h/%d %p >", "off"),
        ("%t-%c-", "on"),
        ("%m %d %u %p %v %x ", "on"),
    ],
)
def test_a_prefix_is_understood_without_being_told(server, tmp_path, prefix, connections):
    began = datetime.now(UTC).replace(microsecond=0)
    with server.logged(tmp_path, log_line_prefix=prefix, log_connections=connections) as paths:
        work(server)
    log = read(paths["stderr"])
    log.rows = [row for row in log.rows if row["user"] == "log_analyst"]
    assert log.values("sql", "schema", "role", "failed") == EXPECTED
    assert set(log.values("database")) == {"log_shop"}
    assert len(set(log.values("session")) - {None}) == 1
    assert all(began <= row["time"] <= datetime.now(UTC) for row in log.rows)


def test_sessions_that_take_turns_keep_their_own_settings(server, tmp_path):
    with (
        server.logged(tmp_path) as paths,
        server.connect("log_shop", "log_analyst") as first,
        server.connect("log_shop", "log_reader") as second,
    ):
        first.execute("SET search_path = sales")
        for connection in (second, first, second):
            connection.execute("SELECT 1")
    assert Counter(own(read(paths["stderr"])).values("user", "schema")) == {
        ("log_analyst", "sales"): 2,
        ("log_reader", None): 2,
    }


def test_the_command_links_a_packed_log_and_keeps_no_secret(server, tmp_path, local_home, governance):
    with server.logged(tmp_path) as paths:
        work(server)
    text = paths["stderr"].read_bytes()
    assert b"bound-secret" in text
    assert b"typed-secret" in text
    (tmp_path / "postgresql.log.1.gz").write_bytes(gzip.compress(text))
    first, second = governance.json("ingest", "postgresql.log.1.gz", "postgresql.csv")
    assert first["read"] == first["loaded"] + first["rejected"] >= len(EXPECTED)
    assert (second["loaded"], second["duplicates"]) == (0, first["loaded"])
    read_by = "MATCH (p:Person)-[:ISSUED]->()-[:READS]->(t:Table) RETURN DISTINCT p.name AS p, t.name AS t"
    assert {"p": "log_analyst", "t": "log_shop.sales.orders"} in governance.json("cypher", read_by)
    stored = [str(pl.read_parquet(file).rows()) for file in local_home.path.rglob("*.parquet")]
    assert "orders" in "".join(stored)
    assert "-secret" not in "".join(stored)


@pytest.mark.parametrize(
    "beside", [{"log_statement": "none"}, {}, {"log_statement": "none", "log_min_duration_statement": 0}]
)
def test_pgaudit_counts_each_statement_once_whatever_else_is_logged(auditing_postgres, tmp_path, beside):
    server, join = auditing_postgres, "SELECT a.\"x\", 'y'\nFROM audited a JOIN audited_too b USING (x)"
    ran = [join, join, "SELECT audited_count()", "SELECT 1 / (x - 1) FROM audited", "SELECT * FROM missing"]
    settings = {"pgaudit.log": "read", "pgaudit.log_relation": "on", "pgaudit.log_catalog": "off", **beside}
    with server.logged(tmp_path, **settings) as logs, server.connect(user="audited_user") as connection:
        for statement in ran:
            with suppress(psycopg.Error):
                connection.execute(statement)
    for path in logs.values():
        found = [one for one in read(path).values("user", "sql", "failed") if one[0] == "audited_user"]
        inner = [sql for _, sql, _ in found if sql not in ran]
        assert [one[1:] for one in found if one[1] in ran] == [(sql, n > 2) for n, sql in enumerate(ran)]
        assert inner == ["SELECT count(*) FROM audited_too"]


@pytest.fixture(scope="module")
def auditing_postgres(postgres):
    if not postgres.run("SELECT 1 FROM pg_settings WHERE name = 'pgaudit.log'"):
        pytest.skip("pgAudit is not installed")
    postgres.add_user("audited_user")
    postgres.run(
        "CREATE TABLE audited AS SELECT 1 AS x; CREATE TABLE audited_too AS SELECT 1 AS x",
        "CREATE FUNCTION audited_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM audited_too'",
    )
    return postgres

"""What becomes of a log: one query for many statements, each execution once, and no secret."""

import os
from datetime import UTC, date, datetime

from governance_assets.pipeline.forget import forget
from tests.graph.contents import contents, rows
from tests.ingest.loading import all_kept, counts, load, write

RUNS = "MATCH ()-[i:ISSUED]->() RETURN sum(i.runs)"


def log(*lines, header="sql,user,time"):
    return "\n".join((header, *lines)) + "\n"


def ran(hour, user="analyst_01", sql="SELECT a FROM t"):
    return f'"{sql}",{user},2024-03-01 {hour:02}:00:00'


def test_statements_that_differ_in_values_and_layout_are_one_query(local_graph, tmp_path):
    lines = [
        ran(9, sql="SELECT a FROM t WHERE b IN (1, 2)"),
        ran(10, sql="select  A\nfrom T /* mine */ where b in (3, 4, 5);"),
        ran(10, "analyst_02", "SELECT a FROM t WHERE b IN (6, 7)"),
        ran(9, "", "SELECT a FROM t WHERE b IN (8, 9)").replace("03-01", "03-02"),
    ]
    load(local_graph, write(tmp_path / "log.csv", log(*lines)))
    assert rows(local_graph, "MATCH (q:Query) RETURN count(q)") == {(1,)}
    assert rows(local_graph, "MATCH (p)-[i:ISSUED]->() RETURN p.name, i.day, i.runs") == {
        ("analyst_01", date(2024, 3, 1), 2),
        ("analyst_02", date(2024, 3, 1), 1),
        ("anonymous", date(2024, 3, 2), 1),
    }


def test_overlapping_exports_count_each_execution_once(local_graph, tmp_path):
    first = write(tmp_path / "first.csv", log(ran(8), ran(9), ran(9)))
    second = write(tmp_path / "second.csv", log(ran(9), ran(9), ran(9), ran(10)))
    assert counts(load(local_graph, first)) == (3, 3, 0, 0)
    position = local_graph.journal.position
    assert counts(load(local_graph, first)) == (3, 0, 3, 0)
    assert local_graph.journal.position == position
    assert counts(load(local_graph, second)) == (4, 2, 2, 0)
    assert rows(local_graph, RUNS) == {(5,)}
    forget(local_graph, "first.csv", "steward_01")
    assert rows(local_graph, RUNS) == {(4,)}


def test_an_id_identifies_an_execution(local_graph, tmp_path):
    lines = [f"{ran(9)},q1", f"{ran(9)},q2", f"{ran(9, sql='select a from t')},q1"]
    file = write(tmp_path / "log.csv", log(*lines, header="sql,user,time,query_id"))
    assert counts(load(local_graph, file)) == (3, 2, 1, 0)


def test_a_rotated_log_erases_nothing(local_graph, tmp_path):
    for hour in (8, 9):
        load(local_graph, write(tmp_path / "log.csv", log(ran(hour))))
    assert rows(local_graph, RUNS) == {(2,)}


def test_undated_statements_keep_the_date_that_their_file_first_had(local_graph, tmp_path):
    file = write(tmp_path / "log.csv", "sql\nSELECT a FROM t\n")
    for day in (5, 6):
        os.utime(file, (stamp := datetime(2024, 3, day, 12, tzinfo=UTC).timestamp(), stamp))
        load(local_graph, file)
    assert rows(local_graph, "MATCH ()-[i:ISSUED]->() RETURN i.day, i.runs") == {(date(2024, 3, 5), 1)}


def test_no_literal_comment_or_password_is_kept(local_graph, tmp_path):
    statements = [
        "SELECT a FROM t WHERE mail = 'hunter2' AND card = 4111111111111111 -- hunter2",
        "INSERT INTO u SELECT concat(a, 'hunter2') AS b /* hunter2 */ FROM t",
        "INSERT INTO u VALUES (4111111111111111, $$hunter2$$, E'hunter2')",
        "CREATE USER etl WITH PASSWORD 'hunter2'",
        "ALTER USER etl IDENTIFIED BY hunter2",
        "COPY t FROM 's3://lake/t' CREDENTIALS 'aws_secret_access_key=hunter2'",
        "SELECT a FROM t WHERE ((( b = 'hunter2' GROUP",
        "SELECT a FROM t WHERE b = 'hunter2",
        "SELECT 'hunter2' FROM t",
        "my password is hunter2",
    ]
    view = "CREATE TABLE t (a text DEFAULT 'hunter2');\n"
    view += "CREATE VIEW v AS SELECT a || 'hunter2' AS b FROM t; -- hunter2"
    report = load(
        local_graph,
        write(tmp_path / "log.csv", log(*(ran(9, sql=sql) for sql in statements))),
        write(tmp_path / "schema.sql", view),
        options={"dialect": "postgres"},
    )
    assert counts(report) == (12, 11, 0, 1)
    kept = all_kept(local_graph.home) + str(contents(local_graph)) + str(report)
    assert "WHERE mail = ?" in kept
    assert [secret for secret in ("hunter2", "4111111111111111") if secret in kept.lower()] == []

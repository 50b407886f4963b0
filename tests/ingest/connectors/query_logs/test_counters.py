"""Exports of running totals."""

import os
from datetime import UTC, datetime

import pytest

from tests.graph.contents import rows
from tests.ingest.connectors.outputs import read
from tests.ingest.loading import counts, csv_text, runs, write

BY_DAY = "MATCH ()-[i:ISSUED]->(:Query)-[:READS]->(:Table {name: 'loans'}) RETURN i.day, i.runs"


def export(path, calls, day=1, second=0):
    counted = [(10, 1, "SELECT fee FROM loans WHERE id = $1", calls), (10, 2, "SELECT 1 FROM members", 7)]
    write(path, csv_text("userid queryid query calls", *counted))
    os.utime(path, (at := datetime(2024, 3, day, 12, 0, second, tzinfo=UTC).timestamp(), at))
    return path


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_each_export_adds_its_difference_in_any_order(tmp_path, load, local_graph, order):
    files = [export(tmp_path / f"{day}.csv", calls, day) for day, calls in ((1, 100), (2, 130), (3, 20))]
    notes = [" ".join(load(files[n]).inputs[0].notes) for n in order]
    assert {(day.day, count) for day, count in rows(local_graph, BY_DAY)} == {(1, 100), (2, 30), (3, 20)}
    if order == (0, 1, 2):
        assert ["reset" in note for note in notes] == [False, False, True]
        assert "other exports: 30." in notes[1]
    assert counts(load(export(tmp_path / "copy of 1.csv", 100, day=4))) == (2, 0, 2, 0)
    assert runs(local_graph) == {"loans": 150, "members": 7}


def test_files_that_were_copied_together_are_not_taken_for_a_reset(tmp_path, load, local_graph):
    load(export(tmp_path / "first.csv", 100, second=2))
    load(export(tmp_path / "second.csv", 130, second=1))
    assert runs(local_graph)["loans"] == 130


def test_query_store(tmp_path):
    sql = "SELECT [fee] FROM [dbo].[loans] WHERE [id]=@P1"
    counted = [
        (4, f"(@P1 int,@P2 decimal(9,2)){sql}", "1,200", "2024-03-01 10:00:00.1230000 +01:00", "Regular"),
        (4, f"(@P1 int,@P2 decimal(9,2)){sql}", "5", "2024-03-02 10:00:00.0000000 +00:00", "Regular"),
        (5, f"({sql})", "2", "2024-03-02 10:00:00.0000000 +00:00", "Aborted"),
        (6, sql, "1.2E+07", "2024-03-02 10:00:00.0000000 +00:00", "Regular"),
    ]
    header = "query_id query_sql_text count_executions last_execution_time execution_type_desc"
    log = read(tmp_path / "store.csv", csv_text(header, *counted))
    assert log.values("sql", "runs", "failed") == [(sql, 1200, False), (sql, 5, False), (f"({sql})", 2, True)]
    assert (log.output.context.dialect, list(log.rejects)) == ("tsql", [5])


def test_oracle_s_child_cursors_add_up(tmp_path):
    sql = "SELECT fee FROM loans"
    counted = [
        (sql[:9], sql, "a1", n, schema) for n, schema in ((4, "LIB"), (5, "LIB"), (0, "HR"), (9, "SYS"))
    ]
    log = read(
        tmp_path / "v.csv", csv_text("SQL_TEXT SQL_FULLTEXT SQL_ID EXECUTIONS PARSING_SCHEMA_NAME", *counted)
    )
    assert (log.values("sql", "schema", "runs"), log.output.skipped) == ([(sql, "LIB", 9)], 3)


@pytest.mark.parametrize("more", [{}, {"mean_exec_time": 0.5}])
def test_a_few_columns_of_pg_stat_statements_are_enough(tmp_path, more):
    row = {"query": "SELECT a FROM t", "calls": 70, **more}
    assert read(write(tmp_path / "top.json", [row])).values("runs") == [70]


def test_a_table_of_snapshots_is_not_added_up(tmp_path, load, local_graph):
    taken = [(7, "SELECT a FROM t", calls, f"2024-03-0{day}") for day, calls in ((1, 10), (2, 25), (3, 4))]
    load(write(tmp_path / "history.csv", csv_text("queryid query calls captured_at", *taken)))
    assert runs(local_graph) == {"t": 29}


def test_oracle_s_time_with_a_slash(tmp_path):
    text = csv_text("SQL_FULLTEXT EXECUTIONS LAST_ACTIVE_TIME", ("SELECT a FROM t", 3, "2024-03-01/09:30:00"))
    assert read(tmp_path / "vsql.csv", text).values("time") == ["2024-03-01 09:30:00"]


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_running_totals_drops_no_table(tmp_path, load, lineage, local_graph, step):
    ran = [
        "DROP TABLE IF EXISTS daily",
        "CREATE TABLE daily AS SELECT fee FROM loans",
        "CREATE TABLE dim__dbt_tmp AS SELECT fee FROM loans",
        "ALTER TABLE dim RENAME TO dim__dbt_backup",
        "ALTER TABLE dim__dbt_tmp RENAME TO dim",
        "DROP TABLE IF EXISTS dim__dbt_backup",
        "DROP TABLE gone",
    ]
    counted = [(id, sql, 1) for id, sql in enumerate(ran)][::step]
    load(write(tmp_path / "earlier.csv", csv_text("sql time", ("SELECT a FROM gone", "2024-03-01"))))
    load(write(tmp_path / "totals.csv", csv_text("queryid query calls", *counted)))
    ended = rows(local_graph, "MATCH (t:Table) WHERE t.current = false RETURN t.name")
    assert (ended, lineage("Table")) == ({("gone",)}, {("loans", "daily"), ("loans", "dim")})

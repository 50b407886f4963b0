"""The ways in which a large log is loaded faster all give the graph of a plain load."""

import os
import signal
import subprocess
import sys

import polars as pl
import psutil
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.local_server import _is_alive
from governance_assets.ingest import workers
from governance_assets.ingest.files import delimited
from governance_assets.ingest.resolution import issued_facts
from governance_assets.ingest.store import appended, executions, segments
from governance_assets.ingest.store.source_store import VALUES, Store
from governance_assets.pipeline.forget import forget
from tests.ingest.loading import counts, csv_text, journalled, load, write
from tests.servers.served import eventually
from tests.servers.spark_cluster import spark_cluster
from tests.workshop import SCHEMA

SHAPES = [
    "SELECT c{n}, email FROM customers WHERE id = {n}",
    "CREATE TABLE copy{n} AS SELECT * FROM orders",
    "CREATE TEMP TABLE w AS SELECT amount AS a{n} FROM salaries",
    "INSERT INTO paid SELECT * FROM w",
    "not a statement {n}",
]


def rows(start, end):
    return [
        (
            f"2026-03-0{1 + n // 20} 10:00:{n % 20 // 5:02}",
            f"analyst_0{n // 5 % 4}",
            SHAPES[n % 5].format(n=n),
        )
        for n in range(start, end)
    ]


def log(path, *more):
    return write(path, csv_text("time user sql", *more))


@pytest.fixture
def plainly(new_home, tmp_path):
    def loaded(*files, **options):
        with ContextGraph(new_home(tmp_path / "plain")) as graph:
            return load(graph, *files, options={"dialect": "postgres"}, **options), journalled(graph)

    return loaded


@pytest.mark.slow
def test_worker_processes(local_graph, plainly, tmp_path, monkeypatch):
    files = write(tmp_path / "schema.sql", SCHEMA), log(tmp_path / "log.csv", *rows(0, 60))
    report, expected = plainly(*files)
    monkeypatch.setenv(workers.VARIABLE, "2")
    monkeypatch.setattr(workers, "LEAST_ITEMS", 5)
    monkeypatch.setattr(workers, "CHUNK", 7)
    assert counts(load(local_graph, *files, options={"dialect": "postgres"})) == counts(report)
    assert journalled(local_graph) == expected
    assert os.getpid() not in workers.in_chunks(lambda *_: os.getpid(), None, range(30))
    with pytest.raises(GovernanceError, match="GOVERNANCE_WORKERS=1"):
        list(workers.in_chunks(lambda *_: os.kill(os.getpid(), signal.SIGKILL), None, range(30)))


@pytest.mark.slow
def test_workers_end_when_their_parent_is_killed():
    program = """
import os, time
from governance_assets.ingest.workers import in_chunks
for pid in in_chunks(lambda *_: time.sleep(0.2) or os.getpid(), None, range(10**6)):
    print(pid, flush=True)
"""
    command, environment = [sys.executable, "-c", program], os.environ | {workers.VARIABLE: "2"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        parent.stdout.read()
    eventually(lambda: not _is_alive(worker), 60)


@pytest.fixture
def in_small_parts(monkeypatch):
    def lower():
        monkeypatch.setattr(delimited, "BATCH_CHARACTERS", 500)
        monkeypatch.setattr(segments, "ROWS", 8)
        monkeypatch.setattr(issued_facts, "PERIOD_SIZE", 5)

    return lower


def test_a_log_in_segments_and_periods(local_graph, plainly, tmp_path, in_small_parts):
    # Some rows are alike, and the three users of one value are far apart.
    paid = [
        (f"2026-03-0{n} 09:00:00", f"analyst_0{n}", "SELECT id FROM orders WHERE total = 7")
        for n in (1, 2, 3)
    ]
    every = [paid[0], *rows(0, 30), paid[1], *rows(0, 3), *rows(30, 60), *rows(0, 1), paid[2]]
    files = write(tmp_path / "schema.sql", SCHEMA), log(tmp_path / "log.csv", *every)
    report, expected = plainly(*files)
    in_small_parts()
    assert counts(load(local_graph, *files, options={"dialect": "postgres"})) == counts(report)
    assert journalled(local_graph) == expected
    assert local_graph.journal.position > 3
    store = Store(local_graph.home)
    assert store.scan(store.manifest().literals, VALUES).collect()["value"].to_list() == ["7"]

    again = load(local_graph, log(tmp_path / "copy.csv", *every), options={"dialect": "postgres"})
    assert (counts(again), again.written) == ((67, 0, 55, 12), 0)
    for name in ("log.csv", "copy.csv"):
        forget(local_graph, name, "steward_01")
    assert local_graph.read("MATCH ()-[i:ISSUED]->() RETURN i").values == []
    assert local_graph.facts("usage:logs").is_empty()


def test_a_large_log_is_forgotten_in_periods_beside_a_small_one(local_graph, tmp_path, in_small_parts):
    def daily(people):
        return [(f"2026-03-0{day}", f"analyst_0{n}", "SELECT a FROM t") for day in (1, 2, 3) for n in people]

    load(
        local_graph,
        log(tmp_path / "small.csv", *daily([0])),
        log(tmp_path / "large.csv", *daily(range(1, 7))),
    )
    in_small_parts()
    before = local_graph.journal.position
    forget(local_graph, "large.csv", "steward_01")
    assert local_graph.journal.position == before + 3
    assert local_graph.read("MATCH ()-[i:ISSUED]->() RETURN sum(i.runs)").values == [(3,)]


@pytest.mark.parametrize("time", ["0001-01-01 00:00:00", "9999-12-31 23:59:59"])
def test_the_first_and_the_last_moment_of_the_calendar(local_graph, tmp_path, time):
    path = log(tmp_path / "log.csv", *rows(0, 2), (time, "analyst_01", "SELECT a FROM t"))
    assert counts(load(local_graph, path, options={"dialect": "postgres"})) == (3, 3, 0, 0)


def test_a_failure_that_is_reported_segments_later(local_graph, tmp_path, in_small_parts):
    began = [(f"q{n}", at(n), "SELECT a FROM t", "running") for n in range(40)]
    text = csv_text("query_id time sql status", *began, began[0], (*began[1][:3], "failed"))
    in_small_parts()
    report = load(local_graph, write(tmp_path / "log.csv", text), options={"dialect": "postgres"})
    assert counts(report) == (42, 40, 2, 0)
    assert local_graph.read("MATCH ()-[i:ISSUED]->() RETURN i.runs, i.failed").values == [(40, 1)]


def test_only_what_was_appended_is_parsed(local_graph, plainly, tmp_path, monkeypatch):
    monkeypatch.setattr(appended, "LEAST_ROWS", 10)
    parsed, identify = [], executions.Statements.identify
    monkeypatch.setattr(
        executions.Statements, "identify", lambda *given: parsed.append(len(given[1])) or identify(*given)
    )
    path, options = tmp_path / "log.csv", {"dialect": "postgres"}
    load(local_graph, log(path, *rows(0, 40)), options=options)
    # The first new row is just like an old one of the last second.
    report = load(local_graph, log(path, *rows(0, 40), *rows(35, 36), *rows(40, 60)), options=options)
    assert counts(report) == (61, 17, 32, 12)
    # The 21 new rows, and the 5 of the last second.
    assert parsed == [40, 26]
    assert journalled(local_graph) == plainly(path)[1]
    load(local_graph, log(path, *rows(1, 60), *rows(0, 10)), options=options)
    assert parsed[-1] == 69


def test_a_folder_of_logs_on_two_spark_workers(spark, workshop, plainly, tmp_path, monkeypatch):
    for day in range(3):
        log(tmp_path / "logs" / f"{day}.csv", *rows(20 * day, 20 * day + 25))
    write(tmp_path / "logs" / "schema.sql", SCHEMA)
    write(tmp_path / "logs" / "notes.txt", "Nothing to load here.")
    workshop.write("sources/history", 'path = "../../logs", dialect = postgres, engine = spark')
    (tmp_path / "cluster").mkdir()
    with spark_cluster(tmp_path / "cluster") as cluster:
        monkeypatch.setenv("GOVERNANCE_SPARK_MASTER", cluster.master)
        assert [one.status for one in workshop.run().values()] == ["success"]
        assert sum(cluster.finished_tasks()) > 5
    assert journalled(workshop.graph) == plainly(tmp_path / "logs", source="history")[1]


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_file_that_grows_by_any_number_of_bytes_gives_what_the_whole_gives(
    local_graph, plainly, tmp_path, monkeypatch, form
):
    monkeypatch.setattr(appended, "LEAST_ROWS", 5)
    records = [
        {"time": time, "user": user, "sql": sql.replace(" FROM", "\nFROM")} for time, user, sql in rows(0, 60)
    ]
    path, options = tmp_path / f"log.{form}", {"dialect": "postgres"}
    text = write(path, records).read_text() if form == "json" else pl.DataFrame(records).write_csv()
    for end in (text.index("FROM", len(text) // 3), text.index("FROM", len(text) // 2), len(text)):
        report = load(local_graph, write(path, text[:end]), options=options)
    whole, graph = plainly(path)
    assert counts(report)[::3] == counts(whole)[::3] == (60, 12)
    assert journalled(local_graph) == graph


def at(second):
    return f"2026-03-01 10:00:{second:02}"


LATE_ROWS = {
    "a repeat of an earlier second": (
        "time user sql",
        [(at(n), "analyst_01", "SELECT a FROM t") for n in (*range(9), 3)],
    ),
    "the piece that a statement lacked": (
        "starttime query sequence text",
        [
            (at(0), 0, 1, "FROM pieced"),
            *((at(n), n, 0, "SELECT a FROM t") for n in range(1, 9)),
            (at(0), 0, 0, "SELECT b"),
        ],
    ),
    "the end of a query that began earlier": (
        "event_time query_id type current_database query",
        [
            *((at(n), f"q{n}", "QueryStart", "lib", "SELECT a FROM t") for n in range(9)),
            (at(9), "q3", "QueryFinish", "lib", "SELECT a FROM t"),
        ],
    ),
}


@pytest.mark.parametrize("case", LATE_ROWS)
def test_an_appended_row_that_belongs_with_a_loaded_one(local_graph, plainly, tmp_path, monkeypatch, case):
    monkeypatch.setattr(appended, "LEAST_ROWS", 5)
    (header, every), path = LATE_ROWS[case], tmp_path / "log.csv"
    for some in (every[:-1], every):
        report = load(local_graph, write(path, csv_text(header, *some)), options={"dialect": "postgres"})
    whole, graph = plainly(path)
    assert journalled(local_graph) == graph
    assert counts(report)[::3] == counts(whole)[::3]

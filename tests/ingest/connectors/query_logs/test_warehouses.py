"""Histories as the warehouses export them."""

import json

import polars as pl
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.store.cut_texts import certain_part
from tests.graph.contents import rows
from tests.ingest.connectors.outputs import read
from tests.ingest.loading import counts, csv_text, runs, tables, write

AT = "2024-03-14 15:30:00"
ISSUED = "MATCH ()-[i:ISSUED]->() RETURN sum(i.runs), sum(i.failed)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sql,user,role\nselect a\\, b\\\nfrom t,CORP\\\\a1,\\N", ("select a, b\nfrom t", "CORP\\a1", None)),
        ("sql|user|role\nselect a \\|\\| b from t|a1|r\n", ("select a || b from t", "a1", "r")),
        ("sql\tuser\trole\nselect a\\n from t\\t-- \\'\ta1\t\\N\n", ("select a\n from t\t-- '", "a1", None)),
        ("sql\tuser\trole\nselect a from t\tCORP\\nightly\tr\n", ("select a from t", "CORP\\nightly", "r")),
        ("sql,user,role\nselect a from t,CORP\\a1,\\N\n", ("select a from t", "CORP\\a1", None)),
        ("sql,user,role\nselect a from t,a1,\\\\N\n", ("select a from t", "a1", None)),
        ('sql,user,role\nselect a\\, b from t,a1,"r" x\n', ("select a, b from t", "a1", '"r" x')),
        ('sql,user,role\n"select a, \'\\,\' from t",a1,"r"\n', ("select a, '\\,' from t", "a1", "r")),
    ],
)
def test_an_unload_without_quotes(tmp_path, text, expected):
    log = read(tmp_path / "data_0_0_0.csv", text)
    assert (log.values("sql", "user", "role"), log.rejects) == ([expected], {})


def test_an_unload_without_its_header_is_told_how_to_get_one(tmp_path):
    with pytest.raises(GovernanceError, match="HEADER = TRUE"):
        read(tmp_path / "data_0_0_0.csv", f"01b2,select a\\, b from t,LIB,\\N,{AT}\n" * 3)


def test_bigquery_s_list_of_jobs(tmp_path):
    def job(id, configuration, **more):
        said = {"jobReference": {"projectId": "p-1", "jobId": id}, "user_email": "a1"}
        return said | {"configuration": configuration, "statistics": {"creationTime": "1710430200000"}} | more

    query = {"query": "SELECT a FROM t", "defaultDataset": {"datasetId": "d"}}
    to = {"destinationTable": {"projectId": "p-1", "datasetId": "m", "tableId": "kept"}}
    jobs = [
        job("1", {"jobType": "QUERY", "query": query | to}),
        job("2", {"jobType": "QUERY", "query": query}, status={"errorResult": {"reason": "notFound"}}),
        job("3", {"jobType": "LOAD"}),
    ]
    log = read(tmp_path / "jobs.json", json.dumps(jobs))
    assert log.values("sql", "database", "schema", "time", "failed") == [
        ("CREATE TABLE `p-1.m.kept` AS SELECT a FROM t", "p-1", "d", AT, False),
        ("SELECT a FROM t", "p-1", "d", AT, True),
    ]
    assert (log.rejects, log.output.skipped) == ({}, 1)


@pytest.mark.parametrize("nested", [True, False])
def test_bigquery_s_destination_tables(tmp_path, nested):
    def job(sql, dataset, table, kind="SELECT"):
        to = {"project_id": "p-1", "dataset_id": dataset, "table_id": table}
        said = {"job_id": table, "user_email": "a1", "query": sql, "statement_type": kind}
        return said | {"destination_table": to if nested else json.dumps(to)}

    function = "CREATE TEMP FUNCTION f(x INT64) AS (x)"
    jobs = [
        job("-- daily\nSELECT a FROM d.t;", "marts", "kept$20240314"),
        job(f"{function}; SELECT f(a) FROM d.t", "_private", "hidden"),
        job("SELECT a FROM d.t", "_09c1e2f3", "anon42"),
        job("INSERT d.u SELECT a FROM d.t", "d", "u", "INSERT"),
    ]
    assert read(write(tmp_path / "jobs.json", jobs)).values("sql") == [
        "CREATE TABLE `p-1.marts.kept` AS SELECT a FROM d.t",
        f"{function};\nCREATE TABLE `p-1._private.hidden` AS SELECT f(a) FROM d.t",
        "SELECT a FROM d.t",
        "INSERT d.u SELECT a FROM d.t",
    ]


@pytest.mark.parametrize(
    ("end", "kept"),
    [
        ("JOIN sales.cust", ""),
        ('LEFT JOIN "sales"."cu', ""),
        ("JOIN sales.", ""),
        ("WHERE a IN (SELECT b FROM u WHERE c = 'x", " WHERE a IN (SELECT b FROM u WHERE c)"),
        ("WHERE f(a)", " WHERE f(a)"),
    ],
)
def test_what_is_certain_of_a_cut_text(end, kept):
    assert certain_part(f"SELECT a FROM t {end}", "redshift") == f"SELECT a FROM t{kept}"


def test_redshift_s_cut_texts_and_internal_queries(tmp_path, load, local_graph):
    def padded(length):
        start, end = "SELECT l.fee /*", "*/ FROM lib.loans l JOIN lib.memb"
        return start + "x" * (length - len(start) - len(end)) + end

    logged = [
        (100, 1, padded(4000)),
        (100, 2, padded(3999).replace("memb", "fees")),
        (1, 3, "select 1 from internal_table"),
        (100, 4, "padb_fetch_sample: select * from loans"),
        (100, 5, "COPY ANALYZE lib.loans"),
    ]
    (loaded,) = load(write(tmp_path / "stl.csv", csv_text("userid query querytxt", *logged))).inputs
    assert tables(local_graph) == {"lib.loans", "lib.fees"}
    cut = "MATCH (q:Query) WHERE q.error CONTAINS 'cut' RETURN q.status"
    assert local_graph.read(cut).values == [("partial",)]
    assert (loaded.read, loaded.notes[0]) == (2, "Skipped: internal queries of Redshift (3).")
    assert "SYS_QUERY_TEXT" in loaded.notes[-1]


def test_databricks_sessions_are_followed_in_time(tmp_path):
    ran = [
        ("s1", "SELECT 1", "FINISHED", (None, None)),
        ("s1", "use catalog `lake`;", "FINISHED", ("lake", "default")),
        ("s1", "/* x */ USE lib", "FINISHED", ("lake", "lib")),
        ("s2", "USE SCHEMA other.hr", "FINISHED", ("other", "hr")),
        ("s1", "USE SCHEMA typo", "FAILED", ("lake", "lib")),
        ("s1", "%sql\nSELECT a FROM t", "FINISHED", ("lake", "lib")),
        ("s3", "SELECT a FROM t -- use b", "FINISHED", (None, None)),
        ("s3", "USE CATALOG c; USE s; SELECT a FROM t; USE later", "FINISHED", ("c", "s")),
        ("s3", "SELECT a FROM t", "FINISHED", ("c", "later")),
    ]
    newest_first = [(*one[:3], "a1", f"{AT[:-1]}{n}") for n, one in enumerate(ran)][::-1]
    header = "session_id statement_text execution_status executed_by start_time"
    log = read(tmp_path / "history.csv", csv_text(header, *newest_first))
    assert log.values("database", "schema")[::-1] == [one[3] for one in ran]


def test_databricks_cells_in_other_languages_are_skipped(tmp_path):
    code = ["import os", "from a.b import c", "with open(p) as f:\n  x(f)", "table = spark.table('t')"]
    code += ["# select\ndf.show()", "values.append(1)", "%sh ls", 'val df = spark.sql("select 1 from t")']
    sql = ["-- x\nwith a (n) as (select 1) select * from a", "(select 1)", "OPTIMIZE t", "FROM t SELECT a"]
    cells = [(text, "a1") for text in (*code, "<Redacted>", *sql)]
    log = read(tmp_path / "history.csv", csv_text("statement_text executed_by", *cells))
    assert (log.values("sql"), sorted(log.output.skip_reasons.values())) == (sql, [1, len(code)])


def test_a_clickhouse_query_counts_once_and_may_fail_in_a_later_export(tmp_path, load, local_graph):
    def row(id, type, sql, initial=1):
        said = {"query_id": id, "type": type, "query": sql, "is_initial_query": initial}
        return said | {"query_start_time": AT, "current_database": "lib", "user": "a1"}

    read_it, copy = "SELECT fee FROM loans", "INSERT INTO copies SELECT fee FROM loans"
    first = [row("a", "QueryStart", read_it), row("a", "QueryFinish", read_it), row("b", "QueryStart", copy)]
    path = write(tmp_path / "log.json", [*first, row("c", "QueryFinish", "SELECT 1 FROM shard", 0)])
    assert counts(load(path)) == (3, 2, 1, 0)
    assert counts(load(write(path, [row("b", "ExceptionWhileProcessing", copy)]))) == (1, 0, 1, 0)
    assert (rows(local_graph, ISSUED), tables(local_graph)) == ({(2, 1)}, {"lib.loans"})


def test_clickhouse_s_json_format_without_the_start_time(tmp_path):
    said = {"query": "SELECT a FROM t", "query_id": "q", "current_database": "lib"}
    ran = [("ExceptionWhileProcessing", "2024-03-14 15:30:09"), ("QueryStart", AT)]
    data = [said | {"type": type, "event_time": at} for type, at in ran]
    answer = {"meta": [{"name": "query", "type": "String"}], "data": data, "rows": 2}
    log = read(tmp_path / "log.json", json.dumps(answer, indent=1))
    assert log.values("time", "failed") == [(AT, True), (AT, False)]


@pytest.mark.parametrize("wrap", [lambda event: event, lambda event: {"eventPayload": event}])
def test_trino_s_events(tmp_path, wrap):
    said = {"queryId": "q1", "query": "EXECUTE s", "preparedQuery": "SELECT a FROM t", "queryState": "FAILED"}
    context = {"user": "a1", "catalog": "lake", "schema": "lib"}
    event = wrap({"metadata": said, "context": context, "createTime": "2024-03-14T15:30:00Z"})
    log = read(write(tmp_path / "events.json", [event]))
    assert log.values("sql", "user", "time", "id", "database", "schema", "failed") == [
        ("SELECT a FROM t", "a1", AT, "q1", "lake", "lib", True)
    ]


def test_snowflake_s_access_history_counts_once_beside_the_query_history(
    tmp_path, load, lineage, local_graph
):
    def table(name, *columns):
        return {"objectDomain": "Table", "objectName": f"LIB.APP.{name}", "columns": list(columns)}

    def column(name, *sources):
        return {"columnName": name, "directSources": [table("MEMBERS") | {"columnName": s} for s in sources]}

    members = json.dumps([table("MEMBERS", column("MAIL"), column("First name"))])
    copied = json.dumps([table("COPY", column("MAIL", "MAIL"), column("LABEL", "MAIL", "First name"))])
    stage = json.dumps([{"objectDomain": "Stage", "objectName": "LIB.APP.FILES"}])
    accesses = [("q1", members, "[]"), ("q2", members, copied), ("q3", stage, "[]"), ("q4", "[{", "[]")]
    header = "QUERY_ID DIRECT_OBJECTS_ACCESSED OBJECTS_MODIFIED USER_NAME QUERY_START_TIME"
    report = load(write(tmp_path / "access.csv", csv_text(header, *((*one, "A1", AT) for one in accesses))))
    expected = {("members.mail", "copy.mail"), ("members.mail", "copy.label")}
    expected.add(('members."First name"', "copy.label"))
    assert (counts(report), report.inputs[0].skipped) == ((3, 2, 0, 1), 1)
    assert (lineage("Column"), runs(local_graph)) == (expected, {"members": 2})

    texts = [("q1", "SELECT mail FROM lib.app.members"), ("q2", "CALL lib.app.refresh()")]
    header = "QUERY_ID QUERY_TEXT USER_NAME WAREHOUSE_NAME START_TIME"
    load(write(tmp_path / "history.csv", csv_text(header, *((*one, "A1", "WH", AT) for one in texts))))
    assert (lineage("Column"), rows(local_graph, ISSUED)) == (expected, {(2, 0)})


@pytest.mark.parametrize(
    "cell",
    ["p-1.m.kept", "p-1:m.kept$20240314", "{'project_id': 'p-1', 'dataset_id': 'm', 'table_id': 'kept'}"],
)
def test_a_destination_table_in_one_cell(tmp_path, cell):
    jobs = [(1, "a1", "SELECT a FROM d.t", cell), (2, "a1", "SELECT a FROM d.t", "p-1._09c1e2f3.anon42")]
    log = read(tmp_path / "jobs.csv", csv_text("job_id user_email query destination_table", *jobs))
    assert log.values("sql") == ["CREATE TABLE `p-1.m.kept` AS SELECT a FROM d.t", "SELECT a FROM d.t"]


@pytest.mark.parametrize("form", ["json", "parquet"])
def test_bigquery_s_copy_jobs(tmp_path, form):
    def named(name):
        return dict(zip(("project_id", "dataset_id", "table_id"), name.split("."), strict=True))

    def job(kind, to, *sources, query=None):
        said = {"job_id": to, "user_email": "a1", "job_type": kind, "query": query}
        return said | {"destination_table": named(to), "referenced_tables": list(map(named, sources))}

    jobs = [
        job("QUERY", "p._09c1e2f3.anon1", "p.d.t", query="SELECT a FROM d.t"),
        job("COPY", "p.m.one", "p.d.t@1710430200000"),
        job("COPY", "p.m.both", "p.d.t", "q.d.u"),
        job("COPY", "p.m.unknown"),
        job("COPY", "p.m.saved", "p._09c1e2f3.anon1"),
    ]
    path = write(tmp_path / f"jobs.{form}", jobs)
    if form == "parquet":
        pl.DataFrame(jobs).write_parquet(path)
    log = read(path)
    assert log.values("sql") == [
        "SELECT a FROM d.t",
        "CREATE TABLE `p.m.one` AS SELECT * FROM `p.d.t`",
        "CREATE TABLE `p.m.both` AS SELECT * FROM `p.d.t` UNION ALL SELECT * FROM `q.d.u`",
    ]
    assert (log.rejects, log.output.skipped) == ({}, 2)


def test_a_copy_in_bigquery_s_list_of_jobs_carries_lineage(tmp_path, load, lineage):
    def named(table):
        return {"projectId": "p", "datasetId": "d", "tableId": table}

    def copy(to, **source):
        return {"jobType": "COPY", "copy": {"destinationTable": named(to), **source}}

    jobs = [
        {"jobType": "QUERY", "query": {"query": "CREATE TABLE p.d.a AS SELECT 1 AS email"}},
        copy("b", sourceTable=named("a")),
        copy("c", sourceTables=[named("b")]),
    ]
    load(write(tmp_path / "jobs.json", [{"configuration": job} for job in jobs]))
    assert lineage("Column") == {("a.email", "b.email"), ("b.email", "c.email")}


@pytest.mark.parametrize("other", ["query_type", "query_label", "returned_rows"])
def test_a_few_columns_of_redshift_s_history(tmp_path, other):
    rows = [("1.0", "select 1 from internal", "x"), ("100", "select a from ".ljust(4000, "t"), "x")]
    log = read(tmp_path / "history.csv", csv_text(f"user_id query_text {other}", *rows))
    assert (log.values("user", "cut"), log.output.skipped) == ([("100", True)], 1)


def test_trino_s_list_of_queries(tmp_path):
    query = {"queryId": "1", "query": "SELECT a FROM t", "state": "FAILED", "queryStats": {"createTime": AT}}
    session = {"user": "a1", "catalog": "hive", "schema": "lib"}
    log = read(tmp_path / "queries.json", json.dumps([query | {"session": session}]))
    assert log.values("user", "database", "schema", "time", "failed") == [("a1", "hive", "lib", AT, True)]


@pytest.mark.parametrize(
    "header",
    ["query calls shared_blks_hit", "query calls toplevel", "query_sql_text total_executions plan_id"],
)
def test_a_few_columns_of_running_totals(tmp_path, header):
    assert read(tmp_path / "totals.csv", csv_text(header, ("select a from t", 50, 1))).values("runs") == [50]


def test_query_store_s_intervals_date_their_runs(tmp_path):
    rows = [("select a from t", 5, AT), ("select a from t", 7, "2024-03-15 01:00:00")]
    log = read(tmp_path / "store.csv", csv_text("query_sql_text count_executions start_time", *rows))
    assert log.values("runs", "time") == [(5, AT), (7, "2024-03-15 01:00:00")]
    assert "No column holds a time" not in log.notes

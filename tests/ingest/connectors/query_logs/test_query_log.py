import json

import polars as pl
import pytest

from governance_assets.errors import GovernanceError
from tests.ingest.connectors.outputs import read
from tests.ingest.files.workbooks import workbook

SQL, AT = "SELECT a FROM t", "2024-03-14 15:30:00"


@pytest.mark.parametrize(
    "content",
    [
        f"sql,user,time\n{SQL},a1,{AT}\n",
        f"Audit of March\n\nStart Time (UTC);Login Name;Query Text;Rows\n14.03.2024 15:30; a1 ;{SQL};3\n",
        f"Date\tTime\tUSER_NAME\tSTATEMENT\n3/14/2024\t3:30 PM\ta1\t{SQL}\n".encode("utf-16"),
        json.dumps({"ts": 1710430200000, "userName": "a1", "query": SQL}),
        workbook(
            About=[["Notes"]], Log=[["Audit"], [], ["time", "user", "sql"], [45365.6458333333, "a1", SQL]]
        ),
    ],
    ids=range(5),
)
def test_a_log_as_people_save_it(tmp_path, content):
    log = read(tmp_path / "log.csv", content)
    assert (log.output.kind, log.values("sql", "user", "time")) == ("query_log", [(SQL, "a1", AT)])


def test_names_that_look_the_same_are_the_same(tmp_path):
    log = read(tmp_path / "log.csv", "sql,role\nSELECT cafe\u0301 FROM t,sales\xa0analyst\n")
    assert log.values("sql", "role") == [("SELECT café FROM t", "sales analyst")]


def test_a_statement_of_a_megabyte(tmp_path):
    sql = "SELECT a FROM t WHERE b IN (" + "'x',\n" * 200_000 + "'y')"
    log = read(tmp_path / "log.csv", f'sql,user\n"{sql}",a1\n{SQL},a2\n', dialect="postgres")
    assert log.values("line", "sql") == [(2, sql), (200_003, SQL)]


def test_rows_that_do_not_load_have_a_line_and_a_reason(tmp_path):
    log = read(tmp_path / "log.csv", f"sql,time\n{SQL},{AT}\n ,{AT}\n{SQL},soon\n{SQL},{AT},x\n{SQL},NULL\n")
    assert log.values("line", "time") == [(2, AT), (6, None)]
    assert {line: reason.split(":")[0] for line, reason in log.rejects.items()} == {
        3: "the row has no SQL",
        4: "`time` is not a time",
        5: "the row has 3 cells and the header has 2",
    }


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [("status", "SUCCESS", "FAILED_WITH_ERROR"), ("error_code", "0", "1146"), ("succeeded", "true", "false")],
)
def test_failures_are_marked(tmp_path, header, good, bad):
    log = read(tmp_path / "log.csv", f"sql,{header}\n{SQL},{good}\n{SQL},{bad}\n{SQL},\n")
    assert log.values("failed") == [False, True, False]


def test_unusual_headers_need_a_mapping_and_the_message_offers_it(tmp_path):
    with pytest.raises(GovernanceError, match='try `--column sql="Body"`'):
        read(path := tmp_path / "log.csv", f"Who,Body,user\na1,{SQL},service\n")
    assert read(path, columns={"sql": "body", "user": "Who"}).values("sql", "user") == [(SQL, "a1")]
    assert read(path, columns={"sql": "Body", "user": ""}).values("user") == [None]
    with pytest.raises(GovernanceError, match=r"no column `Bdy` for sql.*Body"):
        read(path, columns={"sql": "Bdy"})


def test_a_clear_date_far_down_the_file_settles_the_first(tmp_path):
    rows = f"{SQL},03/04/2024\n" * 50_001
    with pytest.raises(GovernanceError, match=r"line 2.*--date-order"):
        read(tmp_path / "log.csv", f"sql,time\n{SQL},03/04/2024\n")
    log = read(tmp_path / "log.csv", f"sql,time\n{rows}{SQL},25/04/2024\n")
    assert str(log.rows[0]["time"].date()) == "2024-04-03"


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [("SELECT TOP 5 [a] FROM dbo.t", "tsql"), ("SELECT a FROM `p-1.d.t`", "bigquery"), (SQL, "")],
)
def test_the_dialect_is_detected_and_told(tmp_path, sql, dialect):
    log = read(path := tmp_path / "log.csv", f"sql,time\n{sql},{AT}\n")
    assert log.output.context.dialect == dialect
    assert (dialect or "generic") in log.notes
    named = read(path, dialect="MariaDB")
    assert (named.output.context.dialect, named.notes) == ("mysql", "")


FIELDS = ("sql", "user", "time", "id", "session", "database", "schema", "failed")
EXPORTS = {
    "snowflake": (
        {
            "QUERY_ID": "q1",
            "QUERY_TEXT": SQL,
            "DATABASE_ID": 4,
            "DATABASE_NAME": "SHOP",
            "SCHEMA_NAME": "SALES",
            "SESSION_ID": 9,
            "USER_NAME": "A1",
            "WAREHOUSE_NAME": "WH",
            "EXECUTION_STATUS": "FAIL",
            "END_TIME": "2024-03-14 09:00:00.000 -0700",
            "START_TIME": "2024-03-14 08:30:00.000 -0700",
        },
        (SQL, "A1", AT, "q1", "9", "SHOP", "SALES", True),
    ),
    "bigquery": (
        {
            "creation_time": f"{AT}.000000 UTC",
            "project_id": "shop-1",
            "user_email": "a1@example.org",
            "job_id": "q1",
            "job_type": "QUERY",
            "query": SQL,
            "state": "DONE",
            "error_result": {"reason": "notFound"},
            "session_info": {"session_id": "s"},
            "default_dataset": {"dataset_id": "sales"},
        },
        (SQL, "a1@example.org", AT, "q1", "s", "shop-1", "sales", True),
    ),
    "redshift": (
        {
            "user_id": 101,
            "query_id": 7,
            "transaction_id": 3,
            "session_id": 9,
            "database_name": "shop   ",
            "status": "success   ",
            "start_time": AT,
            "query_text": "SELECT a -- all\\nFROM t",
            "error_message": "",
        },
        ("SELECT a -- all\nFROM t", "101", AT, "7", "9", "shop", None, False),
    ),
    "databricks": (
        {
            "statement_id": "q1",
            "session_id": "s",
            "execution_status": "FINISHED",
            "executed_by_user_id": 5,
            "executed_by": "a1@example.org",
            "statement_text": SQL,
            "compute": {"type": "WAREHOUSE"},
            "start_time": "2024-03-14T15:30:00.000+00:00",
        },
        (SQL, "a1@example.org", AT, "q1", "s", None, None, False),
    ),
}


@pytest.mark.parametrize("format", ["csv", "ndjson", "parquet"])
@pytest.mark.parametrize("dialect", EXPORTS)
def test_a_warehouse_s_history(tmp_path, dialect, format):
    row, expected = EXPORTS[dialect]
    frame = pl.json_normalize([row]) if format == "csv" else pl.DataFrame([row])
    getattr(frame, f"write_{format}")(tmp_path / "history")
    log = read(tmp_path / "history")
    assert (log.output.context.dialect, log.values(*FIELDS)) == (dialect, [expected])


def test_bigquery_s_loads_and_scripts_are_skipped(tmp_path):
    jobs = f"1,LOAD,,,\n2,QUERY,SCRIPT,,{SQL}; {SQL}\n3,QUERY,SELECT,2,{SQL}\n".replace("\n", ",a1\n")
    log = read(
        tmp_path / "jobs.csv", f"job_id,job_type,statement_type,parent_job_id,query,user_email\n{jobs}"
    )
    assert (log.values("id", "session"), log.output.skipped, log.rejects) == ([("3", "2")], 2, {})


def test_redshift_s_pieces_are_joined(tmp_path):
    first = "SELECT " + "a" * 186 + " FROM o"
    text = f"query,sequence,text\n7,1,rders\n7,0,{first}\n8,1,FROM b\n9,0,{SQL}\n"
    log = read(tmp_path / "stl_querytext.csv", text)
    assert log.values("id", "sql") == [("7", first + "rders"), ("9", SQL)]
    assert (list(log.rejects), log.output.skipped) == ([4], 1)

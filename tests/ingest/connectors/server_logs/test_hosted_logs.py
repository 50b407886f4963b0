"""Logs as hosting services and unusual settings give them."""

import json

import pytest

from tests.ingest.connectors.outputs import read
from tests.ingest.loading import write

AT = "2024-03-05 10:00:00"
SQL = "SELECT a\nFROM t"


def test_cloud_sql_gives_the_newest_entry_first(tmp_path):
    def entry(fraction, **payload):
        return {"timestamp": f"2024-03-05T10:00:00{fraction}Z", "severity": "INFO", **payload}

    def line(fraction, number, text):
        return entry(fraction, textPayload=f"[7]: [{number}-1] db=lib,user=a1 {text}")

    audit = {"auditType": "SESSION", "statementId": "1", "substatementId": "1", "databaseSessionId": 8}
    audit |= {"user": "a2", "database": "lib", "statement": 'SELECT "b",\nc FROM u'}
    entries = [
        line("", 1, f"LOG:  statement: {SQL}"),
        line(".5", 2, "ERROR:  division by zero"),
        line(".5", 3, f"STATEMENT:  {SQL}"),
        entry(".51", protoPayload={"methodName": "cloudsql.instances.connect"}),
        entry(".6", protoPayload={"request": audit}),
    ]
    log = read(tmp_path / "logs.json", json.dumps(entries[::-1], indent=1))
    assert log.values("sql", "user", "database", "failed") == [
        (audit["statement"], "a2", "lib", False),
        (SQL, "a1", "lib", True),
    ]
    assert log.values("time")[1] == AT


def test_heroku(tmp_path):
    start = "2024-03-05T10:00:00+00:00 app[postgres.77]: [RED] "
    prefix = ' sql_error_code = 00000 database="lib" user="a1" application_name="psql" '
    text = f"{start}[4-1] {prefix}LOG:  duration: 2001.1 ms  statement: SELECT a\n{start}[4-2] \tFROM t\n"
    assert read(tmp_path / "log", text).values("sql", "user", "time") == [(SQL, "a1", AT)]


def test_a_failed_statement_is_a_later_piece_of_its_error(tmp_path):
    def line(piece, text):
        return f"2024-03-05T10:00:00+00:00 app[postgres.77]: [RED] [4-{piece}] {text}\n"

    prefix = ' sql_error_code = 42501 user="a1" '
    pieces = [f"{prefix}ERROR:  permission denied", f"{prefix}STATEMENT:  SELECT a", "\tFROM t"]
    log = read(tmp_path / "log", "".join(line(*piece) for piece in enumerate(pieces, 1)))
    assert log.values("sql", "user", "failed") == [(SQL, "a1", True)]


def cloud_sql_mysql(*entries):
    """Each is a log's name, a second and a text. They are exported newest first."""
    return [
        {"logName": f"projects/p/logs/mysql-{name}.log", "timestamp": f"2024-03-05T10:00:0{at}Z"}
        | {"textPayload": text}
        for name, at, text in reversed(entries)
    ]


def test_cloud_sql_s_general_log_of_mysql(tmp_path):
    start = "2024-03-05T10:00:00.000000Z\ta1[a1] @  [192.0.2.1]   12 3456 "
    entries = [("general", 0, f"{start}Init DB\tlib"), ("general", 1, f"{start}Query\t{SQL}")]
    log = read(write(tmp_path / "logs.json", cloud_sql_mysql(*entries, ("error", 2, "Aborted connection"))))
    assert log.values("sql", "user", "database", "session", "time") == [(SQL, "a1", "lib", "12", AT)]


def test_cloud_sql_s_slow_log_has_an_entry_for_each_line(tmp_path):
    head = ["# User@Host: a1[a1] @  [192.0.2.1]  thread_id: 4", "# Query_time: 0.2  Lock_time: 0.0"]
    entries = [("slow", at, text) for at in (0, 1) for text in (*head, "SELECT a", f"FROM t{at};")]
    log = read(write(tmp_path / "logs.json", cloud_sql_mysql(*entries)))
    assert sorted(log.values("sql", "user", "session")) == [(f"{SQL}0", "a1", "4"), (f"{SQL}1", "a1", "4")]


def test_cloudwatch(tmp_path):
    message = f"{AT} UTC:192.0.2.4(5100):a1@lib:[7]:LOG:  statement: SELECT a\n\tFROM t"
    event = {"logStreamName": "db.0", "timestamp": 1709632800000, "message": message}
    answer = {"events": [event], "searchedLogStreams": [{"logStreamName": "db.0"}]}
    assert read(tmp_path / "log.json", json.dumps(answer)).values("sql", "user", "time") == [(SQL, "a1", AT)]


def test_a_statement_that_starts_on_the_next_line(tmp_path):
    log = read(tmp_path / "log", f"{AT} UTC [7] a1@lib LOG:  statement:\n    SELECT 1\n")
    assert log.values("sql") == ["SELECT 1"]


def test_mysql_s_short_format_and_damaged_times(tmp_path):
    entry = "# Query_time: 0.1  Lock_time: 0.0 Rows_sent: 1\n{}SELECT {};\n"
    log = read(tmp_path / "slow.log", entry.format("", 1) + entry.format("", 2))
    assert log.values("sql") == ["SELECT 1", "SELECT 2"]
    damaged = "# Time: ?????? 10:00:00 # User@Host: a1[a1] @ localhost []\n" + entry
    log = read(
        write(tmp_path / "slow.log", damaged.format("", 1) + damaged.format("SET timestamp=1709632800;\n", 2))
    )
    assert (list(log.rejects), log.values("sql", "user", "time")) == ([3], [("SELECT 2", "a1", AT)])


@pytest.mark.parametrize(
    "start",
    [
        "Mar 14 15:30:00 library app/postgres.900",
        "Mar 14 15:30:00 library app/postgres.900:",
        "210 <134>1 2024-03-14T15:30:00+00:00 host app postgres.900 -",
    ],
)
def test_heroku_s_log_through_a_drain(tmp_path, start):
    lines = ['[5-1]  sql_error_code = 00000 user="a1" LOG:  statement: SELECT fee', "[5-2] \tFROM loans"]
    log = read(tmp_path / "drain.log", "".join(f"{start} [DATABASE] {line}\n" for line in lines))
    assert log.values("sql", "user") == [("SELECT fee\nFROM loans", "a1")]

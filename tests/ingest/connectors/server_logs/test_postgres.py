"""Forms of PostgreSQL's log that the test server cannot be made to write."""

import json
import os
from datetime import UTC, datetime

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.server_logs import executions
from governance_assets.ingest.files import limits
from tests.ingest.connectors.outputs import identities, read

AT = "2024-03-05 10:00:00"
CSV = '{at}.000 UTC,"a1","shop",77,"[local]",65e6ed20.4d,1,"idle",{at} UTC,3/1,0,LOG,00000,"{}",,,,,,,,,""\n'


# Counted with grep: `statement:`, `execute` and `STATEMENT:` lines, and the lines that are left.
@pytest.mark.parametrize(
    ("name", "statements", "skipped", "users"),
    [
        ("begin_end.log", 0, 24, set()),
        ("csv_statement_without_duration.log", 2, 0, {"example_user", "health_user"}),
        ("light.postgres.log.bz2", 629, 1, {"postgres"}),
        ("multiline_param.log", 5, 11, {"user1"}),
        ("pg-timezones.log", 2, 0, {"user"}),
        ("pg_rawcsv.log", 2, 12, {"gilles"}),
        ("stmt_type.log", 12, 0, {None}),
    ],
)
def test_the_public_logs_load_whole(shared_data, name, statements, skipped, users):
    log = read(path := shared_data / "postgres_logs" / name)
    assert (log.output.kind, log.rejects) == ("postgres_log", {})
    assert (len(set(identities(path))), log.output.skipped) == (statements, skipped)
    assert set(log.values("user")) == users


@pytest.mark.parametrize(
    ("prefix", "time", "user", "database", "session"),
    [
        ("", None, None, None, None),
        (f"{AT} CET [77] ", "2024-03-05 09:00:00", None, None, "77"),
        (f"{AT}.250 -03 [77] [unknown]@[unknown] ", "2024-03-05 13:00:00.250000", None, None, "77"),
        (f"{AT} UTC:10.0.0.1(5000):a.1@example.org@shop:[77]:", AT, "a.1@example.org", "shop", "77"),
        (f"{AT} UTC [77]: [1-1] db=shop,user=a1@example.org ", AT, "a1@example.org", "shop", "77"),
        (f"{AT} UTC [77] user=,db=,app=,client= ", AT, None, None, "77"),
        (f"{AT} UTC [77] [user=a1,db=shop,app=job@worker] ", AT, "a1", "shop", "77"),
        (f"{AT} UTC [77] a1@shop/psql ", AT, "a1", "shop", "77"),
        (f"{AT} UTC [77] a1@10.0.0.1 ", AT, "a1", None, "77"),
        (f'time={AT} UTC pid=77 db="my shop" usr=a1 ', AT, "a1", "my shop", "77"),
        ("1709632800.000 65e6ed20.4d ", AT, None, None, "65e6ed20.4d"),
    ],
)
def test_prefixes(tmp_path, prefix, time, user, database, session):
    log = read(tmp_path / "log", f"{prefix}LOG:  statement: SELECT 1\n")
    assert log.values("time", "user", "database", "session") == [(time, user, database, session)]


def test_bare_names_are_not_guessed_and_an_option_settles_them(tmp_path):
    text = f"{AT} UTC [1] LOG:  ready\n{AT} UTC [77] shop     analyst 1 LOG:  statement: SELECT 1\n"
    log = read(path := tmp_path / "log", text)
    assert log.values("user", "database") == [(None, None)]
    assert "--log-prefix" in log.notes
    told = read(path, log_prefix="%t [%p] %q%-8d %u ")
    assert told.values("time", "user", "database", "session") == [(AT, "analyst 1", "shop", "77")]
    with pytest.raises(GovernanceError, match="SHOW log_line_prefix"):
        read(path, log_prefix="%p|%u|")


@pytest.mark.parametrize(
    "wrapper",
    [
        "Mar  5 10:00:00 db1 postgres[{pid}]: [9-{piece}] ",
        "Mar  5 10:00:00 db1 postgres[{pid}]: [{piece}] ",
        "2024-03-05T11:00:00.000000+01:00 db1 postgres[{pid}]: [9-{piece}] ",
        "<134>1 2024-03-05T10:00:00Z db1 postgres {pid} - - [9-{piece}] ",
    ],
)
def test_syslog_pieces_are_joined_by_process(tmp_path, wrapper):
    pieces = [
        (77, 1, "a1@shop LOG:  statement: SELECT id -- all"),
        (78, 1, "a2@shop LOG:  statement: SELECT 2#012#011FROM b"),
        (77, 2, "#011FROM ord"),
        (77, 3, "ers"),
    ]
    path = tmp_path / "syslog"
    lines = [wrapper.format(pid=pid, piece=piece) + text for pid, piece, text in pieces]
    path.write_text("\n".join([*lines, "Mar  5 10:00:01 db1 CRON[5]: (root) CMD (true)\n"]))
    saved = datetime(2025, 1, 10, tzinfo=UTC).timestamp()
    os.utime(path, (saved, saved))
    log = read(path)
    assert log.values("sql", "user", "session", "time") == [
        ("SELECT id -- all\nFROM orders", "a1", "77", AT),
        ("SELECT 2\nFROM b", "a2", "78", AT),
    ]
    assert log.output.skipped == 1


@pytest.mark.parametrize(
    "wrapper", ["db-1  | ", "2024-03-05T10:00:07.123456789Z ", "Mar 05 10:00:07 h pg[1]: "]
)
def test_a_container_s_or_journal_s_wrapper_is_taken_off(tmp_path, wrapper):
    log = read(
        tmp_path / "log", f"{wrapper}{AT} UTC [77] LOG:  statement: SELECT id\n{wrapper}\tFROM orders\n"
    )
    assert log.values("sql", "time", "session") == [("SELECT id\nFROM orders", AT, "77")]


def lines(*messages):
    return "".join(f"{AT} UTC [77] a1@shop {message}\n" for message in messages)


@pytest.mark.parametrize(
    ("messages", "failures"),
    [
        (["LOG:  execute S_1/C_2: SELECT 1", "LOG:  execute fetch from S_1/C_2: SELECT 1"], [False]),
        (["LOG:  temporary file: size 9", "STATEMENT:  SELECT 1", "LOG:  duration: 1.0 ms"], []),
        (["LOG:  statement: SELECT 1", "WARNING:  odd", "STATEMENT:  SELECT 1"], [False]),
        (["LOG:  statement: SELECT 1", "ERROR:  no", "HINT:  x", "STATEMENT:  SELECT 1"], [True]),
        (
            ["LOG:  duration: 1.0 ms  statement: SELECT 1", "ERROR:  no", "STATEMENT:  SELECT 1"],
            [False, True],
        ),
        (["ERROR:  no", "STATEMENT:  SELECT 1"] * 2, [True, True]),
        (["LOG:  statement: -- ping", "LOG:  statement: ;"], []),
        (
            [
                "LOG:  execute a: SELECT 1",
                "ERROR:  no",
                "CONTEXT:  unnamed portal parameter $1",
                "STATEMENT:  SELECT 1",
            ],
            [False, True],
        ),
    ],
)
def test_what_counts_as_an_execution(tmp_path, messages, failures):
    log = read(tmp_path / "log", lines(*messages))
    assert log.values("failed") == failures
    assert log.output.skipped == len(messages) - len(failures)


def test_a_process_id_that_is_used_again_starts_afresh(tmp_path):
    text = lines(
        "LOG:  statement: SELECT set_config('search_path', 'sales', false)",
        "LOG:  connection authorized: user=a1 database=shop",
        "LOG:  statement: SELECT 1",
    )
    assert read(tmp_path / "log", text).values("schema") == ["sales", None]


def test_output_of_other_programs_does_not_join_a_statement(tmp_path):
    log = read(tmp_path / "log", "\tcut off\n" + lines("LOG:  statement: SELECT 1") + "cp: cannot stat\n")
    assert (log.values("sql"), log.output.skipped) == (["SELECT 1"], 2)


def test_equal_statements_in_one_second_are_separate_in_any_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(executions, "BATCH_ROWS", 2)
    short, grown = (identities(tmp_path / "log", lines(*["LOG:  statement: SELECT 1"] * n)) for n in (3, 5))
    assert (len(set(short)), len(set(grown))) == (3, 5)
    assert set(short) < set(grown)


def test_bad_entries_are_rejected_by_line_and_the_rest_load(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELL", 20)
    good = lines("LOG:  statement: SELECT 1")
    log = read(
        tmp_path / "log", good.replace("03-05", "13-45") + good.replace(" 1\n", " 1" * 20 + "\n") + good
    )
    assert log.values("line") == [3]
    assert "time" in log.rejects[1]
    assert "over 20 characters" in log.rejects[2]


def test_a_csvlog_that_is_cut_at_both_ends(tmp_path):
    record = CSV.format("statement: SELECT id\nFROM orders", at=AT)
    first, second = record.splitlines(keepends=True)
    log = read(tmp_path / "log.csv", second + record + first + record)
    assert log.values("line", "sql") == [(line, "SELECT id\nFROM orders") for line in (2, 5)]
    assert (list(log.rejects), log.output.skipped) == ([4], 1)


def test_csvlog_columns_inside_json(tmp_path):
    record = {
        "log_time": f"{AT} UTC",
        "user_name": "a1",
        "error_severity": "LOG",
        "message": "statement: TABLE t",
    }
    text = json.dumps({"level": "info", "record": record}) + "\n"
    log = read(tmp_path / "pod.log", text + '{"level": \n' + text)
    assert (log.values("sql", "user", "time"), list(log.rejects)) == ([("TABLE t", "a1", AT)] * 2, [2])


def test_a_log_without_statements_says_what_to_set(tmp_path):
    assert "log_statement" in read(tmp_path / "log", lines("LOG:  checkpoint starting: time")).notes


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("sql,error_message\nSELECT a FROM t,ERROR:  no\nSELECT b FROM t,ERROR:  no\n", "query_log"),
        ("-- LOG:  statement: x\nSELECT 'LOG:  statement: y' FROM t;\n", "sql"),
    ],
)
def test_files_that_only_quote_a_log_are_not_one(tmp_path, text, kind):
    assert read(tmp_path / "input", text).output.kind == kind

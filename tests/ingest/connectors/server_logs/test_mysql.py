import time
from contextlib import suppress
from datetime import UTC, datetime

import pymysql
import pytest

from governance_assets.ingest.connectors.connector import Unrecognised
from tests.ingest.connectors.outputs import identities, read

REPORT = "SELECT id\nFROM orders\n\n# all of them\nWHERE note <> 'café'"
EXPECTED = [
    ("log_analyst", "log_shop", REPORT),
    ("log_reader", None, "SELECT id FROM log_shop.orders"),
    ("log_analyst", "log_shop", "SELECT note FROM orders WHERE id = 5"),
    ("log_analyst", "log_shop", "SELECT 2 FROM orders"),
    ("log_analyst", "log_crm", "SELECT * FROM missing"),
    *[("log_analyst", "log_shop", "SELECT 1 FROM orders")] * 2,
]
AT = "2024-03-05 10:00:00"


@pytest.fixture(scope="module")
def logs(mariadb, tmp_path_factory):
    mariadb.run("CREATE DATABASE log_shop", "CREATE DATABASE log_crm")
    mariadb.run("CREATE TABLE orders (id int, note text)", database="log_shop")
    mariadb.add_user("log_analyst")
    mariadb.add_user("log_reader")
    began = datetime.now(UTC).replace(microsecond=0)
    with mariadb.logged(tmp_path_factory.mktemp("logs")) as paths:
        time.sleep(1)  # The general log gives a time only when the second has changed.
        with mariadb.connect("log_shop", "log_analyst") as connection, connection.cursor() as cursor:
            cursor.execute(REPORT)
            mariadb.run("SELECT id FROM log_shop.orders", user="log_reader")
            cursor.execute("PREPARE one FROM 'SELECT note FROM orders WHERE id = ?'")
            cursor.execute("EXECUTE one USING 5")
            cursor.execute("EXECUTE IMMEDIATE 'SELECT 2 FROM orders'")
            time.sleep(1)
            cursor.execute("USE `log_crm`")
            with suppress(pymysql.ProgrammingError):
                cursor.execute("SELECT * FROM missing")
            connection.select_db("log_shop")
            for sql in ("SELECT 1 FROM orders", "SELECT 1 FROM orders", "DO 0"):
                cursor.execute(sql)
    return paths, began, datetime.now(UTC)


@pytest.mark.parametrize("format", ["general", "slow"])
def test_a_real_server_s_log_gives_each_execution_once(logs, format):
    paths, began, ended = logs
    log = read(paths[format])
    assert (log.output.kind, log.output.context.dialect) == (f"mysql_{format}_log", "mysql")
    assert [row for row in log.values("user", "database", "sql") if "FROM" in row[2]] == EXPECTED
    assert all(began <= row["time"] <= ended for row in log.rows)
    assert (len(set(log.values("session"))), log.rejects) == (2, {})
    filled = [line for line in paths[format].read_text().splitlines() if line.strip()]
    assert log.output.skipped == len(filled) - len(log.rows) - 3  # REPORT has three more lines.


@pytest.mark.parametrize("format", ["general", "slow"])
def test_exports_that_overlap_add_up_to_the_whole(logs, format, tmp_path):
    whole = logs[0][format]
    lines = whole.read_text().splitlines(keepends=True)
    start, end = (next(n for n, line in enumerate(lines) if word in line) for word in ("id = 5", "missing"))
    first = identities(tmp_path / "first", "".join(lines[: end + 1]))
    second = identities(tmp_path / "second", "".join(lines[start:]))
    assert set(first) & set(second)
    assert sorted({*first, *second}) == identities(whole)


def test_mysql_8_s_general_log(tmp_path):
    entries = [
        "8 Connect\ta1@localhost on shop using SSL/TLS",
        "9 Connect\tAccess denied for user 'a2'@'localhost' (using password: YES)",
        "8 Query\tSET ROLE 'auditor'",
        "8 Prepare\tSELECT a FROM t WHERE b = ?",
        "8 Execute\tSELECT a FROM t WHERE b = 1",
        "8 Close stmt\t",
        "8 Change user\ta3@localhost on  using Socket",
        "8 Query\tSELECT 2",
    ]
    log = read(
        tmp_path / "host.log", "".join(f"2024-03-05T11:00:00.000000+01:00\t    {e}\n" for e in entries)
    )
    assert log.values("line", "user", "role", "database", "time") == [
        (3, "a1", "auditor", "shop", AT),
        (5, "a1", "auditor", "shop", AT),
        (8, "a3", None, None, AT),
    ]
    assert log.output.skipped == 5


@pytest.mark.parametrize("entry", ["Connect\ta1@localhost on shop using Socket", "Init DB\tshop"])
def test_the_rest_of_a_lost_statement_does_not_become_a_database_s_name(tmp_path, entry):
    text = f"240305 10:00:00\t 8 {entry}\nWHERE pin = 'secret'\n\t\t 8 Query\tSELECT 1\n"
    assert read(tmp_path / "host.log", text).values("database") == ["shop"]


def test_an_entry_whose_time_was_cut_off_is_rejected(tmp_path):
    text = "\t\t     8 Query\tSELECT 1\n240305  9:00:00\t     8 Query\tSELECT 2\n\t\t     8 Query\tSELECT 3\n"
    log = read(path := tmp_path / "host.log", text, timezone="-01:00")
    assert (log.values("sql", "time"), list(log.rejects)) == ([("SELECT 2", AT), ("SELECT 3", AT)], [1])
    assert read(path, "Time\t\t    Id Command\tArgument\n" + text).values("time")[0] is None


def test_mysql_8_s_slow_log(tmp_path):
    def entry(thread, body, errno=0):
        return (
            f"# Time: 2024-03-05T10:00:09.000000Z\n"
            f"# User@Host: a{thread}[a{thread}] @ localhost []  Id:  {thread}\n"
            f"# Query_time: 9.0  Lock_time: 0.0 Rows_sent: 1  Rows_examined: 0 Errno: {errno}\n{body}\n"
        )

    text = (
        entry(1, "use shop;\nSET timestamp=1709632800;\nSELECT a\nFROM t;")
        + entry(2, "SET insert_id=4,timestamp=1709632800;\n# mine\nINSERT INTO t VALUES (1);", errno=1062)
        + entry(1, "SET timestamp=1709632800;\n# administrator command: Quit;")
    )
    assert read(tmp_path / "slow.log", text).values(
        "sql", "user", "session", "database", "time", "failed"
    ) == [
        ("SELECT a\nFROM t", "a1", "1", "shop", AT, False),
        ("# mine\nINSERT INTO t VALUES (1)", "a2", "2", "shop", AT, True),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "event_time,user_host,thread_id,server_id,command_type,argument\n"
        f"{AT},a1[a1] @  [10.0.0.1],8,1,Init DB,shop\n"
        f"{AT},a1[a1] @  [10.0.0.1],8,1,Query,0x53454C4543542031\n",
        "start_time\tuser_host\tquery_time\tdb\tsql_text\tthread_id\n"
        f"{AT}\ta1[a1] @ h []\t00:00:01\tshop\tSELECT 1\t8\n",
    ],
)
def test_exports_of_the_log_tables(tmp_path, text):
    log = read(tmp_path / "export.csv", text)
    assert log.values("sql", "user", "database", "session", "time") == [("SELECT 1", "a1", "shop", "8", AT)]


@pytest.mark.parametrize("kind", ["mysql_general_log", "mysql_slow_log", "postgres_log"])
def test_another_kind_of_file_is_refused(tmp_path, kind):
    with pytest.raises(Unrecognised, match="Leave out `--as`"):
        read(tmp_path / "notes.txt", "SELECT 1;\n", kind=kind)

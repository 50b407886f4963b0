"""The slow query log of MySQL, MariaDB and Percona Server."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from governance_assets.ingest.connectors.connector import Connector, Input, Options, Unrecognised
from governance_assets.ingest.connectors.server_logs.cloud_logging import log_head, log_lines
from governance_assets.ingest.connectors.server_logs.executions import (
    NO_STATEMENT,
    Execution,
    holds_statement,
    log_output,
)
from governance_assets.ingest.connectors.server_logs.mysql_lines import (
    BANNER,
    INDIRECT,
    TIME,
    USE,
    account,
    iso_time,
)
from governance_assets.ingest.connectors.tabular import headers, rows_of, table_with
from governance_assets.ingest.files.table import Table
from governance_assets.ingest.store.connector_output import ConnectorOutput

_SIGN = ["user_host", "query_time", "sql_text"]
_HEADERS = headers(time="start_time", user_host="", query_time="", db="", sql_text="", thread="thread_id")
_STATISTICS = re.compile(r"^# Query_time: [\d.]+\s+Lock_time: ", re.MULTILINE)
_START = re.compile(
    rf"# Time: (?:({TIME})|(\S+ +\d\d?:\d\d:\d\d|\S+$))(?:.*?# User@Host: (.*))?|# User@Host: (.*)"
)
_STAMP = re.compile(r"SET (?:\w+=\d+,)*timestamp=([\d.]+);\s*")
_FIELD = re.compile(r"\b(Id|[Tt]hread_id|Schema|Query_time|Errno|Last_errno): +(?:(?=\w+: )|(\S*))")


@dataclass
class _Entry:
    time: str | None
    user: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    is_stamped: bool = False
    line: int = 0
    sql: list[str] = field(default_factory=list)


class MysqlSlowLog(Connector):
    """The statements in the slow query log of MySQL or MariaDB, or in an export of `mysql.slow_log`."""

    type: str = "mysql_slow_log"

    def recognises(self, source: Input, options: Options) -> float:
        head = log_head(source)
        opens = re.search(r"(?m)^# (?:User@Host|Time): |\A# Query_time: ", head) or BANNER.match(head)
        has_entry = opens and _STATISTICS.search(head)
        return bool(has_entry or table_with(source, _SIGN))

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        if not self.recognises(source, options) and not BANNER.match(source.head):
            raise Unrecognised(
                f"{source.label}: it is not a slow query log, whose entries have a line `# Query_time:`. "
                "Leave out `--as`."
            )
        table = table_with(source, _SIGN)

        def find(output: ConnectorOutput) -> Iterator[Execution]:
            for entry in _rows(table, output) if table else _entries(source, output):
                sql = "".join(entry.sql).strip().rstrip(";")
                if holds_statement(sql) and not INDIRECT.match(sql):
                    yield _execution(entry, sql)
                else:
                    output.skip(NO_STATEMENT, sum(1 for line in entry.sql if line.strip()))

        remedy = "Set slow_query_log = ON, and long_query_time = 0 for every statement."
        return log_output(self.type, "mysql", source, options, find, remedy)


def _execution(entry: _Entry, sql: str) -> Execution:
    fields = entry.fields
    thread = fields.get("Thread_id") or fields.get("thread_id") or fields.get("Id")
    return Execution(
        entry.line,
        sql,
        f"{entry.time}\0{thread}\0{fields.get('Query_time')}\0{sql}",
        time=entry.time,
        user=entry.user,
        session=thread,
        database=fields.get("Schema") or None,
        failed=(fields.get("Errno") or fields.get("Last_errno") or "0") != "0",
    )


def _rows(table: Table, output: ConnectorOutput) -> Iterator[_Entry]:
    names = {"Id": "thread", "Schema": "db", "Query_time": "query_time"}
    for line, row in rows_of(table, _HEADERS, output):
        fields = {name: value for name, column in names.items() if (value := row.get(column))}
        user = account(row.get("user_host") or "")
        yield _Entry(row.get("time"), user, fields, line=line, sql=[row.get("sql_text") or ";"])


def _entries(source: Input, output: ConnectorOutput) -> Iterator[_Entry]:
    entry: _Entry | None = None
    time = database = None
    for number, line in log_lines(source, output, "slow"):
        if start := _START.match(line):
            if entry and entry.sql:
                yield entry
            time = iso_time(start[1]) if start[1] else start[2] or time
            entry = _Entry(time, account(start[3] or start[4] or ""), dict(_FIELD.findall(line)))
        elif (entry is None or entry.sql) and _STATISTICS.match(line):
            # With log-short-format, this is all that stands before a statement.
            if entry:
                yield entry
            entry = _Entry(time, None, dict(_FIELD.findall(line)))
        elif entry is None or BANNER.fullmatch(line.strip()) or (not entry.sql and not line.strip()):
            pass
        elif entry.sql:
            entry.sql.append(line)
            continue
        elif line.startswith("# administrator command: "):
            entry = None
        elif not entry.is_stamped and line.startswith("#"):
            entry.fields |= _FIELD.findall(line)
        elif not entry.is_stamped and (use := USE.fullmatch(line)):
            database = use[1] or use[2]
        elif not entry.is_stamped and (stamp := _STAMP.fullmatch(line)):
            entry.time, entry.is_stamped = stamp[1], True
        else:
            # `use` is written when the database differs from that of the entry before, whoever's it was.
            if database:
                entry.fields.setdefault("Schema", database)
            entry.line, entry.sql = number, [line]
            continue
        output.skip("lines that only describe a statement", bool(line.strip()))
    if entry and entry.sql:
        yield entry

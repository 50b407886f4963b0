"""The general query log of MySQL and MariaDB."""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from governance_assets.ingest.connectors.connector import Connector, Input, Options, Unrecognised
from governance_assets.ingest.connectors.server_logs.cloud_logging import log_head, log_lines
from governance_assets.ingest.connectors.server_logs.executions import (
    NO_STATEMENT,
    STRAY_LINES,
    Execution,
    holds_statement,
    log_output,
    remember,
)
from governance_assets.ingest.connectors.server_logs.mysql_lines import (
    BANNER,
    INDIRECT,
    TIME,
    USE,
    account,
    iso_time,
    role_after,
)
from governance_assets.ingest.connectors.tabular import headers, rows_of, table_with
from governance_assets.ingest.files.table import Table
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject

_COMMANDS = (
    "Query|Execute|Prepare|Connect Out|Connect|Quit|Init DB|Close stmt|Reset stmt|Field List|Change user|Ping"
    "|Statistics|Refresh|Shutdown|Processlist|Kill|Debug|Fetch|Long Data|Set option|Bulk_execute|Daemon"
    "|Binlog Dump GTID|Binlog Dump|Register Slave|Register Replica|Reset [Cc]onnection"
    "|Create DB|Drop DB|Error"
)
_ENTRY = re.compile(rf"(?:({TIME})[ \t]*|[ \t]+)(\d+) ({_COMMANDS})(?:[\t ]|$)", re.MULTILINE)
# Cloud SQL names the account on every line, and the server's id after the connection's.
_HOSTED = re.compile(
    rf"({TIME})\s+([^\[\n]*\[[^\]\n]*\] @ [^\[\n]*\[[^\]\n]*\]) *(\d+) +\d+ ({_COMMANDS})(?:\s|$)"
)
_LOGIN = re.compile(r"(?!Access denied)(.*)@\S* (?:as \S+ )?on ?(.*?)(?: ?using [\w/ ]*)?")
_HEADERS = headers(time="event_time", user_host="", thread="thread_id", command="command_type", argument="")
_SIGN = ["thread_id", "command_type", "argument"]
_NO_TIME = "the file begins part-way through a second, so the entry has no time: load the whole log"


@dataclass(slots=True)
class _Entry:
    line: int
    time: str | None
    thread: str
    command: str
    lines: list[str]
    user: str | None = None
    has_lost_its_time: bool = False


@dataclass
class _Connection:
    user: str | None = None
    database: str | None = None
    role: str | None = None


class MysqlGeneralLog(Connector):
    """The statements in the general query log of MySQL or MariaDB, or in an export of `mysql.general_log`."""

    type: str = "mysql_general_log"

    def recognises(self, source: Input, options: Options) -> float:
        lines = [line for line in log_head(source).split("\n") if line.strip()]
        entries = [entry for line in lines if (entry := _ENTRY.match(line))]
        is_log = any(entry[1] or entry[0].endswith("\t") for entry in entries) or (
            bool(lines) and BANNER.fullmatch(lines[0].strip()) is not None
        )
        return bool(is_log or any(map(_HOSTED.match, lines)) or table_with(source, _SIGN))

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        if not self.recognises(source, options):
            raise Unrecognised(
                f"{source.label}: it is not a general query log, whose lines hold a time, a connection's "
                "id and a command such as Query. Leave out `--as`."
            )
        table = table_with(source, _SIGN)

        def find(output: ConnectorOutput) -> Iterator[Execution]:
            return _executions(_rows(table, output) if table else _entries(source, output), output)

        return log_output(self.type, "mysql", source, options, find, "Set general_log = ON.")


def _rows(table: Table, output: ConnectorOutput) -> Iterator[_Entry]:
    for line, row in rows_of(table, _HEADERS, output):
        thread, command, argument = (row.get(field) or "" for field in ("thread", "command", "argument"))
        if re.fullmatch(r"0x(?:[0-9A-Fa-f]{2})+", argument):  # MySQL 8 keeps it as a blob.
            argument = bytes.fromhex(argument[2:]).decode(errors="replace")
        yield _Entry(line, row.get("time"), thread, command, [argument], account(row.get("user_host") or ""))


def _entries(source: Input, output: ConnectorOutput) -> Iterator[_Entry]:
    entry, time, is_whole = None, None, False
    for number, line in log_lines(source, output, "general"):
        if found := _ENTRY.match(line):
            if entry:
                yield entry
            # MariaDB writes the time only when the second has changed.
            time = iso_time(found[1]) if found[1] else time
            entry = _Entry(number, time, found[2], found[3], [line[found.end() :]])
            entry.has_lost_its_time = time is None and not is_whole
        elif found := _HOSTED.match(line):
            if entry:
                yield entry
            entry = _Entry(number, found[1], found[3], found[4], [line[found.end() :]], account(found[2]))
        elif BANNER.fullmatch(line.strip()):
            output.skip(NO_STATEMENT)
            is_whole = True
        elif entry:
            entry.lines.append(line)
        elif line.strip():
            output.skip(STRAY_LINES)
    if entry:
        yield entry


def _executions(entries: Iterable[_Entry], output: ConnectorOutput) -> Iterator[Execution]:
    connections: OrderedDict[str, _Connection] = OrderedDict()
    for entry in entries:
        text = "".join(entry.lines).strip()
        connection = connections.get(entry.thread) or _Connection()
        # Only SQL runs over lines. After any other entry, they are what is left of a statement.
        first_line = entry.lines[0].strip()
        if entry.command in ("Connect", "Change user") and (login := _LOGIN.fullmatch(first_line)):
            connection = _Connection(login[1] or None, login[2] or None)
        elif entry.command == "Init DB":
            connection.database = first_line
        elif entry.command == "Query" and (use := USE.fullmatch(text)):
            connection.database = use[1] or use[2]
        remember(connections, entry.thread, connection)
        if entry.command == "Quit":
            del connections[entry.thread]
        ran = entry.command in ("Query", "Execute", "Bulk_execute") and holds_statement(text)
        if not ran or INDIRECT.match(text):
            output.skip(NO_STATEMENT, sum(1 for line in entry.lines[1:] if line.strip()) + 1)
        elif entry.has_lost_its_time:
            output.rejects.append(Reject(entry.line, _NO_TIME))
        else:
            connection.role = role_after(text, connection.role)
            yield Execution(
                entry.line,
                text,
                f"{entry.time}\0{entry.thread}\0{text}",
                time=entry.time,
                user=entry.user or connection.user,
                role=connection.role,
                session=entry.thread,
                database=connection.database,
            )

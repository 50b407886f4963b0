"""PostgreSQL's own log, and the entries of csvlog, of jsonlog, and of a table that holds either."""

import csv
import re
from collections.abc import Iterator, Mapping

from governance_assets.ingest.connectors.connector import CERTAINLY, Connector, Input, Options, Unrecognised
from governance_assets.ingest.connectors.server_logs.cloud_logging import wrapped_log
from governance_assets.ingest.connectors.server_logs.executions import STRAY_LINES, Execution, log_output
from governance_assets.ingest.connectors.server_logs.postgres_entry import Entry, Origin, Part
from governance_assets.ingest.connectors.server_logs.postgres_prefix import known
from governance_assets.ingest.connectors.server_logs.postgres_sessions import postgres_executions
from governance_assets.ingest.connectors.server_logs.postgres_stderr import stderr_confidence, stderr_entries
from governance_assets.ingest.connectors.tabular import headers, rows_of, table_with
from governance_assets.ingest.files.delimited import Style
from governance_assets.ingest.files.table import Table
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject

_REMEDY = "Set log_statement = 'all' or log_min_duration_statement = 0, with lc_messages = 'C'."

# Quotes inside a cell are doubled, so no line of a statement can pass for the start of a record.
_RECORD = re.compile(
    r'"?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[^,;\t\n]*([,;\t])(?: ?(?:"[^"\n]*"|[^",;\t\n]*)\1){4}'
    r' ?"?[0-9a-f]{8}\.[0-9a-f]+"?\1'
)
_POSITIONS = {
    "time": 0,
    "user": 1,
    "database": 2,
    "pid": 3,
    "session": 5,
    "command": 7,
    "severity": 11,
    "message": 13,
    "DETAIL": 14,
    "CONTEXT": 18,
    "STATEMENT": 19,
}
# CloudNativePG writes csvlog's columns as JSON, under `record`.
_HEADERS = {
    field: [prefix + name for prefix in ("record.", "") for name in names]
    for field, names in headers(
        time="log_time timestamp time",
        user="user_name",
        database="database_name dbname",
        pid="process_id",
        session="session_id",
        command="command_tag ps",
        severity="error_severity severity",
        message="",
        DETAIL="",
        CONTEXT="",
        STATEMENT="query",
    ).items()
}


class PostgresLog(Connector):
    """The statements in a PostgreSQL log: stderr with any line prefix, syslog, csvlog or jsonlog."""

    type: str = "postgres_log"

    def recognises(self, source: Input, options: Options) -> float:
        if _is_csvlog(source) or _log_table(source):
            return CERTAINLY
        return stderr_confidence(source)

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        if source.format not in ("csv", "json") and not (_log_table(source) or wrapped_log(source)):
            raise Unrecognised(f"{source.label}: it is not a PostgreSQL log. Leave out `--as`.")
        return log_output(
            self.type, "postgres", source, options, lambda to: _executions(source, options, to), _REMEDY
        )


def _executions(source: Input, options: Options, output: ConnectorOutput) -> Iterator[Execution]:
    if _is_csvlog(source):
        entries = _csvlog_entries(source, output)
    elif table := _log_table(source):
        entries = (_entry(line, 1, row) for line, row in rows_of(table, _HEADERS, output))
    else:
        entries = stderr_entries(source, options, output)
    count = named = timed = 0
    for execution in postgres_executions(entries, output):
        count, named, timed = count + 1, named + bool(execution.user), timed + bool(execution.time)
        yield execution
    if count and not named:
        output.notes.append(
            "No user was found, so the statements count as anonymous. If the lines name one, pass the "
            "server's log_line_prefix, as in --log-prefix '%m [%p] %u %d '."
        )
    if count and not timed:
        output.notes.append("The lines hold no time, so the statements take the file's date.")


def _is_csvlog(source: Input) -> bool:
    return any(map(_RECORD.match, source.head.split("\n")))


def _log_table(source: Input) -> Table | None:
    return table_with(source, ["error_severity", "message"], ["record.error_severity", "record.message"])


def _csvlog_entries(source: Input, output: ConnectorOutput) -> Iterator[Entry]:
    for line, separator, lines in _records(source, output):
        unread = iter(lines)
        try:
            cells = next(Style(separator, padded=True).reader(unread))
        except csv.Error:
            cells = []
        if len(cells) <= _POSITIONS["STATEMENT"]:
            output.rejects.append(Reject(line, "the record is cut short, or a quote in it is not closed"))
            continue
        after = list(unread)
        output.skip(STRAY_LINES, sum(1 for text in after if text.strip()))
        yield _entry(line, len(lines) - len(after), {field: cells[at] for field, at in _POSITIONS.items()})


def _records(source: Input, output: ConnectorOutput) -> Iterator[tuple[int, str, list[str]]]:
    first, separator = 0, ","
    lines: list[str] = []
    for number, text in enumerate(source.file.lines(), 1):
        if start := _RECORD.match(text):
            if lines:
                yield first, separator, lines
            first, separator, lines = number, start[1], [text]
        elif lines:
            lines.append(text)
        elif text.strip():
            output.skip(STRAY_LINES)
    if lines:
        yield first, separator, lines


def _entry(line: int, lines: int, row: Mapping[str, str | None]) -> Entry:
    origin = Origin(*(known(row.get(field)) for field in Origin._fields))
    parts = {n: Part(line, text, lines) for n in ("DETAIL", "CONTEXT", "STATEMENT") if (text := row.get(n))}
    message = Part(line, row.get("message") or "", lines)
    severity = (row.get("severity") or "").strip().upper()
    return Entry(origin, severity, message, lines, parts, row.get("command") or "")

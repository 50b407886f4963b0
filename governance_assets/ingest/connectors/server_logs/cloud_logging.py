"""Log entries that a cloud service has wrapped: Cloud SQL's in Cloud Logging, and RDS's in CloudWatch."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from governance_assets.ingest.connectors.connector import Input
from governance_assets.ingest.connectors.tabular import headers, rows_of, table_with
from governance_assets.ingest.files.table import Table
from governance_assets.ingest.store.connector_output import ConnectorOutput

_AUDITED = ("auditType", "statementId", "substatementId", "auditClass", "command", "objectType", "object")
_HEADERS = headers(text="textPayload message", timestamp="", logName="") | {
    name: [f"protoPayload.request.{name}"]
    for name in (*_AUDITED, "statement", "user", "database", "databaseSessionId", "chunkIndex")
}
_FIRST_ENTRIES = 200


def wrapped_log(source: Input) -> Table | None:
    if re.search("textPayload|PgAuditEntry|substatementId", source.head):
        return table_with(source, ["textPayload"], ["protoPayload.request.substatementId"])
    if re.search(r'"(logStreamName|ingestionTime)"\s*:|@timestamp\W+@message', source.head):
        return table_with(source, ["timestamp", "message"])
    return None


def log_head(source: Input) -> str:
    """The beginning of a log's own text, whether or not it is wrapped."""
    if not (table := wrapped_log(source)):
        return source.head
    first = islice(rows_of(table, _HEADERS, ConnectorOutput("")), _FIRST_ENTRIES)
    return "\n".join(row.get("text") or "" for _, row in first)


def log_lines(source: Input, output: ConnectorOutput, name: str) -> Iterator[tuple[int, str]]:
    """A log's own lines with their numbers. `name` tells it from the server's other logs in an export."""
    if not (table := wrapped_log(source)):
        return enumerate(source.file.lines(), 1)
    entries = wrapped_entries(table, output, name)
    return ((number, f"{line}\n") for number, _, text in entries for line in text.rstrip("\n").split("\n"))


def wrapped_entries(
    table: Table, output: ConnectorOutput, name: str = ""
) -> Iterator[tuple[int, str | None, str]]:
    """Each entry's line, time and text, oldest first. `gcloud logging read` gives the newest first."""
    rows = list(rows_of(table, _HEADERS, output))
    if rows and _order(rows[0][1]) > _order(rows[-1][1]):
        rows.reverse()  # For the entries that share a time.
    pending: list[tuple[int, dict[str, str | None]]] = []
    for line, row in sorted(rows, key=lambda row: _order(row[1])):
        if name not in (row.get("logName") or name).rpartition("/")[2]:
            output.skip("entries of the server's other logs")
            continue
        if pending and (row.get("chunkIndex") or "1") != "1" and row.get("statement"):
            pending[0][1]["statement"] = f"{pending[0][1].get('statement')}{row['statement']}"
            output.skip("pieces that were joined to their statement")
            continue
        yield from ((at, one.get("timestamp"), _text(one)) for at, one in pending)
        pending = [(line, row)] if row.get("text") or row.get("statement") else []
        output.skip("entries that are not from the database's log", not pending)
    yield from ((at, one.get("timestamp"), _text(one)) for at, one in pending)


def _order(row: Mapping[str, str | None]) -> tuple[str, str, int]:
    """A fraction of a second has as few digits as it needs, and a session numbers its lines."""
    second, _, fraction = (row.get("timestamp") or "").removesuffix("Z").partition(".")
    number = re.search(r"\[(\d{1,9})-\d+\]", (row.get("text") or "")[:100])
    within = number[1] if number else row.get("chunkIndex") or ""
    return second, fraction.ljust(9, "0"), int(within) if within.isdecimal() else 0


def _text(row: Mapping[str, str | None]) -> str:
    """Cloud SQL takes pgAudit's lines apart, so they are put together again."""
    if text := row.get("text"):
        return text
    cells = io.StringIO()
    csv.writer(cells, quoting=csv.QUOTE_ALL).writerow(row.get(name) for name in (*_AUDITED, "statement"))
    pid, database, user = (row.get(name) or "" for name in ("databaseSessionId", "database", "user"))
    entry = cells.getvalue().rstrip()
    return f"[{pid}]: db={database},user={user} LOG:  AUDIT: {entry}"

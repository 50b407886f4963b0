"""Log entries that a cloud service has wrapped in JSON, as Cloud SQL's come from Cloud Logging."""

import csv
import io
import re
from collections.abc import Iterator, Mapping

from governance_assets.ingest.connectors.connector import Input
from governance_assets.ingest.connectors.tabular import headers, rows_of, table_with
from governance_assets.ingest.files.table import Table
from governance_assets.ingest.store.connector_output import ConnectorOutput

_AUDITED = ("auditType", "statementId", "substatementId", "auditClass", "command", "objectType", "object")
_HEADERS = headers(text="textPayload", timestamp="", insertId="") | {
    name: [f"protoPayload.request.{name}"]
    for name in (*_AUDITED, "statement", "user", "database", "databaseSessionId", "chunkIndex")
}


def wrapped_log(source: Input) -> Table | None:
    if not re.search("textPayload|PgAuditEntry|substatementId", source.head):
        return None
    return table_with(source, ["textPayload"], ["protoPayload.request.substatementId"])


def wrapped_entries(table: Table, output: ConnectorOutput) -> Iterator[tuple[int, str | None, str]]:
    """Each entry's line, time and text, oldest first. `gcloud logging read` gives the newest first."""
    rows = sorted(rows_of(table, _HEADERS, output), key=lambda row: _order(row[1]))
    pending: list[tuple[int, dict[str, str | None]]] = []
    for line, row in rows:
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

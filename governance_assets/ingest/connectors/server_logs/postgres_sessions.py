"""Executions from a PostgreSQL log's entries. The server may mention one execution several times."""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from governance_assets.ingest.connectors.server_logs.executions import Execution, holds_statement
from governance_assets.ingest.connectors.server_logs.postgres_entry import Entry, Part
from governance_assets.ingest.connectors.server_logs.postgres_prefix import LOGIN
from governance_assets.ingest.connectors.server_logs.postgres_settings import Settings, follow
from governance_assets.ingest.connectors.server_logs.recent import remember
from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.sql.script import split

# Parse and bind lead up to an execute, and `execute fetch from` only takes more of its rows.
_RAN = re.compile(r"(duration: [\d.,]+ ms\s+)?(?:statement|execute (?!fetch from )[^\n]*?):(?: |$)")
_PREPARE = re.compile(r'(?is)\s*PREPARE\s+("[^"]+"|\w+)\s*(?:\(.*?\))?\s*\bAS\b(.*)')
_EXECUTE = re.compile(r'(?i)\s*EXECUTE\s+("[^"]+"|\w+)')
_WHILE_BINDING = re.compile(r'(?:unnamed portal|portal "[^"]*") parameter \$')
_FAILURES = frozenset({"ERROR", "FATAL", "PANIC"})


@dataclass
class _Session:
    user: str | None = None
    database: str | None = None
    settings: Settings = field(default_factory=Settings)
    prepared: dict[str, str] = field(default_factory=dict)
    last: Execution | None = None
    """Held back, since an error may yet show that it failed."""
    running: str | None = None
    """The text of the statement that was logged as it began, until something shows that it ended."""
    before: Settings = field(default_factory=Settings)


def postgres_executions(entries: Iterable[Entry], output: ConnectorOutput) -> Iterator[Execution]:
    sessions: OrderedDict[str, _Session] = OrderedDict()
    for entry in entries:
        origin, text = entry.origin, entry.message.text
        key = origin.connection or f"{origin.user}@{origin.database}"
        session = sessions.get(key) or _Session()
        held = session.last
        login = LOGIN.match(text) if origin.connection and text.startswith("connection") else None
        # The system gives the id of a process that has ended to a new one.
        if login or (origin.user and session.user and origin.user != session.user):
            session = _Session(login[1], login[2]) if login else _Session()
        session.user, session.database = origin.user or session.user, origin.database or session.database
        output.skipped += entry.lines - _take(entry, session)
        if text.startswith("disconnection: "):
            sessions.pop(key, None)
            session.last = None
        elif (idle := remember(sessions, key, session)) and idle.last:
            yield idle.last
        if held and held is not session.last:
            yield held
    yield from (session.last for session in sessions.values() if session.last)


def _take(entry: Entry, session: _Session) -> int:
    """Returns the number of the entry's lines that hold a new execution."""
    text = entry.message.text
    if entry.severity == "LOG":
        if ran := _RAN.match(text):
            sql = text[ran.end() :].strip()
            session.running = None if ran[1] else sql
            return _begin(entry, entry.message, sql, session, failed=False)
        if text.startswith("duration: "):
            session.running = None
    elif entry.severity in _FAILURES and (statement := entry.parts.get("STATEMENT")):
        running, session.running = session.running, None
        never_began = entry.command in ("PARSE", "BIND") or _WHILE_BINDING.match(entry.text("CONTEXT"))
        if never_began or running != statement.text.strip():
            return _begin(entry, statement, statement.text.strip(), session, failed=True)
        if session.last:
            session.last.failed, session.settings = True, session.before
    return 0


def _begin(entry: Entry, part: Part, written: str, session: _Session, *, failed: bool) -> int:
    origin, sql = entry.origin, written
    if not holds_statement(sql) or (_prepares(sql, session) and not failed):
        session.last = None
        return 0
    if found := _EXECUTE.match(sql):
        if (detail := entry.text("DETAIL")).startswith("prepare: "):
            _prepares(detail.removeprefix("prepare: "), session)
        if (body := session.prepared.get(found[1].lower())) and len(split(sql, "postgres")) == 1:
            sql = body
    during, after = follow(session.settings, sql)
    session.before, session.settings = session.settings, session.settings if failed else after
    # Only jsonlog keeps a carriage return.
    written = written.replace("\r\n", "\n")
    mark = f"{origin.time}\0{origin.connection or origin.user}\0{written}"
    session.last = Execution(
        part.line,
        sql,
        mark,
        time=origin.time,
        user=session.user,
        role=during.role,
        session=origin.session or origin.pid,
        database=session.database,
        schema=during.schema,
        failed=failed,
    )
    return part.lines


def _prepares(sql: str, session: _Session) -> bool:
    """Notes what a PREPARE names, and tells whether the message does nothing else."""
    if not _PREPARE.match(sql):
        return False
    found = [_PREPARE.match(statement.text) for statement in split(sql, "postgres")]
    session.prepared |= {one[1].lower(): one[2].strip() for one in found if one}
    return all(found)

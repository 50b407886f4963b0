"""Executions from a PostgreSQL log's entries. The server may mention one execution several times."""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from governance_assets.ingest.connectors.server_logs.executions import (
    NO_STATEMENT,
    Execution,
    holds_statement,
    remember,
)
from governance_assets.ingest.connectors.server_logs.pgaudit import NEVER_AUDITED, Audited, audited
from governance_assets.ingest.connectors.server_logs.postgres_entry import Entry, Part
from governance_assets.ingest.connectors.server_logs.postgres_prefix import LOGIN
from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.sql.script import split

# Parse and bind lead up to an execute, and `execute fetch from` only takes more of its rows.
_RAN = re.compile(r"(duration: [\d.,]+ ms\s+)?(?:statement|execute (?!fetch from )[^\n]*?):(?:\s|$)")
_PREPARE = re.compile(r'(?is)\s*PREPARE\s+("[^"]+"|\w+)\s*(?:\(.*?\))?\s*\bAS\b(.*)')
_EXECUTE = re.compile(r'(?i)\s*EXECUTE\s+("[^"]+"|\w+)')
_WHILE_BINDING = re.compile(r'(?:unnamed portal|portal "[^"]*") parameter \$')
_FAILURES = frozenset({"ERROR", "FATAL", "PANIC"})

_MAY_CHANGE = re.compile(
    r"(?i)search_path|\bSET\s+(?:\w+\s+)?(?:SCHEMA|ROLE|SESSION)\b|\b(?:RESET|DISCARD)\s"
)
_NAME = r"search_path|SCHEMA|ROLE|SESSION\s+AUTHORIZATION"
_SET = re.compile(rf'(?is)SET\s+(?:SESSION\s+|(LOCAL)\s+)?"?({_NAME})\b"?\s*(?:=|TO\b)?(.*)')
_SET_CONFIG = re.compile(
    r"(?i)SELECT\s+(?:pg_catalog\.)?set_config\(\s*'(search_path|role)',\s*'([^']*)',\s*'?(t)?"
)
_RESET = re.compile(rf"(?i)(RESET|DISCARD)\s+({_NAME}|ALL)\b")
_ENDS = re.compile(r"(?i)(?:COMMIT|END|ABORT|ROLLBACK)\b(?!(?:\s+\w+)?\s+TO\b)")
_NO_NAME = frozenset({"$user", "default", "none", "pg_catalog", "pg_temp"})


@dataclass(frozen=True)
class Settings:
    """The schema and the role of a session, as its own statements set them."""

    schema: str | None = None
    role: str | None = None
    committed: "Settings | None" = None
    """What holds again when the transaction ends, after SET LOCAL."""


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
    announced: str = ""
    """The last text that log_statement gave, which pgAudit goes on to repeat."""
    audit: Audited | None = None
    """The last statement that pgAudit gave. It repeats that for each table."""
    is_from_audit: bool = False
    nested: set[str] = field(default_factory=set)
    """The substatements of `audit` that were seen."""
    inner: list[Execution] = field(default_factory=list)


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
        output.skip(NO_STATEMENT, entry.lines - _take(entry, session))
        while session.inner:
            yield session.inner.pop()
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
            session.running, session.announced = (None, "") if ran[1] else (sql, sql)
            if ran[1] and session.is_from_audit and session.audit and session.audit.sql in sql:
                session.is_from_audit = False
                return 0
            return _begin(entry, entry.message, sql, session, failed=False)
        if found := audited(text):
            return _take_audited(entry, found, session)
        if text.startswith("duration: "):
            session.running = None
    elif entry.severity in _FAILURES and (statement := entry.parts.get("STATEMENT")):
        running, session.running = session.running, None
        never_began = entry.command in ("PARSE", "BIND") or _WHILE_BINDING.match(entry.text("CONTEXT"))
        if session.is_from_audit and NEVER_AUDITED.match(text):
            never_began = True
        if never_began or (running or "").rstrip(";") != statement.text.strip().rstrip(";"):
            return _begin(entry, statement, statement.text.strip(), session, failed=True)
        if session.last:
            session.last.failed, session.settings = True, session.before
    return 0


def _take_audited(entry: Entry, found: Audited, session: _Session) -> int:
    outer = session.audit if session.audit and session.audit.statement == found.statement else None
    if outer is None:
        session.audit, session.nested = found, set()
    is_repeated = found.substatement in session.nested or (outer and found.sql == outer.sql)
    session.nested.add(found.substatement)
    if is_repeated or found.sql in session.announced or found.sql == "<previously logged>":
        return 0
    if outer:  # A function ran it. An error will name the outer statement, so that stays the last.
        within = replace(session, last=None)
        lines = _begin(entry, entry.message, found.sql, within, failed=False)
        session.inner += filter(None, [within.last])
        return lines
    lines = _begin(entry, entry.message, found.sql, session, failed=False)
    session.running, session.is_from_audit = found.sql, True
    return lines


def _begin(entry: Entry, part: Part, written: str, session: _Session, *, failed: bool) -> int:
    origin, sql, session.is_from_audit = entry.origin, written, False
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


def follow(settings: Settings, sql: str) -> tuple[Settings, Settings]:
    """The settings under which a message's first query ran, and those that the message leaves."""
    if not settings.committed and not _MAY_CHANGE.search(sql):
        return settings, settings
    during = None
    for statement in split(sql, "postgres"):
        before, settings = settings, _after(settings, statement.text)
        if during is None and settings is before and not re.match(r"(?i)BEGIN|START|SET", statement.text):
            during = settings
    return during or settings, settings


def _after(settings: Settings, sql: str) -> Settings:
    if found := _SET.match(sql):
        return _with(settings, found[2], found[3], is_local=bool(found[1]))
    if found := _SET_CONFIG.match(sql):
        return _with(settings, found[1], found[2], is_local=bool(found[3]))
    if found := _RESET.match(sql):
        # RESET ALL leaves the role as it is.
        name = "search_path" if found[2].upper() == "ALL" else found[2]
        return Settings() if found[1].upper() == "DISCARD" else _with(settings, name, "", is_local=False)
    return settings.committed if settings.committed and _ENDS.match(sql) else settings


def _with(settings: Settings, name: str, value: str, *, is_local: bool) -> Settings:
    items = (item.strip() for item in value.split(","))
    names = (item.strip("'\"") if item[:1] in "'\"" else item.lower() for item in items)
    first = next((item for item in names if item and item not in _NO_NAME), None)
    committed = settings.committed and _with(settings.committed, name, value, is_local=False)
    settings = replace(settings, committed=(settings.committed or settings) if is_local else committed)
    is_schema = name.lower() in ("search_path", "schema")
    return replace(settings, schema=first) if is_schema else replace(settings, role=first)

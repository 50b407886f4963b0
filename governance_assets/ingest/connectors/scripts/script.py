"""Sorts a script's statements into definitions, queries, rejects and those with nothing to load."""

import re
import unicodedata
from dataclasses import replace
from itertools import islice

import polars as pl

from governance_assets.graph.facts import digest
from governance_assets.ingest.connectors.connector import NO, POSSIBLY, PROBABLY, Input, Options, Unrecognised
from governance_assets.ingest.connectors.scripts.records import record_of
from governance_assets.ingest.connectors.scripts.replaced_tables import ReplacedTables
from governance_assets.ingest.connectors.scripts.routines import Routines
from governance_assets.ingest.connectors.scripts.variables import ScriptVariables
from governance_assets.ingest.connectors.sql_detection import looks_like_sql, set_dialect
from governance_assets.ingest.files.formats import SUFFIXES
from governance_assets.ingest.store.connector_output import EXECUTIONS, ConnectorOutput, Record, Reject
from governance_assets.ingest.store.grant_facts import add_grant, standing
from governance_assets.sql.ddl import alter
from governance_assets.sql.ddl.containers import context_after
from governance_assets.sql.ddl.create import create, unique_index
from governance_assets.sql.ddl.cursor import Cursor, Unreadable, words
from governance_assets.sql.ddl.grants import Grant, grants_in
from governance_assets.sql.ddl.schema import Schema, SchemaObject
from governance_assets.sql.ddl.statements import script_dialect, statements
from governance_assets.sql.ir import Change, Partial, Select, Union, With
from governance_assets.sql.ir_storage import nodes_in
from governance_assets.sql.parse import Parsed, parse
from governance_assets.sql.script import MAX_CHARACTERS, TOO_LONG, Statement
from governance_assets.sql.tokens import scan

_SUFFIXES = frozenset({".sql", ".ddl", ".hql", ".psql", ".pgsql", ".tsql", ".bq"})
_QUERIES = words("SELECT WITH ( FROM VALUES TABLE INSERT REPLACE UPDATE DELETE MERGE UNLOAD PIVOT")
_MAY_HOLD_QUERIES = words("IF WHILE BEGIN ELSE DECLARE SET EXPLAIN COPY EXPORT CACHE PREPARE")
_OTHERS = _MAY_HOLD_QUERIES | words(
    """ALTER ANALYZE ATTACH BACKUP BREAK BULK CALL CHECKPOINT CLOSE CLUSTER COMMENT COMMIT CONNECT CONTINUE
    DBCC DEALLOCATE DENY DESC DESCRIBE DETACH DISABLE DISCARD DO DROP ENABLE END EXEC EXECUTE EXIT FETCH
    FLUSH GO GOTO GRANT INSTALL LISTEN LOAD LOCK MSCK NOTIFY OPEN OPTIMIZE PRAGMA PRINT PROMPT PUT QUIT
    RAISERROR REASSIGN REFRESH REINDEX RELEASE REM RESET RESTORE RETURN REVOKE ROLLBACK SAVEPOINT SECURITY
    SHOW SOURCE SPOOL START THROW TRUNCATE UNLOCK UNSET USE VACUUM WAITFOR WHENEVER"""
)
_OBJECTS = words(
    """TABLE VIEW ACCESS AGGREGATE ASSEMBLY CAST CATALOG CERTIFICATE COLLATION CONNECTION CONVERSION
    CREDENTIAL DATABASE DEFAULT DICTIONARY DOMAIN EVENT EXTENSION FORMAT FUNCTION GROUP INDEX INTEGRATION
    KEY LANGUAGE LIBRARY LOGIN MACRO MODEL MONITOR OPERATOR PACKAGE PIPE POLICY PROC PROCEDURE PUBLICATION
    QUEUE ROLE RULE SCHEMA SCHEME SEARCH SECRET SEQUENCE SERVER SERVICE SHARE SOURCE STAGE STATISTICS
    STOPLIST STREAM SUBSCRIPTION SYNONYM TABLESPACE TAG TASK TRANSFORM TRIGGER TYPE USER VOLUME WAREHOUSE
    WRAPPER"""
)
_GRANTS = re.compile(r"GRANT\b|REVOKE\b|ALTER\s+(?:ROLE|GROUP)\s+\S+\s+(?:ADD|DROP)\b", re.IGNORECASE)
_TEMPORARY = frozenset({"TEMP", "TEMPORARY", "VOLATILE"})
_SELECTS = re.compile(r"\bSELECT\b.*?\bFROM\b|\b(?:UPDATE|DELETE|MERGE)\s", re.IGNORECASE | re.DOTALL)


_MAY_MATTER = re.compile(
    r"(?:ALTER|DROP)\s+(?:\w+\s+)?(?:TABLE|VIEW)\b(?!.*\bATTACH\s+PARTITION\s+\S+\s+(?:FOR|DEFAULT)\b)"
    r"|ALTER\s+(?:SCHEMA|DATABASE)\s+\S+\s+(?:TRANSFER|SWAP)|RENAME|SP_RENAME|CALL|EXEC|DO\b|BEGIN|IF|WHILE"
    r"|FOR|LOOP|REPEAT|APPLY|EXCHANGE|UNDROP|LOCK|DECLARE|SET|LET|FETCH|OPEN|PREPARE",
    re.IGNORECASE,
)


def _moves_data(parsed: Parsed, has_prefix: bool) -> bool:
    nodes = [node for ir in parsed.statements for node in nodes_in(ir)]
    is_opaque = any(isinstance(node, Partial) and node.may_write for node in nodes)
    reads = any(isinstance(ir, Select | With | Union) for ir in parsed.statements) and parsed.tables
    return is_opaque or any(isinstance(node, Change) for node in nodes) or bool(reads and not has_prefix)


def script_confidence(source: Input) -> float:
    if source.format != "csv":
        return NO
    if not looks_like_sql(source.head):
        return POSSIBLY if source.suffix in _SUFFIXES else NO
    if source.suffix in SUFFIXES:
        # This may be a log that lacks its header row, or a table under the title `Select from these`.
        return POSSIBLY if re.search(r"[^;];[ \t]*$", source.head, re.MULTILINE) else NO
    return PROBABLY + POSSIBLY


def read_script(kind: str, source: Input, options: Options, *, as_catalogue: bool) -> ConnectorOutput:
    if source.url is None and source.format in ("xlsx", "parquet", "binary"):
        raise Unrecognised(
            f"{source.label}: it is not text, so it cannot be read as {kind}. Leave out `--as`."
        )
    output = ConnectorOutput(kind)
    set_dialect(output, options, lambda: script_dialect(source.text))
    script = _Script(output, as_catalogue)
    # Text that went through macOS may hold an accent as a character of its own, which would end a name.
    for statement in statements(unicodedata.normalize("NFC", source.text), output.context.dialect):
        try:
            script.take(statement)
        except Unreadable as reason:
            output.rejects.append(Reject(statement.line, str(reason)))
    script.finish()
    return output


class _Script:
    def __init__(self, output: ConnectorOutput, as_catalogue: bool) -> None:
        self._output, self._as_catalogue = output, as_catalogue
        self._dialect, self._schema = output.context.dialect, Schema(output.context)
        self._touched: list[list[SchemaObject]] = []
        self._queries: list[tuple[int, str, str | None, str | None]] = []
        self._temporary: dict[str, str] = {}
        self._grants: list[list[Grant]] = []
        self._routines, self._variables = Routines(), ScriptVariables(self._dialect)
        self._replaced = ReplacedTables(self._schema)

    def take(self, statement: Statement) -> None:
        # The start tells what a statement is, and a dump's INSERT may run to megabytes.
        start = Cursor(list(islice(scan(statement.text, self._dialect), 40)), self._dialect)
        verb = start.tag()
        if len(statement.text) > MAX_CHARACTERS and not self._is_dumped(
            start, statement.text[:MAX_CHARACTERS]
        ):
            raise Unreadable(TOO_LONG)
        if self._routines.take(statement, start.tokens, self._schema.context):
            return
        if verb == "CREATE" or start.sees("ALTER", "VIEW"):
            self._create(statement)
        elif _GRANTS.match(statement.text):
            self._grants.append(grants_in(statement.text, self._schema.context))
        elif self._moves(start) or self._is_dumped(start, statement.text):
            self._output.skipped += 1
        elif (
            verb in _QUERIES
            or start.kind() == "template"
            or (verb in _MAY_HOLD_QUERIES and _SELECTS.search(statement.text))
        ):
            self._query(statement)
        elif verb in _OTHERS or verb in (
            "RENAME",
            "SP_RENAME",
            "LET",
            "FOR",
            "LOOP",
            "REPEAT",
            "APPLY",
            "EXCHANGE",
            "UNDROP",
            "LOCKING",
        ):
            self._command(statement)
        else:
            raise Unreadable("this is not a SQL statement: check its first word, and the semicolon before it")

    def finish(self) -> None:
        output = self._output
        for statement, context in self._replaced.still_needed(text for _, text, *_ in self._queries):
            self._queries.append(
                (statement.line, statement.text, context.database or None, context.schema or None)
            )
            # It was counted as skipped.
            output.skipped -= self._replaced.was_skipped(statement)
        self._queries.sort(key=lambda query: query[0])
        output.records += self._routines.records()
        output.skipped += self._routines.skipped
        self._finish_grants()
        for parts in self._touched:
            if len(record := record_of(parts)):
                output.records.append(record)
            else:
                output.skipped += 1
        if self._queries:
            schema = {name: EXECUTIONS[name] for name in ("line", "sql", "database", "schema")}
            # A session joins the uses of a temp table. Its id must survive edits and a new file name.
            session = digest(*self._temporary.values()) if self._temporary else None
            frame = pl.DataFrame(self._queries, schema=schema, orient="row")
            output.executions = [frame.with_columns(session=pl.lit(session, pl.String))]

    def _finish_grants(self) -> None:
        """One record for each statement, with what it said that still stands."""
        final = set(standing(grant for some in self._grants for grant in some))
        for some in self._grants:
            record = Record()
            for grant in (grant for grant in some if grant in final):
                add_grant(record, grant)
            if len(record):
                self._output.records.append(record)
            else:
                self._output.skip("grants on what holds no data, or that a later statement overrules")

    def _command(self, statement: Statement) -> None:
        """Loads it as an execution if it moves data, moves a table, or may do so unseen."""
        touched = self._change(statement) if self._as_catalogue else []
        if touched:
            self._replaced.altered(statement)
        if touched or not _MAY_MATTER.match(statement.text):
            self._touched.append(touched)
            return
        text = self._variables.with_assignments(statement.text)
        parsed = parse(text, self._dialect)
        if self._as_catalogue and self._replaced.ends_table(statement, parsed):
            self._touched.append([])
        elif any(c.mode not in ("touch", "empty") for c in parsed.changes) or _moves_data(
            parsed, text != statement.text
        ):
            self._query(statement)
        else:
            self._variables.note(statement.text)
            self._touched.append([])

    def _query(self, statement: Statement) -> None:
        context, own = self._schema.context, statement.text
        statement = replace(statement, text=self._variables.with_assignments(own))
        self._variables.note(own)
        self._queries.append(
            (statement.line, statement.text, context.database or None, context.schema or None)
        )
        if made := re.search(r"(?i)\bINTO\s+(?:TEMP(?:ORARY)?\s+(?:TABLE\s+)?(\w+)|(#\w+))", statement.text):
            self._temporary.setdefault((made[1] or made[2]).upper(), statement.text)

    def _cursor(self, statement: Statement) -> Cursor:
        tokens = list(scan(statement.text, self._dialect))
        if tokens[-1].kind == "open":
            raise Unreadable("a quote is not closed")
        return Cursor(tokens, self._dialect)

    def _create(self, statement: Statement) -> None:
        first = [token.tag for token in islice(scan(statement.text, self._dialect), 30)]
        found = next((n for n, word in enumerate(first) if word in _OBJECTS or word == "("), 0)
        if first[found] not in _OBJECTS:
            raise Unreadable("CREATE is not followed by TABLE, VIEW or another kind of object")
        if self._as_catalogue and first[found] == "INDEX" and "UNIQUE" in first[:found]:
            self._unique_index(self._cursor(statement), found + 1)
            return
        if first[found] in ("SCHEMA", "DATABASE") and "CLONE" in first:
            self._query(statement)
            return
        if first[found] not in ("TABLE", "VIEW") or first[found + 1 : found + 2] == ["FUNCTION"]:
            self._output.skipped += 1
            return
        cursor = self._cursor(statement)
        cursor.at = found + 1
        name = cursor.tag(3 * cursor.sees("IF", "NOT", "EXISTS"))
        if name.startswith("#") or _TEMPORARY.intersection(first[:found]):
            self._temporary.setdefault(name, statement.text)
            self._query(statement)
        elif not self._as_catalogue or self._reads_temporary(cursor):
            self._query(statement)
        else:
            kind = "materialized view" if "MATERIALIZED" in first[:found] else first[found].lower()
            self._touched.append(create(cursor, statement.text, kind, self._schema))
            self._replaced.created(statement, self._touched[-1][0])

    def _unique_index(self, cursor: Cursor, start: int) -> None:
        cursor.at = start
        self._touched.append(
            [] if self._reads_temporary(cursor, ("ON",)) else unique_index(cursor, self._schema)
        )

    def _reads_temporary(self, cursor: Cursor, after: tuple[str, ...] = ("FROM", "JOIN")) -> bool:
        """Only an execution can trace its lineage through the session's temp tables."""
        pairs = zip(cursor.tokens, cursor.tokens[1:], strict=False)
        return any(a.tag in after and b.tag and b.tag in self._temporary for a, b in pairs)

    def _change(self, statement: Statement) -> list[SchemaObject]:
        if not re.match(r"(?i)ALTER|DROP|RENAME|COMMENT|EXEC", statement.text):
            return []
        cursor = self._cursor(statement)
        if cursor.take("COMMENT", "ON") or cursor.take("COMMENT", "IF", "EXISTS", "ON"):
            return alter.comment(cursor, self._schema)
        verb = cursor.tag()
        cursor.skip()
        if verb in ("EXEC", "EXECUTE") and cursor.kind() in ("word", "quoted"):
            is_comment = cursor.dotted()[-1][0].lower() in (
                "sp_addextendedproperty",
                "sp_updateextendedproperty",
            )
            return alter.extended_property(cursor, self._schema) if is_comment else []
        if verb == "DROP" and cursor.take("INDEX"):
            alter.drop_index(cursor, self._schema)
            return []
        cursor.take_any(("MATERIALIZED", "FOREIGN", "EXTERNAL"))
        if not cursor.take_any(("TABLE", "VIEW")) or cursor.tag() in self._temporary.keys() - {""}:
            return []
        if verb == "ALTER":
            return alter.alter(cursor, self._schema)
        (alter.drop if verb == "DROP" else alter.rename_tables)(cursor, self._schema)
        return []

    def _moves(self, start: Cursor) -> bool:
        moved = context_after(start, self._schema.context, self._output.context.schema)
        self._schema.context = moved or self._schema.context
        return moved is not None

    def _is_dumped(self, start: Cursor, text: str) -> bool:
        """Rows and settings in a dump say nothing of how anyone uses the data."""
        if not self._as_catalogue:
            return False
        if start.tag() in ("INSERT", "REPLACE"):
            scanned = (token.tag for token in scan(text, self._dialect))
            return next((tag for tag in scanned if tag in ("VALUES", "SELECT")), "") == "VALUES"
        return start.sees("SELECT", "PG_CATALOG", ".") or start.sees("DELETE", "FROM", "SQLITE_SEQUENCE")

"""Whether text is SQL, and in which dialect."""

import re
from collections.abc import Callable

from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.store.connector_output import ConnectorOutput

_BEFORE = r"(?:[\s(;\ufeff]+|--[^\n]*|\#[^\n]*|//[^\n]*|\\[a-z][^\n]*|/\*.*?\*/|\{\{.*?\}\}|\{%.*?%\})*+"
# Each needs more than its first word, since titles and rules also begin with Create, Use or Delete.
_OPENINGS = (
    r"SELECT\b(?:.{0,5000}?\bFROM\b|\s*[\d*@'(]|\s+[\w.]+\s*[(,;])",
    r"WITH\s+(?:RECURSIVE\s+)?\S+?\s*(?:\([^()]*\)\s*|\s)AS\s*(?:\(|NOT\b|MATERIALIZED\b)",
    r"(?:INSERT|REPLACE|MERGE|COPY)\s+(?:INTO|OVERWRITE|IGNORE)\b",
    r"(?:UPDATE|MERGE)\s+(?:\S+\s+){1,3}(?:SET|USING)\b",
    r"DELETE\s+FROM\b",
    r"(?:CREATE|ALTER|DROP|TRUNCATE|LOCK)\s+(?:\S+\s+){0,5}?(?:TABLES?|VIEW|SCHEMA|DATABASE|INDEX|FUNCTION"
    r"|PROC|PROCEDURE|TRIGGER|TASK|FLOW|SEQUENCE|TYPE|EXTENSION|ROLE)\s",
    r"COMMENT\s+ON\s+(?:TABLE|COLUMN|VIEW)\b",
    r"SET\s+(?:@|[\w.]+\s*=|\w+\s+(?:ON|OFF|TO)\b|NAMES\b)",
    r"USE\s+(?:(?:DATABASE|SCHEMA|ROLE|WAREHOUSE|CATALOG)\s+)?[^\s,;]+[ \t]*(?:;[ \t]*)?(?:\n|\Z)",
    r"(?:BEGIN|START|COMMIT|ROLLBACK)(?:\s+TRAN\w*|\s*;|\s*\Z)",
    r"DECLARE\s+@|IF\s+(?:NOT\s+)?(?:EXISTS|OBJECT_ID)\b|PRAGMA\s+\w+\s*=|DELIMITER\s|EXEC(?:UTE)?\s+\w+[._]",
    r"CALL\s+[\w.]+\(|EXPLAIN\s+(?:\(|ANALYZE|SELECT)|SHOW\s+(?:TABLES|DATABASES|SCHEMAS)\b",
)
_SQL = re.compile(rf"{_BEFORE}(?:{'|'.join(_OPENINGS)})", re.IGNORECASE | re.DOTALL)


def looks_like_sql(text: str) -> bool:
    return _SQL.match(text, 0, 1 << 16) is not None


def set_dialect(output: ConnectorOutput, options: Options, detect: Callable[[], str]) -> None:
    """Gives the output its context, and tells the user of a dialect that they did not choose."""
    if options.dialect is not None:
        output.context = options.context()
        return
    dialect = detect()
    output.context = options.context(dialect)
    found = (
        f"Detected the {dialect} dialect" if dialect else "Read as generic SQL, since no dialect stood out"
    )
    output.notes.append(f"{found}. Pass --dialect to choose another.")

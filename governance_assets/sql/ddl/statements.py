"""A script's statements, out of the wrappers in which dumps and deployment scripts keep them."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from governance_assets.sql.ddl.cursor import Cursor
from governance_assets.sql.dialects import detect_dialect
from governance_assets.sql.script import MAX_CHARACTERS, Statement, split
from governance_assets.sql.tokens import MYSQL, TSQL, Token, scan, words
from governance_assets.sql.tsql_boundaries import defines_routine, tsql_starts

_BANNERS = {
    "postgres": re.compile(r"^-- PostgreSQL database (?:cluster )?dump", re.MULTILINE),
    "mysql": re.compile(r"^-- (?:MySQL|MariaDB|phpMyAdmin SQL) [dD]ump|^/\*!\d{5} ", re.MULTILINE),
    "tsql": re.compile(r"^GO[ \t]*$", re.MULTILINE | re.IGNORECASE),
    "sqlite": re.compile(r"\APRAGMA foreign_keys"),
}
_SAMPLE = 200_000
# mysqldump writes views inside comments that only servers from a certain version on execute.
_VERSIONED_VIEW = re.compile(r"^/\*!500(?:01|13) (.*?)\*/(?=;?[ \t]*$)", re.MULTILINE | re.DOTALL)
_ROWS = r"^(INSERT INTO [^\n';]{1,2000}? VALUES) ?(\s*\((?:[^';]++|%s)*+);$"
_DUMPED_ROWS = {
    "mysql": re.compile(_ROWS % r"'(?:[^'\\]++|\\.)*+'", re.MULTILINE),
    **dict.fromkeys(("postgres", "sqlite"), re.compile(_ROWS % r"'[^']*+'", re.MULTILINE)),
}
_CONNECT = re.compile(r'^\\c(?:onnect)? +(\w+|"[^"\n]+")[ \t]*$', re.MULTILINE)
_NEXT_DDL = re.compile(
    r"\n[ \t]*(?=CREATE\s+(?:OR\s+REPLACE\s+)?(?:TABLE|VIEW)\s|ALTER\s+TABLE\s|COMMENT\s+ON\s)", re.IGNORECASE
)
_GUARDED = re.compile(r"\b(?:CREATE|ALTER|DROP)\s+(?:TABLE|VIEW)\b|sp_addextendedproperty", re.IGNORECASE)
_VERBS = frozenset({"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "DROP"})
_HOLD_OTHERS = words("BEGIN DO DECLARE EXPLAIN IF FOR WHILE LOOP REPEAT EXECUTE LOCK LOCKING")
_MAX_WRAPPERS = 10


def script_dialect(text: str) -> str:
    head = text[:_SAMPLE]
    named = next((dialect for dialect, banner in _BANNERS.items() if banner.search(head)), None)
    return named or detect_dialect(statement.text for statement in split(head))


def statements(text: str, dialect: str) -> Iterator[Statement]:
    if dialect in _DUMPED_ROWS and _BANNERS[dialect].search(text, 0, _SAMPLE):
        # A dump is mostly rows, and their tokens would take fifty times their size in memory.
        text = _DUMPED_ROWS[dialect].sub(lambda rows: f"{rows[1]} (0);" + "\n" * rows[2].count("\n"), text)
    if dialect in MYSQL:
        text = _VERSIONED_VIEW.sub(r"\1", text)
    if dialect == "postgres":
        text = _CONNECT.sub(r"USE \1;", text)
    whole = split(text, dialect)
    if dialect in TSQL:
        inner = (part for statement in whole for part in _unwrapped(statement, dialect, _MAX_WRAPPERS))
        yield from _with_whole_views(inner)
    else:
        for statement in whole:
            yield from _unjoined(statement, dialect, is_alone=len(whole) == 1)


def _with_whole_views(statements: Iterable[Statement]) -> list[Statement]:
    """T-SQL is split without semicolons, which can part a view's WITH clause from its SELECT."""
    whole: list[Statement] = []
    for statement in statements:
        if whole and statement.text[:6].upper() == "SELECT" and _ends_after_with(whole[-1].text):
            whole[-1] = Statement(f"{whole[-1].text}\n{statement.text}", whole[-1].line)
        else:
            whole.append(statement)
    return whole


def _ends_after_with(text: str) -> bool:
    if not text.endswith(")") or not _GUARDED.search(text, 0, 100):
        return False
    cursor = Cursor(list(scan(text, "tsql")), "tsql")
    return cursor.seek({"AS"}) and cursor.sees("AS", "WITH") and not cursor.seek({"SELECT"})


def _unjoined(statement: Statement, dialect: str, is_alone: bool) -> Iterator[Statement]:
    """Parts DDL that lacks a semicolon, and the queries of a file that has none between them."""
    text = statement.text
    if len(text) > MAX_CHARACTERS:
        yield statement
        return
    cuts = {match.end() for match in _NEXT_DDL.finditer(text)}
    tokens = list(scan(text, dialect)) if cuts or is_alone else []
    if not tokens or defines_routine(tokens[:16]) or tokens[0].tag in _HOLD_OTHERS:
        yield statement
        return
    cuts &= {token.start for token in tokens}
    if is_alone:
        cuts |= {tokens[index].start for index in tsql_starts(tokens) if _opens_query(text, tokens, index)}
    line = statement.line
    for start, end in pairwise(sorted({0, *cuts, len(text)})):
        yield Statement(text[start:end].rstrip(), line)
        line += text.count("\n", start, end)


def _opens_query(text: str, tokens: list[Token], index: int) -> bool:
    before, token = tokens[index - 1], tokens[index]
    continues = before.tag in ("DISTINCT", "MINUS", "KEY", "DO", "NAME") or tokens[0].tag in (
        "CREATE",
        "FROM",
    )
    return token.tag in _VERBS and not continues and text[before.end : token.start].endswith("\n")


def _unwrapped(statement: Statement, dialect: str, depth: int) -> Iterator[Statement]:
    """The DDL inside T-SQL's `IF NOT EXISTS (...) BEGIN ... END` and `EXEC sp_executesql N'...'`."""
    text = statement.text
    inner = (
        _inside(text, dialect) if depth and len(text) <= MAX_CHARACTERS and _GUARDED.search(text) else None
    )
    if inner is None:
        yield statement
        return
    start, body = inner
    for part in split(body, dialect):
        line = statement.line + text.count("\n", 0, start) + part.line - 1
        yield from _unwrapped(Statement(part.text, line), dialect, depth - 1)


def _inside(text: str, dialect: str) -> tuple[int, str] | None:
    tokens = list(scan(text, dialect))
    cursor = Cursor(tokens, dialect)
    if cursor.take_any(("EXEC", "EXECUTE")):
        runs_text = cursor.sees("(") or any(token.tag == "SP_EXECUTESQL" for token in tokens[:6])
        cursor.at = next((n for n, token in enumerate(tokens) if token.kind == "string"), len(tokens))
        if not runs_text or not cursor or cursor.tag(1) == "+":
            return None
        return tokens[cursor.at].start, cursor.string() or ""
    if cursor.take("IF"):
        cursor.seek({"BEGIN", "CREATE", "ALTER", "EXEC", "EXECUTE", "DROP"})
    elif not cursor.take("ELSE") and not cursor.sees("BEGIN"):
        return None
    if cursor.take("BEGIN"):
        cursor.take_any(("TRY", "CATCH"))
    return (tokens[cursor.at].start, text[tokens[cursor.at].start :]) if cursor else None

"""Splits a .sql file into statements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from governance_assets.sql.tokens import RESERVED, TSQL, Token, scan, tag_at, words
from governance_assets.sql.tsql_boundaries import defines_routine, tsql_starts

_BATCH_END = re.compile(r"(?:GO(?:[ \t]+\d+)?[ \t;]*(?:--.*)?|/[ \t]*)\r?$", re.IGNORECASE | re.MULTILINE)
_DELIMITER = re.compile(r"DELIMITER[ \t]+(\S+).*", re.IGNORECASE)
_COPY_END = re.compile(r"^\\\.\r?$", re.MULTILINE)
_NEXT_STATEMENT = re.compile(
    r";[ \t]*(?:--[^\n]*)?\r?\n(?=(?:\s|--[^\n]*\n)*+(?:SELECT|INSERT|UPDATE|DELETE|MERGE|CREATE|ALTER|DROP"
    r"|WITH|COMMENT)\s)",
    re.IGNORECASE,
)
_NEXT_ON_LINE = re.compile(r";\s*(?:SELECT|INSERT|UPDATE|DELETE|MERGE|CREATE|ALTER|DROP|WITH|COPY)\s", re.I)
_AFTER_STRING = re.compile(rf"\s*(?:[;,)+|:]|\Z)|\s+(?:LANGUAGE|GO|{'|'.join(sorted(RESERVED))})\b", re.I)
TRANSACTION = words("; TRAN TRANSACTION WORK ISOLATION READ DEFERRED IMMEDIATE EXCLUSIVE DISTRIBUTED NAME")
_LINE_END = re.compile(r";[ \t]*\r?$|^[ \t]*(?:GO|/)[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)
MAX_CHARACTERS = 10_000_000
TOO_LONG = f"the text is longer than {MAX_CHARACTERS:,} characters"
_AFTER_PACKAGE = RESERVED - {"BEGIN", "END"} | words("CALL COMMENT COMMIT EXEC EXECUTE RENAME REVOKE SHOW")
_CONTROL = frozenset({"IF", "LOOP", "WHILE", "REPEAT", "FOR"})
_BEFORE_STATEMENT = words("; THEN ELSE DO LOOP BEGIN REPEAT")


@dataclass(frozen=True)
class Statement:
    text: str
    line: int


def split(text: str, dialect: str = "") -> list[Statement]:
    """Each statement without its delimiter and the comments around it. A routine is one statement."""
    statements = []
    line, counted = 1, 0
    for batch, whole in _batches(text, dialect):
        for tokens in [batch] if whole else _statements(batch, dialect):
            if tokens:
                line += text.count("\n", counted, tokens[0].start)
                counted = tokens[0].start
                statements.append(Statement(text[counted : tokens[-1].end].rstrip(), line))
    return statements


def _batches(text: str, dialect: str) -> Iterator[tuple[list[Token], bool]]:
    """Runs of tokens between the things that a client handles, and whether each is one statement."""
    position, checked, delimiter = 0, 0, ";"
    while position < len(text):
        batch: list[Token] = []
        start, position, whole = position, len(text), delimiter != ";"
        copying = False
        for token in scan(text, dialect, start, slashes_delimit="//" in delimiter):
            fresh = not batch or batch[-1].tag == ";"
            if fresh and token.start >= checked:
                checked, is_endless = _next_end(text, token.start, delimiter)
                if is_endless:
                    yield batch, whole
                    # Its tokens would take fifty times its size in memory.
                    batch, whole, position = [token._replace(end=checked)], True, checked + 1
                    break
            if whole and not (fresh and token.tag == "DELIMITER"):
                cut = _delimiter_at(text, token, delimiter)
                if cut >= 0:
                    batch += [token._replace(end=cut)] if cut > token.start else []
                    position = cut + len(delimiter)
                    break
            if token.tag == "DELIMITER" and fresh and (match := _DELIMITER.match(text, token.start)):
                delimiter, position = match[1], match.end()
                break
            if token.tag == "\\":
                position = text.find("\n", token.end) + 1 or len(text)
                break
            if token.tag in ("GO", "/") and (end := _end_of_batch(text, token, batch)):
                position = end
                break
            if token.kind in ("string", "quoted", "open") and (end := _runaway_end(text, token, batch)):
                batch.append(token._replace(end=end))
                position = end + 1
                break
            if token.tag == ";" and copying:
                data_end = _COPY_END.search(text, token.end)
                position = data_end.end() if data_end else token.end
                break
            copying = copying or (token.tag == "STDIN" and tag_at(batch, len(batch) - 1) == "FROM")
            batch.append(token)
        yield batch, whole


def _next_end(text: str, start: int, delimiter: str) -> tuple[int, bool]:
    """The end of the next line that could end a statement, and whether it is past the limit."""
    if len(text) - start <= MAX_CHARACTERS:
        return len(text), False
    ends = _LINE_END if delimiter == ";" else re.compile(re.escape(delimiter))
    end = found.start() if (found := ends.search(text, start)) else len(text)
    # One long line may hold many short statements.
    is_one = end - start > MAX_CHARACTERS and not _NEXT_ON_LINE.search(text, start, start + MAX_CHARACTERS)
    return end, is_one


def _delimiter_at(text: str, token: Token, delimiter: str) -> int:
    if text.startswith(delimiter, token.start):
        return token.start
    if token.kind in ("string", "quoted"):
        return -1
    return text.find(delimiter, token.start, token.end)


def _end_of_batch(text: str, token: Token, batch: list[Token]) -> int:
    alone = not batch or "\n" in text[batch[-1].end : token.start]
    match = _BATCH_END.match(text, token.start)
    # A slash on a line of its own is also how some people lay out a division.
    return match.end() if alone and match and (token.tag == "GO" or not batch or batch[-1].tag == ";") else 0


def _runaway_end(text: str, token: Token, batch: list[Token]) -> int:
    """Where a statement ends whose quote was left open, and so ran on into the next ones."""
    match = _NEXT_STATEMENT.search(text, token.start, token.end)
    if not match:
        return 0
    if token.kind == "open":
        return match.start()
    is_body = token.text[0] == "$" or tag_at(batch, len(batch) - 1) in ("AS", "DO")
    return 0 if is_body or _AFTER_STRING.match(text, token.end) else match.start()


def _statements(tokens: list[Token], dialect: str) -> Iterator[list[Token]]:
    tsql = dialect in TSQL
    starts = set(tsql_starts(tokens)) if tsql else set()
    block_ends = _block_ends(tokens)
    start = index = 0
    awaits_body, declarations_end = False, -1
    while index < len(tokens):
        tag = tokens[index].tag
        if index in starts and index > start and not awaits_body and tag != "ELSE":
            yield tokens[start:index]
            start = index
        if index in starts:
            awaits_body = tag in ("IF", "WHILE", "ELSE")
        if tsql and index == start and defines_routine(tokens[start : start + 16]):
            # A T-SQL routine runs to the end of its batch.
            index = len(tokens) - (tokens[-1].tag == ";")
            break
        if index == start and not tsql:
            declarations_end = _declarations_end(tokens, start, dialect)
        is_block = index in (start, declarations_end)
        if (
            not tsql
            and index == start
            and (end := _control_end(tokens, start) or _package_end(tokens, start))
        ):
            index = end
        elif index in block_ends and (tsql or is_block or defines_routine(tokens[start : start + 16])):
            index = block_ends[index]
        elif tag == ";" and index < declarations_end:
            pass
        elif tag == ";" and not (tsql and tag_at(tokens, index + 1) == "ELSE"):
            yield tokens[start:index]
            start = index + 1
        index += 1
    yield tokens[start:index]


def _declarations_end(tokens: list[Token], start: int, dialect: str) -> int:
    """In PL/SQL, declarations with semicolons of their own stand before a block's BEGIN."""
    is_block = tokens[start].tag == "DECLARE" or defines_routine(tokens[start : start + 16])
    if not is_block or dialect not in ("oracle", "snowflake"):
        return -1
    for index in range(start + 1, len(tokens)):
        if tokens[index].tag == "BEGIN":
            return index
        if tokens[index - 1].tag == ";" and tokens[index].tag in RESERVED:
            break
    return -1


def _package_end(tokens: list[Token], start: int) -> int:
    """The last token of a PL/SQL package, whose routines each end like a statement, or 0."""
    if tokens[start].tag != "CREATE" or "PACKAGE" not in (token.tag for token in tokens[start : start + 5]):
        return 0
    if not defines_routine(tokens[start : start + 16]) or tokens[start + 1].tag == "APPLICATION":
        return 0
    block_ends, index = _block_ends(tokens), start
    while index < len(tokens) - 1:
        if tokens[index].tag == ";" and tokens[index + 1].tag in _AFTER_PACKAGE:
            break
        index = block_ends.get(index, index + 1)
    return index - (tokens[index].tag == ";")


def _control_end(tokens: list[Token], start: int) -> int:
    """The last token of `FOR ... END FOR` and its like, or 0."""
    if (word := tokens[start].tag) not in _CONTROL:
        return 0
    depth = 0
    for index in range(start, len(tokens)):
        before = tag_at(tokens, index - 1)
        if tokens[index].tag == word and (index == start or before in _BEFORE_STATEMENT or before == "END"):
            # After THEN, `IF(` is the function.
            is_call = tag_at(tokens, index + 1) == "(" and before in ("THEN", "ELSE")
            depth += -1 if before == "END" and index > start else not is_call
            if not depth:
                return index
    return 0


def _block_ends(tokens: Sequence[Token]) -> dict[int, int]:
    """For each BEGIN that opens a block, the index of its END."""
    ends = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.tag not in ("BEGIN", "CASE", "END") or tag_at(tokens, index - 1) == ".":
            continue
        after = tag_at(tokens, index + 1)
        if token.tag == "END":
            closes_loop = after in _CONTROL and ";" in [t.tag for t in tokens[index + 2 : index + 4]]
            if opened and not closes_loop and tokens[start := opened.pop()].tag == "BEGIN":
                ends[start] = index
        elif token.tag == "CASE":
            opened += [index] if tag_at(tokens, index - 1) != "END" else []
        elif after not in TRANSACTION and after not in (",", ")", "="):
            opened.append(index)
    return ends

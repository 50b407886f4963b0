"""Extracts the statements that touch data from scripts, control flow and stored routines."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from governance_assets.sql.tokens import TSQL, Token, closing, tag_at, words
from governance_assets.sql.tsql_boundaries import begins_cte, defines_routine, tsql_starts

QUERY_VERBS = frozenset({"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"})
_DATA_VERBS = QUERY_VERBS | words("( COPY FROM PIVOT REPLACE TABLE TRUNCATE UNPIVOT UPSERT VALUES SEL USE")
_DEFINING_VERBS = frozenset({"CREATE", "ALTER", "DROP", "CACHE", "RENAME", "LOAD"})
# A statement may follow these without a semicolon in between.
_LEADING_VERBS = words(
    """BEGIN DECLARE DO ELSE ELSEIF ELSIF EXCEPTION EXPLAIN EXPORT FOR IF LOOP OPEN PREPARE REPEAT RETURN
    UNLOAD WHEN WHILE SUMMARIZE"""
)
_OTHER_VERBS = words(
    """ABORT ADD ANALYZE ATTACH BACKUP BREAK BULK CALL CHECKPOINT CLOSE CLUSTER COMMENT COMMIT CONTINUE DBCC
    DEALLOCATE DELIMITER DENY DESC DESCRIBE DETACH DISCARD END EXEC EXECUTE FETCH FLUSH GET GO GOTO GRANT
    INSTALL KILL LEAVE LET LIST LISTEN LOCK MOVE MSCK NOTIFY OPTIMIZE PRAGMA PRINT PUT RAISE RAISERROR
    REASSIGN REFRESH REINDEX RELEASE REMOVE RESET RESTORE REVOKE ROLLBACK SAVE SAVEPOINT SET SHOW START
    THROW UNCACHE UNDROP UNLISTEN UNLOCK UNSET VACUUM WAITFOR"""
)
VERBS = _DATA_VERBS | _DEFINING_VERBS | _LEADING_VERBS | _OTHER_VERBS
_OBJECTS = words(
    """DATABASE DOMAIN EXTENSION FORMAT FUNCTION INDEX LOGIN POLICY PROCEDURE PUBLICATION ROLE RULE SCHEMA
    SEQUENCE STAGE STATISTICS STREAM SYSTEM TABLE TRIGGER TYPE USER VIEW WAREHOUSE DATA ( ON AS"""
)
_BEFORE_OPERAND = words("+ - * / || = < > <= >= <> != BETWEEN THEN ELSE INTERVAL")
_AFTER_OPERAND = words("+ - * / || AS")


class Piece(NamedTuple):
    verb: str
    tokens: list[Token]
    """Empty where the statement touches no data."""
    unseen: bool = False
    """True for a query whose rows go to a variable, a condition or a file."""
    stray: bool = False
    """True for text that no statement begins with."""


def pieces(tokens: list[Token], dialect: str) -> Iterator[Piece]:
    cuts = {0, len(tokens), *(index + 1 for index, token in enumerate(tokens) if token.tag == ";")}
    if dialect in TSQL:
        cuts.update(tsql_starts(tokens))
    procedural = False
    variables: set[str] = set()
    for start, end in pairwise(sorted(cuts)):
        end -= tokens[end - 1].tag == ";"
        while start < end and (tokens[start].kind == "template" or _is_label(tokens, start)):
            start += 1 if tokens[start].kind == "template" else 2
        if start >= end:
            continue
        statement = tokens[start:end]
        if dialect not in TSQL and (statement[0].tag in ("DO", "DECLARE") or defines_routine(statement)):
            procedural = procedural or all(token.tag != "CURSOR" for token in statement[:8])
        if variables:
            statement = _without_variables(statement, variables)
        if procedural or (dialect not in TSQL and statement[0].tag == "BEGIN"):
            variables.update(_declared(statement))
        for piece in _pieces_of(statement):
            yield _in_routine(piece) if procedural else piece


def _pieces_of(tokens: list[Token]) -> Iterator[Piece]:
    verb = tokens[0].tag
    routine = defines_routine(tokens)
    if verb == "RENAME" and tag_at(tokens, 1) == "TABLE":
        cuts = [1, *(index for index, token in enumerate(tokens) if token.tag == ","), len(tokens)]
        yield from (Piece(verb, tokens[:2] + tokens[start + 1 : end]) for start, end in pairwise(cuts))
    elif verb == "BULK" and tag_at(tokens, 1) == "INSERT":
        yield Piece("INSERT", list(takewhile(lambda token: token.tag != "FROM", tokens[1:])))
    elif not routine and (verb in _DATA_VERBS or _defines_table(tokens)):
        yield Piece(verb, tokens, unseen=verb == "SELECT" and _sets_variable(tokens))
    elif verb == "EXPLAIN" and not any(token.tag in ("ANALYZE", "ANALYSE") for token in tokens[:8]):
        yield Piece(verb, [])
    else:
        yield Piece(verb, [], stray=verb not in VERBS)
        yield from _table_variables(tokens) if verb == "DECLARE" else ()
        leads = verb in _LEADING_VERBS or verb not in VERBS or tag_at(tokens, 1) == "IMMEDIATE"
        yield from _embedded(tokens, leads=routine or leads)


def _sets_variable(tokens: list[Token]) -> bool:
    """T-SQL's `SELECT @n = ...`, which returns no rows."""
    index = 1
    if tag_at(tokens, 1) == "TOP":
        index = closing(tokens, 2) + 1
    return tag_at(tokens, index + 1) in ("=", "+=") and tokens[index].kind == "variable"


def _declared(tokens: list[Token]) -> Iterator[str]:
    for index, token in enumerate(tokens):
        if token.tag == "DECLARE":
            yield tag_at(tokens, index + 1)
            while tag_at(tokens, index + 2) == ",":
                index += 2
                yield tag_at(tokens, index + 1)


def _without_variables(tokens: list[Token], variables: set[str]) -> list[Token]:
    """A script's variables are written like columns. They count as values where an operand stands."""

    def is_operand(index: int) -> bool:
        before, after = tag_at(tokens, index - 1), tag_at(tokens, index + 1)
        return after not in (".", "(") and (before in _BEFORE_OPERAND or after in _AFTER_OPERAND)

    return [
        token._replace(kind="parameter", tag="")
        if token.kind == "word"
        and token.tag in variables
        and tokens[index - 1].tag != "."
        and is_operand(index)
        else token
        for index, token in enumerate(tokens)
    ]


def _in_routine(piece: Piece) -> Piece:
    """Here INTO names variables, and an assignment begins with no verb."""
    tokens = piece.tokens
    for index, token in enumerate(tokens):
        if token.tag == "INTO" and any(t.tag in ("SELECT", "RETURNING") for t in tokens[:index]):
            if tokens[index - 1].tag in ("INSERT", "MERGE"):
                continue
            end = index + 2 + (tag_at(tokens, index + 1) == "STRICT")
            end += tag_at(tokens, end - 1) == ":"
            while tag_at(tokens, end) in (",", "."):
                end += 2
            return Piece(piece.verb, tokens[:index] + tokens[end:], unseen=True)
    return piece._replace(stray=False)


def _embedded(tokens: list[Token], *, leads: bool) -> Iterator[Piece]:
    index = 1
    while index < len(tokens):
        tag = tokens[index].tag
        if tag == "(" and tag_at(tokens, index + 1) in ("SELECT", "WITH"):
            end = closing(tokens, index)
            yield Piece("SELECT", tokens[index + 1 : end], unseen=True)
            index = end
        elif leads and _begins_statement(tokens, index):
            unseen = tag in ("SELECT", "WITH") and tokens[0].tag in ("DECLARE", "OPEN", "EXPORT", "FOR")
            loop = tokens[0].tag == "FOR"
            end = next((i for i, t in enumerate(tokens) if loop and t.tag in ("LOOP", "DO")), len(tokens))
            yield Piece(tag, tokens[index:end] if end > index else tokens[index:], unseen)
            yield from _embedded(tokens[end:], leads=True) if end > index else ()
            return
        index += 1


def _begins_statement(tokens: list[Token], index: int) -> bool:
    tag, before = tokens[index].tag, tokens[index - 1].tag
    if tag == "WITH":
        return begins_cte(tokens, index)
    if tag == "COPY":
        return tag_at(tokens, index + 1) == "INTO"
    if tag in ("CREATE", "DROP", "TRUNCATE"):
        return tag == "TRUNCATE" or _defines_table(tokens[index : index + 16])
    # A trigger names the statements that fire it.
    names_event = before in ("BEFORE", "AFTER", "OF", "OR", ",", ".") or (before == "FOR" and tag != "SELECT")
    return tag in QUERY_VERBS and not names_event


def _defines_table(tokens: list[Token]) -> bool:
    if tokens[0].tag not in _DEFINING_VERBS:
        return False
    kind = next((token.tag for token in tokens[1:24] if token.tag in _OBJECTS), "")
    return kind in ("TABLE", "VIEW") or (tokens[0].tag, kind) in (("LOAD", "DATA"), ("CREATE", "STREAM"))


def _table_variables(tokens: list[Token]) -> Iterator[Piece]:
    """`DECLARE @t TABLE (...)` as the CREATE TABLE that it amounts to."""
    for index, token in enumerate(tokens):
        if token.tag == "TABLE" and tag_at(tokens, index + 1) == "(":
            name = tokens[index - 1 - (tokens[index - 1].tag == "AS")]
            create = tokens[0]._replace(text="CREATE", tag="CREATE")
            yield Piece("DECLARE", [create, token, name, *tokens[index + 1 : closing(tokens, index + 1) + 1]])


def _is_label(tokens: list[Token], index: int) -> bool:
    return (
        tokens[index].kind == "word" and tokens[index].tag not in VERBS and tag_at(tokens, index + 1) == ":"
    )

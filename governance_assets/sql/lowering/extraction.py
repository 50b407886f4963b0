"""Extracts the statements that touch data from scripts, control flow and stored routines."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from governance_assets.sql.lowering.blocks import simple_statements
from governance_assets.sql.lowering.commands import as_plain_sql, opaque_command
from governance_assets.sql.lowering.piece import Piece
from governance_assets.sql.lowering.triggers import Trigger
from governance_assets.sql.lowering.variables import Variables
from governance_assets.sql.tokens import Token, closing, first_of, tag_at, words
from governance_assets.sql.tsql_boundaries import begins_cte, defines_routine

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
    THROW UNCACHE UNDROP UNLISTEN UNLOCK UNSET VACUUM WAITFOR PERFORM LOCKING"""
)
VERBS = _DATA_VERBS | _DEFINING_VERBS | _LEADING_VERBS | _OTHER_VERBS
_OBJECTS = words(
    """DATABASE DOMAIN EXTENSION FORMAT FUNCTION INDEX LOGIN POLICY PROCEDURE PUBLICATION ROLE RULE SCHEMA
    SEQUENCE STAGE STATISTICS STREAM SYSTEM TABLE TRIGGER TYPE USER VIEW WAREHOUSE DATA ( ON AS"""
)


def pieces(tokens: list[Token], dialect: str) -> Iterator[Piece]:
    variables, trigger = Variables(dialect), Trigger.of(tokens, dialect)
    if trigger:
        yield from variables.of_trigger(trigger)
    for statement in simple_statements(tokens, dialect, variables):
        statement = _unwrapped(trigger.applied(statement) if trigger else statement)
        if not statement:
            continue
        yield from variables.declarations()
        if (assigned := variables.assignments(statement)) is not None:
            yield Piece(statement[0].tag if statement[0].tag in VERBS else "SET", [])
            yield from _table_variables(statement) if statement[0].tag == "DECLARE" else ()
            yield from assigned
            continue
        for piece in _pieces_of(variables.applied(statement)):
            yield variables.with_into(piece) if piece.tokens or variables.in_routine else piece
        if opaque := opaque_command(statement, dialect, variables.carrying):
            yield opaque
    yield from variables.declarations()


def _unwrapped(tokens: list[Token]) -> list[Token]:
    """Without the words that only say how the statement after them runs."""
    while tag_at(tokens, 0) in ("LOCK", "LOCKING"):
        mode = first_of(tokens, ("FOR", "IN"))
        start = first_of(tokens, QUERY_VERBS | {"SEL", "LOCK", "LOCKING"}, mode + 2)
        if start == len(tokens):
            break
        tokens = tokens[start:]
    if tag_at(tokens, 0) == "CREATE" and "FLOW" in (token.tag for token in tokens[1:4]):
        return tokens[first_of(tokens, ("AS",)) + 1 :]
    if (tag_at(tokens, 0), tag_at(tokens, 1)) == ("EXECUTE", "IMMEDIATE") and tag_at(tokens, 2) in VERBS - {
        "("
    }:
        return tokens[2:]
    return tokens


def _pieces_of(tokens: list[Token]) -> Iterator[Piece]:
    verb = tokens[0].tag
    routine = defines_routine(tokens)
    if verb == "RENAME" and tag_at(tokens, 1) == "TABLE":
        cuts = [1, *(index for index, token in enumerate(tokens) if token.tag == ","), len(tokens)]
        yield from (Piece(verb, tokens[:2] + tokens[start + 1 : end]) for start, end in pairwise(cuts))
    elif plain := as_plain_sql(tokens):
        yield Piece(plain[0].tag, plain)
    elif verb == "BULK" and tag_at(tokens, 1) == "INSERT":
        yield Piece("INSERT", list(takewhile(lambda token: token.tag != "FROM", tokens[1:])))
    elif not routine and (verb in _DATA_VERBS or _defines_table(tokens)):
        yield Piece(verb, tokens)
    elif verb == "EXPLAIN" and not any(token.tag in ("ANALYZE", "ANALYSE") for token in tokens[:8]):
        yield Piece(verb, [])
    else:
        yield Piece(verb, [], stray=verb not in VERBS)
        leads = verb in _LEADING_VERBS or verb not in VERBS
        yield from _embedded(tokens, leads=routine or leads)


def _embedded(tokens: list[Token], *, leads: bool) -> Iterator[Piece]:
    index = 1
    while index < len(tokens):
        tag = tokens[index].tag
        if tag == "(" and tag_at(tokens, index + 1) in ("SELECT", "WITH"):
            end = closing(tokens, index)
            yield Piece("SELECT", tokens[index + 1 : end], unseen=True)
            index = end
        elif leads and _begins_statement(tokens, index):
            unseen = tag in ("SELECT", "WITH") and tokens[0].tag == "EXPORT"
            yield Piece(tag, tokens[index:], unseen)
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

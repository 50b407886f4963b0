"""Extracts the statements that touch data from scripts, control flow and stored routines."""

from collections.abc import Iterator
from itertools import takewhile

from governance_assets.sql.computed_columns import computing_updates
from governance_assets.sql.lowering.alterations import renamings
from governance_assets.sql.lowering.blocks import simple_statements
from governance_assets.sql.lowering.commands import as_plain_sql, opaque_command
from governance_assets.sql.lowering.piece import Piece
from governance_assets.sql.lowering.recovery import name_at
from governance_assets.sql.lowering.triggers import Trigger
from governance_assets.sql.lowering.variables import Variables
from governance_assets.sql.tokens import Token, closing, first_of, keywords, outermost, tag_at, words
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
_LOOPS = words("WHILE LOOP REPEAT FOR FOREACH")
_SHORT_VERBS = {"SEL": "SELECT", "INS": "INSERT", "UPD": "UPDATE", "DEL": "DELETE"}
_LOCKED = QUERY_VERBS | {*_SHORT_VERBS, "CREATE", "REPLACE", "("}
_OBJECTS = words(
    """DATABASE DOMAIN EXTENSION FORMAT FUNCTION INDEX LOGIN POLICY PROCEDURE PUBLICATION ROLE RULE SCHEMA
    SEQUENCE STAGE STATISTICS STREAM SYSTEM TABLE TRIGGER TYPE USER VIEW WAREHOUSE DATA ( ON AS"""
)


def pieces(tokens: list[Token], dialect: str) -> Iterator[Piece]:
    variables, trigger = Variables(dialect), Trigger.of(tokens, dialect)
    if trigger:
        yield from variables.of_trigger(trigger)
    looped: list[tuple[list[Token], set[str]]] = []
    for statement in simple_statements(tokens, dialect, variables):
        if trigger and (later := Trigger.of(statement, dialect)) and later != trigger:
            yield from variables.of_trigger(trigger := later)
        if statement := _unwrapped(trigger.applied(statement) if trigger else statement, dialect):
            yield from _of_statement(statement, dialect, variables)
            if looped or statement[0].tag in _LOOPS:
                looped.append((statement, {token.text.upper() for token in statement} - variables.carrying))
    # In a loop, a statement also sees what later ones gave to its variables.
    for statement, empty in looped:
        if statement[0].tag not in _LOOPS and not empty.isdisjoint(variables.carrying):
            yield from _of_statement(statement, dialect, variables)
    yield from variables.declarations()


def _of_statement(statement: list[Token], dialect: str, variables: Variables) -> Iterator[Piece]:
    yield from variables.declarations()
    if (assigned := variables.assignments(statement)) is not None:
        yield Piece(statement[0].tag if statement[0].tag in VERBS else "SET", [])
        yield from _table_variables(statement) if statement[0].tag == "DECLARE" else ()
        yield from assigned
        return
    yield from variables.set_by_update(statement)
    if lookup := variables.looking_up(statement):
        yield lookup
        return
    for piece in _pieces_of(variables.applied(statement), dialect):
        yield variables.with_into(piece) if piece.tokens or variables.in_routine else piece
    if opaque := opaque_command(statement, dialect, variables):
        yield opaque


def _unwrapped(tokens: list[Token], dialect: str) -> list[Token]:
    """Without the words that only say how the statement after them runs."""
    if tag_at(tokens, 0) in ("LOCK", "LOCKING"):
        starts = (at for at in outermost(tokens, 2) if tokens[at].tag in _LOCKED)
        # PostgreSQL has a lock called SHARE UPDATE EXCLUSIVE.
        start = next(
            (at for at in starts if tokens[at - 1].tag not in (".", "SHARE") or dialect == "teradata"), 0
        )
        tokens = tokens[start:]
    if dialect == "teradata":
        tokens = [
            keywords(_SHORT_VERBS[t.tag])[0] if t.tag in _SHORT_VERBS and _is_verb(tokens, at) else t
            for at, t in enumerate(tokens)
        ]
        while (lock := next((at for at in range(1, len(tokens)) if _locks(tokens, at)), 0)) and (
            query := first_of(tokens, ("SELECT", "WITH"), lock)
        ) < len(tokens):
            tokens = tokens[:lock] + tokens[query:]
    if tag_at(tokens, 0) == "CREATE" and "FLOW" in (token.tag for token in tokens[1:4]):
        return tokens[first_of(tokens, ("AS",)) + 1 :]
    if (tag_at(tokens, 0), tag_at(tokens, 1)) == ("EXECUTE", "IMMEDIATE") and tag_at(tokens, 2) in VERBS - {
        "("
    }:
        return tokens[2:]
    return tokens


def _locks(tokens: list[Token], index: int) -> bool:
    """The query of a view or a table may begin with locks too."""
    return tokens[index].tag in ("LOCK", "LOCKING") and tokens[index - 1].tag in ("AS", "(")


def _is_verb(tokens: list[Token], index: int) -> bool:
    return not index or (
        tokens[index].tag == "SEL" and tag_at(tokens, index + 1) not in (".", ",", "FROM", "=")
    )


def _pieces_of(tokens: list[Token], dialect: str) -> Iterator[Piece]:
    verb = tokens[0].tag
    routine = defines_routine(tokens)
    if verb == "RENAME" and (renamed := renamings(tokens)):
        yield from (Piece(verb, one) for one in renamed)
    elif plain := as_plain_sql(tokens, dialect):
        yield Piece(plain[0].tag, plain)
    elif verb == "BULK" and tag_at(tokens, 1) == "INSERT":
        yield Piece("INSERT", list(takewhile(lambda token: token.tag != "FROM", tokens[1:])))
    elif not routine and (verb in _DATA_VERBS or _defines_table(tokens)):
        yield Piece(verb, tokens)
        if verb in ("CREATE", "ALTER") and (start := first_of(tokens[:8], ("TABLE",)) + 1) < 8:
            start += 3 * (tag_at(tokens, start + 1) == "NOT")
            end = name_at(tokens, start, dialect)[1]
            yield from (Piece(verb, one) for one in computing_updates(tokens[start:end], tokens[end:]))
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
            yield Piece("SELECT", tokens[index + 1 : end], unseen=tokens[index - 1].tag != "RETURN")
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
    return tag in QUERY_VERBS and not names_event and tag_at(tokens, index + 1) != "TO"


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

"""Finds where T-SQL statements begin, since they need not end with a semicolon."""

from collections.abc import Iterator, Sequence

from governance_assets.sql.tokens import Token, closing, tag_at, words

ROUTINES = frozenset(
    {"PROC", "PROCEDURE", "FUNCTION", "TRIGGER", "EVENT", "PACKAGE", "TASK", "PIPE", "MACRO", "RULE", "ALERT"}
)
_OBJECTS = ROUTINES | {"TABLE", "VIEW", "INDEX", "SCHEMA", "DATABASE", "COLUMN", "CONSTRAINT", "TYPE"}
_ALWAYS = words(
    """BEGIN BREAK BULK CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE DENY ELSE END GO GOTO GRANT
    OPEN PRINT RAISERROR RETURN REVOKE ROLLBACK THROW TRUNCATE USE WAITFOR WHILE"""
)
_CHANGES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
_BODIES = _CHANGES | {"SELECT", "WITH"}


def tsql_starts(tokens: Sequence[Token]) -> Iterator[int]:
    """The index of each token that begins a statement, or a part of one such as ELSE or END."""
    depth = cases = 0
    verb = awaited = ""
    awaits_body = False
    for index, token in enumerate(tokens):
        tag = token.tag
        if tag == ";":
            depth = cases = 0
            verb = awaited = ""
            continue
        if not verb:
            verb, awaited = tag or "?", _awaited_by(tag)
            yield index
        elif depth or tag in ("(", ")"):
            pass
        elif token.kind != "word" or tokens[index - 1].tag == "." or tag_at(tokens, index + 1) == ".":
            continue
        elif tag == "CASE" or cases:
            cases += (tag == "CASE") - (tag == "END")
        elif tag in awaited.split():
            verb, awaited = (tag, _awaited_by(tag)) if verb == "WITH" else (verb, "")
        elif (awaits_body and tokens[index - 1].tag == "AS" and tag in _BODIES) or (
            not awaited.startswith("TO") and _starts(tokens, index, verb)
        ):
            verb, awaited = tag, _awaited_by(tag)
            yield index
        elif tag == "WITH" and verb in ("CREATE", "ALTER") and begins_cte(tokens, index):
            verb, awaited = tag, _awaited_by(tag)
        if tag == verb:
            awaits_body = defines_routine(tokens[index : index + 16])
        depth = max(0, depth + (tag == "(") - (tag == ")"))


def begins_cte(tokens: Sequence[Token], index: int) -> bool:
    """Whether the WITH at `index` names a query, and not a hint or an option."""
    after = index + 2 + (tag_at(tokens, index + 1) == "RECURSIVE")
    if tag_at(tokens, after) == "(":
        after = closing(tokens, after) + 1
    return tag_at(tokens, after) == "AS" and tag_at(tokens, after + 1) in ("(", "MATERIALIZED", "NOT")


def defines_routine(tokens: Sequence[Token]) -> bool:
    if tag_at(tokens, 0) not in ("CREATE", "ALTER", "REPLACE"):
        return False
    at = next((index for index, token in enumerate(tokens[:16]) if token.tag in _OBJECTS), 0)
    is_table_function = tag_at(tokens, at + 1) == "FUNCTION" and tag_at(tokens, at + 2) not in (
        "(",
        "AS",
        ".",
    )
    return tokens[at].tag in ROUTINES or (tokens[at].tag == "TABLE" and is_table_function)


def _awaited_by(verb: str) -> str:
    """The words of which the next one still belongs to the statement."""
    if verb in ("GRANT", "REVOKE", "DENY"):
        return "TO FROM"
    return {
        "WITH": "SELECT INSERT UPDATE DELETE MERGE",
        "INSERT": "SELECT VALUES EXEC EXECUTE",
        "UPDATE": "SET",
    }.get(verb, "")


def _starts(tokens: Sequence[Token], index: int, verb: str) -> bool:
    tag, before, after = tokens[index].tag, tokens[index - 1].tag, tag_at(tokens, index + 1)
    if tag in _ALWAYS:
        return before not in (",", "AS") or verb in ("CREATE", "ALTER")
    if tag == "SELECT":
        return before not in ("UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "FOR")
    if tag in _CHANGES and (verb, before) == ("SET", "ON"):
        return True
    if tag in _CHANGES:
        return before not in ("THEN", "FOR", "ON", "AFTER", "OF", ",", "BULK", "AS") and after != "JOIN"
    if tag == "WITH":
        return before not in ("AS", "FOR") and verb != "INSERT" and begins_cte(tokens, index)
    if tag == "SET":
        return before not in ("UPDATE", "DELETE") and (verb != "ALTER" or after in ("ANSI_NULLS", "NOCOUNT"))
    if tag in ("DROP", "ALTER"):
        return before != "OR" and after not in ("COLUMN", "CONSTRAINT")
    if tag == "IF":
        return before not in _OBJECTS
    if tag == "FETCH":
        return before not in ("ROW", "ROWS")
    return tag in ("EXEC", "EXECUTE") and before != "WITH"

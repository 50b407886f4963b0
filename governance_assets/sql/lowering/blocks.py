"""Takes routines, blocks and control flow apart, into statements that hold no other."""

from collections.abc import Iterator
from itertools import pairwise

from governance_assets.sql.lowering.variables import Variables, typed_items
from governance_assets.sql.script import TRANSACTION
from governance_assets.sql.tokens import (
    TSQL,
    Token,
    closing,
    first_of,
    outermost,
    tag_at,
    unquoted,
    words,
)
from governance_assets.sql.tsql_boundaries import ROUTINES, defines_routine, tsql_starts

_OPENERS = words("BEGIN ELSE LOOP REPEAT DO EXCEPTION")
_CONDITIONS = words("IF ELSIF ELSEIF WHEN WHILE FOR FOREACH FORALL")
_AFTER_CONDITION = words("THEN LOOP DO")
_BARE_BODIES = words("SELECT INSERT UPDATE DELETE REPLACE MERGE CALL")
_BODY_AFTER = {"RULE": "DO", "ALERT": "THEN"}
_MODES = words("IN OUT INOUT VARIADIC NOCOPY")


def simple_statements(tokens: list[Token], dialect: str, variables: Variables) -> Iterator[list[Token]]:
    """A routine's header, a condition and a loop's head each come as one. `variables` is kept up to date."""
    cuts = {0, len(tokens), *(index + 1 for index, token in enumerate(tokens) if token.tag == ";")}
    if dialect in TSQL:
        cuts.update(tsql_starts(tokens))
    for start, end in pairwise(sorted(cuts)):
        rest = tokens[start : end - (tokens[end - 1].tag == ";")]
        while rest := _without_labels(rest):
            length = len(rest) if dialect in TSQL else _first_length(rest, variables)
            yield rest[:length]
            rest = rest[length:]


def routine_name(tokens: list[Token]) -> str:
    """The last part of the name of the routine that the tokens define, if they define one."""
    if not defines_routine(tokens[:16]):
        return ""
    index = first_of(tokens, ROUTINES) + 1
    index += {"IF": 3, "BODY": 1}.get(tag_at(tokens, index), 0)
    while tag_at(tokens, index + 1) == ".":
        index += 2
    is_named = index < len(tokens) and tokens[index].kind in ("word", "quoted")
    return unquoted(tokens[index]).rpartition(".")[2].lower() if is_named else "?"


def _first_length(tokens: list[Token], variables: Variables) -> int:
    tag = tokens[0].tag
    is_nested = tag in ("PROCEDURE", "FUNCTION") and variables.in_routine
    if defines_routine(tokens[:16]) or is_nested:
        return _header_length(tokens, variables)
    if tag == "BEGIN" and (len(tokens) == 1 or tokens[1].tag in TRANSACTION):
        return len(tokens)
    if tag in _OPENERS:
        variables.in_routine, variables.declaring = True, False
        return 1 + (tag_at(tokens, 1) == "ATOMIC")
    if tag == "CASE" and variables.in_routine:
        return next((index for index in outermost(tokens, 1) if tokens[index].tag == "WHEN"), len(tokens))
    if tag in _CONDITIONS and (end := first_of(tokens, _AFTER_CONDITION, 1)) < len(tokens):
        variables.in_routine = True
        return end + 1
    return len(tokens)


def _header_length(tokens: list[Token], variables: Variables) -> int:
    body, kind = len(tokens), first_of(tokens, ROUTINES)
    if opener := _BODY_AFTER.get(tag_at(tokens, kind)):
        body = first_of(tokens, (opener,)) + 1
        return body + (tag_at(tokens, body) in ("ALSO", "INSTEAD"))
    # A trigger names the statements that fire it.
    earliest = first_of(tokens, ("EACH",)) if tag_at(tokens, kind) == "TRIGGER" else kind + 1
    for index in outermost(tokens, 1):
        tag, after = tokens[index].tag, tokens[index + 1 : index + 2]
        names_rows = tokens[index - 1].tag in ("EXECUTE", "NEW", "OLD", "TABLE", "ROW")
        if tag in ("BEGIN", "DECLARE") or (
            (tag in _BARE_BODIES or (tag, tag_at(after, 0)) == ("RETURN", "("))
            and index > earliest
            and tokens[index - 1].tag != "."
        ):
            body = index
        elif (tag_at(tokens, kind), tag, tag_at(after, 0), tag_at(tokens, index + 2) in _BARE_BODIES) == (
            ("MACRO", "AS", "(", True)
        ) and closing(tokens, index + 1) == len(tokens):
            body = index + 2
        elif (
            tag in ("AS", "IS")
            and not names_rows
            and after
            and after[0].kind == "word"
            and after[0].tag != "TABLE"
        ):
            body, variables.declaring = index + 1, variables.has_declare_section
        elif (tokens[index - 1].tag, tag, tag_at(tokens, index + 1)) == ("EACH", "ROW", "SET"):
            body = index + 1
        else:
            continue
        break
    if body == len(tokens):
        # Its body is an expression, and its parameters mean nothing to the statements after it.
        return body
    variables.in_routine, variables.routine = True, routine_name(tokens).upper()
    if (opening := first_of(tokens[:body], ("(",))) < body and first_of(
        tokens, ("TRIGGER", "TASK")
    ) > opening:
        for parameter in typed_items(tokens[opening + 1 : closing(tokens, opening)]):
            typed = [token for token in parameter if token.tag not in _MODES]
            variables.declare(typed[:1] if len(typed) > 1 else [])
    return body


def _without_labels(tokens: list[Token]) -> list[Token]:
    while tokens:
        if tokens[0].kind == "template":
            tokens = tokens[1:]
        elif (
            tokens[0].kind == "word" and tag_at(tokens, 1) == ":" and tokens[0].tag not in ("SELECT", "FROM")
        ):
            tokens = tokens[2:]
        elif [token.tag for token in tokens[:2] + tokens[3:5]] == ["<", "<", ">", ">"]:
            tokens = tokens[5:]
        else:
            break
    return tokens

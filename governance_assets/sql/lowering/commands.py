"""Commands that sqlglot does not know: those that amount to plain SQL, and those whose work is hidden."""

from collections.abc import Collection
from itertools import pairwise

from governance_assets.sql.lowering.alterations import by_sp_rename, plain_alter
from governance_assets.sql.lowering.piece import Piece
from governance_assets.sql.lowering.recovery import name_at
from governance_assets.sql.lowering.variables import Variables
from governance_assets.sql.tokens import (
    TSQL,
    Token,
    closing,
    first_of,
    keywords,
    tag_at,
    unquoted,
    words,
)
from governance_assets.sql.tsql_boundaries import defines_routine

DYNAMIC = "it runs dynamic SQL"
_RUN_SQL = ("sp_executesql", "sp_prepexec", "sp_execute", "sp_msforeachtable", "sp_msforeachdb")
_ALONE = words("COMMIT ROLLBACK RETURN EXIT CONTINUE RAISE LOOP EXCEPTION WHILE ELSIF")
# SQL Server's own procedures begin with `sp_`, but so do many that people write.
_HOUSEKEEPING = (
    *("sp_add", "sp_drop", "sp_update", "sp_help", "sp_reset", "sp_refresh", "sp_set", "sp_who", "sp_space"),
    *("sp_config", "sp_recompile", "sp_unprepare", "sp_getapplock", "sp_releaseapplock", "sp_rename"),
    *("sp_fulltext", "sp_table", "sp_columns", "sp_db", "sp_change", "sp_bind", "sp_describe"),
    *("xp_", "system$", "dbms_", "utl_", "htp", "raise_application_error", "pg_", "set_config", "setval"),
)


def as_plain_sql(tokens: list[Token], dialect: str) -> list[Token]:
    """A statement with the same effect on lineage, or nothing."""
    tags = [token.tag for token in tokens[:8]]
    if tags[:2] in (["APPLY", "CHANGES"], ["AUTO", "CDC"]):
        return _applied_changes(tokens)
    if "SP_RENAME" in tags:
        return by_sp_rename(tokens[tags.index("SP_RENAME") + 1 :]) or []
    if tags[0] == "CREATE" and "STREAMING" in tags and (flow := first_of(tokens, ("FLOW",))) < len(tokens):
        start = first_of(tokens, ("TABLE",)) + 1
        table = [*keywords("INTO"), *tokens[start : name_at(tokens, start, dialect)[1]]]
        if tag_at(tokens, flow + 1) == "INSERT":
            return [tokens[flow + 1], *table, *tokens[flow + 2 :]]
        return _applied_changes([*table, *tokens[flow + 3 :]])
    if tags[:2] == ["CREATE", "SINK"] and (into := first_of(tokens, ("INTO",))) < len(tokens):
        end = name_at(tokens, into + 1, dialect)[1]
        rows = tokens[end + 1 :] if tag_at(tokens, end) == "AS" else [*keywords("SELECT *"), *tokens[end:]]
        return [*keywords("INSERT"), *tokens[into:end], *rows]
    if tags[:2] == ["EXCHANGE", "TABLES"] and (middle := first_of(tokens, ("AND",))) < len(tokens):
        other = tokens[middle + 1 : first_of(tokens, ("ON",))]
        return [*keywords("ALTER TABLE"), *tokens[2:middle], *keywords("SWAP WITH"), *other]
    if tags[0] in ("UNDROP", "RESTORE") and tags[1:2] == ["TABLE"]:
        return [*keywords("TRUNCATE TABLE"), *tokens[2 : first_of(tokens, ("TO", "FROM"))]]
    if tags[0] == "CREATE" and "SYNONYM" in tags[:5] and (of := first_of(tokens, ("FOR",))) < len(tokens):
        name = tokens[tags.index("SYNONYM") + 1 : of]
        return [*keywords("CREATE VIEW"), *name, *keywords("AS SELECT * FROM"), *tokens[of + 1 :]]
    if tags[:2] == ["ALTER", "SCHEMA"] and tags[3:4] == ["TRANSFER"] and len(tokens) > 4:
        table = tokens[4 + 2 * (tag_at(tokens, 5) == "::") :]
        return [
            *keywords("ALTER TABLE"),
            *table,
            *keywords("RENAME TO"),
            tokens[2],
            *keywords("."),
            tokens[-1],
        ]
    return plain_alter(tokens, dialect) if tags[0] == "ALTER" else []


def opaque_command(tokens: list[Token], dialect: str, variables: Variables) -> Piece | None:
    """A piece that says why it is not known what the statement reads and writes."""
    verb, tags = tokens[0].tag, [token.tag for token in tokens[:8]]
    if "SP_RENAME" in tags:
        is_known = by_sp_rename(tokens[tags.index("SP_RENAME") + 1 :]) is not None
        return None if is_known else Piece("EXEC", [], problem="it renames a table that a variable names")
    if verb in ("EXEC", "EXECUTE", "CALL"):
        return _call(tokens, dialect, variables.carrying)
    if variables.in_routine and (called := _called_in_block(tokens, dialect, variables)):
        return _call([*keywords("CALL"), *called], dialect, ())
    if variables.in_routine and any(
        token.kind == "string" for token in tokens[2 * (verb == "LANGUAGE") :][:1]
    ):
        return Piece("DO", [], problem="its body is not SQL")
    if verb == "ALTER" and tag_at(tokens, 1) in ("SCHEMA", "DATABASE") and {"SWAP", "RENAME"} & {*tags}:
        return Piece(verb, [], problem="it renames or swaps a whole schema or database")
    if verb == "PREPARE" and tag_at(tokens, 2) == "FROM":
        return Piece(verb, [], problem=DYNAMIC)
    if (
        verb == "CREATE"
        and {"SCHEMA", "DATABASE"} & {t.tag for t in tokens[1:5]}
        and first_of(tokens, ("CLONE",)) < len(tokens)
    ):
        return Piece(verb, [], problem="it clones a whole schema or database")
    is_procedure = defines_routine(tokens[:16]) and any(t.tag in ("PROCEDURE", "PROC") for t in tokens[:16])
    has_text = any(a.tag == "AS" and b.kind == "string" for a, b in pairwise(tokens))
    return Piece(verb, [], problem="its body is not SQL") if is_procedure and has_text else None


def _called_in_block(tokens: list[Token], dialect: str, variables: Variables) -> list[Token]:
    """PL/SQL calls a procedure by its name alone, and PL/pgSQL after PERFORM."""
    if tokens[0].tag == "PERFORM":
        return tokens[1:] if tag_at(tokens, name_at(tokens, 1, dialect)[1]) == "(" else []
    if dialect != "oracle" or tokens[0].tag in _ALONE or variables.is_declared(tokens[0]):
        return []
    parts, end = name_at(tokens, 0, dialect)
    end = closing(tokens, end) + 1 if tag_at(tokens, end) == "(" else end
    return tokens if parts and end == len(tokens) else []


def _call(tokens: list[Token], dialect: str, carrying: Collection[str]) -> Piece | None:
    verb, second = tokens[0].tag, tag_at(tokens, 1)
    if second in ("WITH", ","):
        # What is left of a constant statement's parameters.
        is_lost = any(t.tag == "INTO" or t.text.upper() in carrying for t in tokens)
        return Piece(verb, [], problem="dynamic SQL takes values from variables") if is_lost else None
    if second in ("AS", "TASK") or [token.tag for token in tokens[1:]] in ([], ["IMMEDIATE"]):
        return None
    index = 1 + 2 * (tag_at(tokens, 2) == "=")
    start = index
    while tag_at(tokens, index + 1) == ".":
        index += 2 + (tag_at(tokens, index + 2) == ".")
    if index >= len(tokens) or tokens[index].kind not in ("word", "quoted") or second == "IMMEDIATE":
        return Piece(verb, [], problem=DYNAMIC)
    name, owner = unquoted(tokens[index]).rpartition(".")[2].lower(), tokens[start].text.lower()
    if name in _RUN_SQL or (
        verb != "CALL" and dialect not in TSQL and dialect not in ("oracle", "teradata", "")
    ):
        return Piece(
            verb, [], problem=DYNAMIC if name in _RUN_SQL else "it runs SQL that was prepared elsewhere"
        )
    if name.startswith(_HOUSEKEEPING) or (
        index > start and (owner in ("bq", "system", "sys") or owner.startswith(_HOUSEKEEPING))
    ):
        return None
    return Piece(verb, [], problem=f"it calls the procedure `{name}`", routine=name)


def _applied_changes(tokens: list[Token]) -> list[Token]:
    """Databricks' `APPLY CHANGES INTO target FROM STREAM(source) KEYS (id) ... COLUMNS * EXCEPT (op)`."""
    into = first_of(tokens, ("INTO",))
    source = first_of(tokens, ("FROM",), into)
    if (keys := first_of(tokens, ("KEYS",), source)) == len(tokens):
        return []
    start = first_of(tokens, ("COLUMNS",), keys) + 1
    columns = tokens[start : first_of(tokens, ("STORED", "TRACK"), start)] or keywords("*")
    if columns[0].tag == "(":
        columns = columns[1 : closing(columns, 0)]
    return [
        *keywords("INSERT"),
        *tokens[into:source],
        *keywords("BY NAME SELECT"),
        *columns,
        *tokens[source:keys],
    ]

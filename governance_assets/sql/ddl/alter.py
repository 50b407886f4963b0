"""Statements that change or describe a table that exists: ALTER, DROP, RENAME and comments."""

from governance_assets.sql.ddl.cursor import Cursor, Name, Unreadable, words
from governance_assets.sql.ddl.elements import (
    column_clauses,
    column_type,
    description,
    element,
)
from governance_assets.sql.ddl.schema import Column, Comment, Schema, SchemaObject, Table
from governance_assets.sql.names import TableName
from governance_assets.sql.tokens import SPARK, TSQL

_NOT_COLUMNS = words(
    "INDEX KEY PARTITION CHECK DEFAULT UNIQUE PERIOD ROW SEARCH CLUSTERING ALL SYSTEM SUPPLEMENTAL"
)
_PROPERTY = (
    "name",
    "value",
    "level0type",
    "level0name",
    "level1type",
    "level1name",
    "level2type",
    "level2name",
)


def alter(cursor: Cursor, schema: Schema) -> list[SchemaObject]:
    """`cursor` stands after ALTER TABLE."""
    cursor.take("IF", "EXISTS")
    cursor.take("ONLY")
    table = schema.mention(cursor.table_name())
    if not cursor.take("WITH", "CHECK"):
        cursor.take("WITH", "NOCHECK")
    parts: list[SchemaObject] = []
    verb = ""
    for action in cursor.items():
        own = action.take_any(("ADD", "DROP", "RENAME", "ALTER", "MODIFY", "CHANGE", "SET"))
        # In T-SQL, Spark and Snowflake, one ADD or DROP serves a whole list.
        verb = own or (verb if cursor.dialect in TSQL | SPARK | {"snowflake"} else "")
        if verb == "ADD":
            parts += _add(action, table, schema)
        elif verb == "DROP":
            _drop_part(action, table)
        elif verb == "RENAME":
            parts += _rename(action, table, schema)
        elif verb in ("ALTER", "MODIFY", "CHANGE"):
            parts += _modify(verb, action, table, schema)
        elif verb == "SET" and action.take("SCHEMA"):
            schema.rename(table, TableName.of([action.name(), (table.name.parts[-1], False)], cursor.dialect))
        elif action and (text := description(action)) is not None:
            parts.append(Comment(table, text))
    return parts


def _add(action: Cursor, table: Table, schema: Schema) -> list[SchemaObject]:
    is_column = action.take_any(("COLUMN", "COLUMNS"))
    action.take("IF", "NOT", "EXISTS")
    if not is_column and action.tag() in _NOT_COLUMNS - {"UNIQUE"}:
        return []
    items = action.group() if action.sees("(") else [action]
    return [part for item in items for part in element(item, table, schema)]


def _drop_part(action: Cursor, table: Table) -> None:
    if action.take("PRIMARY", "KEY"):
        table.primary_key = None
    elif action.take("CONSTRAINT") or action.take("FOREIGN", "KEY"):
        action.take("IF", "EXISTS")
        if key := table.constraints.get(action.name()[0].lower()):
            key.dropped = True
    elif action.take_any(("INDEX", "KEY")):
        action.take("IF", "EXISTS")
        table.drop_index(action.name()[0] if action else "")
    elif action.take_any(("COLUMN", "COLUMNS")) or action.tag() not in _NOT_COLUMNS:
        action.take("IF", "EXISTS")
        for item in action.group() if action.sees("(") else [action]:
            if column := table.find(_path(item)):
                column.dropped = True
                del table.columns[column.key]


def _path(action: Cursor) -> Name:
    """The name of a column, or of a struct's field."""
    path = action.dotted()
    return path[0] if len(path) == 1 else (".".join(name for name, _ in path), False)


def _rename(action: Cursor, table: Table, schema: Schema) -> list[SchemaObject]:
    if action.tag() in ("CONSTRAINT", "INDEX", "KEY"):
        return []
    if action.take("COLUMN") or action.tag(1) == "TO":
        column = table.mention(action.name())
        action.take("TO")
        table.rename(column, action.name())
        return [column]
    action.take_any(("TO", "AS"))
    schema.rename(table, action.table_name())
    return []


def _modify(verb: str, action: Cursor, table: Table, schema: Schema) -> list[SchemaObject]:
    if not action.take("COLUMN") and action.tag() in _NOT_COLUMNS | {"CONSTRAINT", "(", "SORTKEY", "DISTKEY"}:
        return []
    column = table.mention(_path(action))
    if verb == "CHANGE":
        table.rename(column, action.name())
    says_type = action.take("SET", "DATA", "TYPE") or action.take("TYPE")
    retyped = None
    if says_type or action.tag() not in ("SET", "DROP", "ADD", "RESET", "RESTART", "UNSET"):
        retyped = column_type(action)
        column.type = retyped or column.type
    return [*([column] if retyped else []), *column_clauses(action, column, schema)]


def drop(cursor: Cursor, schema: Schema) -> None:
    """`cursor` stands after DROP TABLE or DROP VIEW."""
    cursor.take("IF", "EXISTS")
    for item in cursor.items():
        # Dumps drop each table just before they create it, by when keys may refer to it.
        if (table := schema.find(item.table_name())) and table.kind:
            table.dropped = True


def drop_index(cursor: Cursor, schema: Schema) -> None:
    """`cursor` stands after DROP INDEX."""
    cursor.take("CONCURRENTLY")
    cursor.take("IF", "EXISTS")
    for item in cursor.items():
        label = item.dotted()[-1][0]
        if owner := schema.find(item.table_name()) if item.take("ON") else schema:
            owner.drop_index(label)


def rename_tables(cursor: Cursor, schema: Schema) -> None:
    for item in cursor.items():
        table = schema.mention(item.table_name())
        item.take("TO")
        schema.rename(table, item.table_name())


def comment(cursor: Cursor, schema: Schema) -> list[SchemaObject]:
    """`cursor` stands after COMMENT ON."""
    cursor.take_any(("MATERIALIZED", "FOREIGN"))
    if not (kind := cursor.take_any(("TABLE", "VIEW", "COLUMN"))):
        return []
    names = cursor.dotted()
    if kind == "COLUMN" and len(names) < 2:
        raise Unreadable("the comment names a column without its table")
    if not cursor.take("IS") or ((text := cursor.string()) is None and not cursor.take("NULL")):
        raise Unreadable("the comment has no text after IS")
    return [Comment(_subject(names, kind == "COLUMN", schema), text)]


def extended_property(cursor: Cursor, schema: Schema) -> list[SchemaObject]:
    """SQL Server's comments. `cursor` stands after `sp_addextendedproperty`."""
    given = {}
    for usual, item in zip(_PROPERTY, cursor.items(), strict=False):
        is_named = item.kind() == "variable" and item.tag(1) == "="
        item.at += 2 * is_named
        value = (
            item.name()[0] if item.kind() in ("word", "quoted") and not item.sees("NULL") else item.string()
        )
        given[item.tokens[0].text[1:].lower() if is_named else usual] = value or ""
    name, outer, inner = (given.get(key, "").upper() for key in ("name", "level1type", "level2type"))
    if name not in ("MS_DESCRIPTION", "DESCRIPTION") or outer not in ("TABLE", "VIEW"):
        return []
    names = [(given[key], True) for key in _PROPERTY[3::2] if given.get(key)]
    if inner not in ("", "COLUMN") or len(names) < 1 + bool(inner):
        return []
    return [Comment(_subject(names, bool(inner), schema), given.get("value"))]


def _subject(names: list[Name], is_column: bool, schema: Schema) -> Table | Column:
    for length in range(len(names) - 2, 0, -1) if is_column else ():
        # `table.column.field`
        owner = schema.find(TableName.of(names[:length], schema.context.dialect))
        if owner and owner.find(names[length]):
            return owner.mention((".".join(name for name, _ in names[length:]), False))
    table = schema.mention(TableName.of(names[:-1] if is_column else names, schema.context.dialect))
    return table.mention(names[-1]) if is_column else table

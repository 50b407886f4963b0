"""Parses one column or constraint of CREATE TABLE, or of ALTER TABLE ADD."""

from collections.abc import Iterator, Sequence

from governance_assets.sql.computed_columns import computed_value
from governance_assets.sql.ddl.cursor import Cursor, Unreadable, words
from governance_assets.sql.ddl.schema import (
    Column,
    Comment,
    ForeignKey,
    PrimaryKey,
    Schema,
    SchemaObject,
    Table,
    UniqueKey,
)
from governance_assets.sql.names import TableName
from governance_assets.sql.tokens import Token, is_name, unquoted

_AFTER_TYPE = words(
    """NOT NULL DEFAULT PRIMARY FOREIGN REFERENCES UNIQUE CHECK CONSTRAINT COMMENT COLLATE GENERATED
    IDENTITY AUTO_INCREMENT AUTOINCREMENT AS ON OPTIONS ENCODE DISTKEY SORTKEY CHARSET ROWGUIDCOL SPARSE
    FILESTREAM MASKED MASKING MASK TAG ENCRYPTED INDEX KEY STORAGE COMPRESSION CODEC TTL MATERIALIZED ALIAS
    FIRST AFTER USING INVISIBLE VISIBLE ENABLE"""
)
_COMMON_TYPES = words(
    """INT INTEGER BIGINT SMALLINT TEXT VARCHAR NVARCHAR CHAR STRING DATE DATETIME TIMESTAMP BOOLEAN DECIMAL
    NUMERIC FLOAT"""
)
_BEFORE_TYPE_WORDS = words("BIG UNSIGNED SIGNED SUB_TYPE FORMAT COLUMN TYPE")
_CONTAINERS = words("ARRAY LIST NULLABLE")
_STRUCTS = words("STRUCT RECORD ROW TUPLE NESTED OBJECT")
_MOST_LEVELS = 15
_INDEXES = frozenset({"KEY", "INDEX", "FULLTEXT", "SPATIAL"})
_SIZED_TYPES = frozenset({"VARCHAR", "NVARCHAR", "VARBINARY", "ENUM", "SET", "LOWCARDINALITY", "NULLABLE"})


def element(item: Cursor, table: Table, schema: Schema) -> list[SchemaObject]:
    label = ""
    if item.take("CONSTRAINT"):
        label = "" if item.tag() in ("PRIMARY", "FOREIGN", "UNIQUE", "CHECK") else item.name()[0]
    elif not is_constraint(item):
        if _holds_another_column(item):
            raise Unreadable("a comma is missing between two columns")
        name, start = item.name(), item.at
        column = table.add(name, column_type(item))
        column.computed = " ".join(token.text for token in computed_value(item.tokens[start:]))
        column.field_comments = {
            path: text
            for path, _, text in fields_of(Cursor(item.tokens[start : item.at], item.dialect))
            if text
        }
        return [column, *column_clauses(item, column, schema)]
    if item.take("PRIMARY", "KEY"):
        return [_primary_key(table, _key_columns(item, table), label)] if item.seek({"("}) else []
    if item.take("FOREIGN", "KEY"):
        columns = _key_columns(item, table) if item.seek({"("}) else []
        if not columns or not item.take("REFERENCES"):
            raise Unreadable("a foreign key lacks its columns or its REFERENCES")
        return [_foreign_key(item, columns, schema, label)]
    if item.take("UNIQUE"):
        if item.take_any(("KEY", "INDEX")) and item.tag() not in ("(", "USING"):
            label = item.name()[0]
        return unique_key(item, table, label)
    return []


def unique_key(item: Cursor, table: Table, label: str) -> list[SchemaObject]:
    """The key whose columns come next. An index on an expression, or on some of the rows, is no key."""
    entries = item.group() if item.seek({"("}) else []
    if not entries or item.seek({"WHERE"}) or not all(map(_is_plain_column, entries)):
        return []
    return [_unique_key(table, [table.mention(entry.name()) for entry in entries], label)]


def _is_plain_column(entry: Cursor) -> bool:
    """Words such as DESC may follow it, and in MySQL the length of a prefix."""
    is_prefix = entry.sees(entry.tag(), "(") and entry.kind(2) == "number"
    return is_name(entry.tokens[0]) and (entry.kind(1) != "symbol" or is_prefix)


def is_constraint(item: Cursor) -> bool:
    """Several of these words are also fair names for a column, as in `key text`."""
    tag, after = item.tag(), item.tag(1)
    if tag in _INDEXES:
        # An index lists columns in its parentheses, and a type has a size there.
        opening = next((n for n in range(1, 6) if item.tag(n) == "("), 0)
        before = {item.tag(n) for n in range(1, opening)}
        lists_names = opening > 0 and item.kind(opening + 1) in ("word", "quoted", "symbol")
        return lists_names and not before & (_SIZED_TYPES | _AFTER_TYPE - _INDEXES)
    return (
        tag in ("CONSTRAINT", "UNIQUE", "CHECK", "DEFAULT")
        or (tag, after)
        in (("PRIMARY", "KEY"), ("FOREIGN", "KEY"), ("PERIOD", "FOR"), ("SUPPLEMENTAL", "LOG"))
        or (tag == "EXCLUDE" and after in ("USING", "("))
    )


def _holds_another_column(item: Cursor) -> bool:
    """Whether a name and a common type follow what is already a whole column."""
    rest = Cursor(item.tokens[item.at + 2 :], item.dialect)
    while rest and rest.tag() not in ("<", "AS") and item.tag(1) not in ("<", "AS"):
        is_free = is_name(rest.tokens[rest.at]) and rest.tag() not in _AFTER_TYPE | _BEFORE_TYPE_WORDS
        if is_free and rest.tag(1) in _COMMON_TYPES:
            return True
        rest.skip()
    return False


def column_type(item: Cursor) -> str | None:
    start, depth = item.at, 0
    while item and (depth or not _ends_type(item)):
        depth += (item.tag() == "<") - (item.tag() == ">")
        item.skip()
    return _spelled(list(_without_comments(item.tokens[start : item.at]))) or None


def fields_of(typed: Cursor, depth: int = 0) -> Iterator[tuple[str, str | None, str | None]]:
    """The dotted name, type and comment of each field of a struct type, at any depth. Arrays do not count."""
    while typed.take_any(_CONTAINERS):
        typed.take_any(("<", "(", "OF"))
    is_struct = typed.take_any(_STRUCTS)
    if not is_struct or typed.tag() not in ("<", "(") or depth >= _MOST_LEVELS:
        return
    end = typed.end_of_brackets()
    for item in Cursor(typed.tokens[typed.at + 1 : end], typed.dialect).items():
        if item.kind() in ("word", "quoted") and (item.kind(1) == "word" or item.tag(1) == ":"):
            name = item.name()[0]
            item.take(":")
            start, spelled, comment = item.at, column_type(item), None
            inner = Cursor(item.tokens[start : item.at], item.dialect)
            while item:
                comment = description(item) or comment
            yield name, spelled, comment
            yield from ((f"{name}.{path}", kind, text) for path, kind, text in fields_of(inner, depth + 1))


def _without_comments(tokens: Sequence[Token]) -> Iterator[Token]:
    """A struct's fields may have their own."""
    cursor = Cursor(tokens, "")
    while cursor:
        if cursor.sees("OPTIONS", "(") or (cursor.sees("COMMENT") and cursor.kind(1) == "string"):
            cursor.skip()
            cursor.skip()
        else:
            yield tokens[cursor.at]
            cursor.at += 1


def _ends_type(item: Cursor) -> bool:
    with_clause = item.tag() == "WITH" and item.tag(1) not in ("TIME", "LOCAL")
    return item.tag() in _AFTER_TYPE or with_clause or item.sees("CHARACTER", "SET")


def _spelled(tokens: Sequence[Token]) -> str:
    """A type in one spelling. The values of an enum are data, so they are left out."""
    if any(token.kind == "string" for token in tokens):
        return unquoted(tokens[0]).lower()
    text = ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        follows_word = before and (before.kind != "symbol" or before.tag in (")", ",", ">"))
        text += " " * bool(follows_word and token.kind != "symbol") + unquoted(token)
    return text.lower()


def column_clauses(item: Cursor, column: Column, schema: Schema) -> Iterator[SchemaObject]:
    label = ""
    while item:
        if item.take("CONSTRAINT"):
            label = item.name()[0]
        elif item.take("PRIMARY", "KEY"):
            item.take_any(("CLUSTERED", "NONCLUSTERED"))
            # T-SQL lets the table's key follow the last column without a comma.
            columns = _key_columns(item, column.table) if item.sees("(") else [column]
            yield _primary_key(column.table, columns, label)
        elif item.take("UNIQUE"):
            yield _unique_key(column.table, [column], label)
        elif item.take("REFERENCES"):
            yield _foreign_key(item, [column], schema, label)
        elif (text := description(item)) is not None:
            yield Comment(column, text)


def description(cursor: Cursor) -> str | None:
    """Moves on by one clause, and gives its text if it is a comment."""
    if cursor.take("COMMENT"):
        cursor.take("=")
        return cursor.string()
    if cursor.sees("OPTIONS", "("):
        cursor.skip()
        return next((option.string() for option in cursor.group() if option.take("DESCRIPTION", "=")), None)
    cursor.skip()
    return None


def _key_columns(item: Cursor, table: Table) -> list[Column]:
    return [table.mention(entry.name()) for entry in item.group()]


def _primary_key(table: Table, columns: list[Column], label: str) -> PrimaryKey:
    key = table.primary_key = PrimaryKey(table, columns)
    table.constraints[label.lower() or f"{table.name.keys[-1]}_pkey"] = key
    return key


def _unique_key(table: Table, columns: list[Column], label: str) -> UniqueKey:
    key = UniqueKey(table, columns)
    table.unique_keys.append(key)
    usual_label = "_".join([table.name.keys[-1], *(column.key for column in columns), "key"])
    table.constraints[label.lower() or usual_label] = key
    return key


def _foreign_key(item: Cursor, columns: list[Column], schema: Schema, label: str) -> ForeignKey:
    table, name = columns[0].table, item.table_name()
    # A bare name that no table has yet most likely means one in the same schema.
    outer = len(table.name.keys) - 1 if len(name.keys) == 1 else 0
    beside = TableName(table.name.keys[:outer] + name.keys, table.name.parts[:outer] + name.parts)
    target = schema.find(name) or schema.find(beside) or schema.mention(name)
    key = ForeignKey(columns, target, _key_columns(item, target) if item.sees("(") else [])
    usual_label = "_".join([table.name.keys[-1], *(column.key for column in columns), "fkey"])
    table.constraints[label.lower() or usual_label] = key
    return key

"""CREATE TABLE, CREATE VIEW and CREATE UNIQUE INDEX."""

from governance_assets.sql.ddl.cursor import Cursor, Unreadable
from governance_assets.sql.ddl.elements import description, element, unique_key
from governance_assets.sql.ddl.schema import Comment, Schema, SchemaObject, Table

_QUERY = frozenset({"SELECT", "WITH", "(", "VALUES", "TABLE", "FROM"})
_KEYS = frozenset({"CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE"})
_AFTER_QUERY = (
    "WITH NO DATA",
    "WITH DATA",
    "WITH NO SCHEMA BINDING",
    "WITH CHECK OPTION",
    "WITH LOCAL CHECK OPTION",
    "WITH CASCADED CHECK OPTION",
    "WITH READ ONLY",
)


def create(cursor: Cursor, text: str, kind: str, schema: Schema) -> list[SchemaObject]:
    """`cursor` stands after the word TABLE or VIEW of `text`."""
    keeps_earlier = cursor.take("IF", "NOT", "EXISTS")
    if cursor.sees("AS") and cursor.tag(1) in _QUERY:
        raise Unreadable("a name is missing")
    name = cursor.table_name()
    earlier = schema.find(name)
    if keeps_earlier and earlier and earlier.kind:
        return [earlier]
    table = schema.create(name, kind)
    try:
        parts = _body(cursor, text, table, schema)
    except Unreadable:
        table.kind, table.columns = None, {}
        raise
    return [table, *parts]


def unique_index(cursor: Cursor, schema: Schema) -> list[SchemaObject]:
    """`cursor` stands after the word INDEX."""
    cursor.take("CONCURRENTLY")
    cursor.take("IF", "NOT", "EXISTS")
    label = "" if cursor.sees("ON") else cursor.dotted()[-1][0]
    if not cursor.seek({"ON"}):
        raise Unreadable("the index names no table after ON")
    cursor.skip()
    cursor.take("ONLY")
    return unique_key(cursor, schema.mention(cursor.table_name()), label)


def _body(cursor: Cursor, text: str, table: Table, schema: Schema) -> list[SchemaObject]:
    parts: list[SchemaObject] = []
    has_shape = False
    # ClickHouse and Snowflake write these before the columns.
    if cursor.take("ON", "CLUSTER") or cursor.take("CLUSTER", "BY"):
        cursor.take("LINEAR")
        cursor.skip()
    cursor.take_any(("DEEP", "SHALLOW"))
    if cursor.take("PARTITION", "OF") or cursor.take("LIKE"):
        has_shape = _copy_columns(cursor, table, schema)
    elif not cursor.sees("COPY", "GRANTS") and cursor.take_any(("CLONE", "COPY")):
        cursor.take("AS")
        start = cursor.at
        has_shape = _copy_columns(cursor, table, schema)
        table.query = f"SELECT * FROM {text[cursor.tokens[start].start : cursor.tokens[cursor.at - 1].end]}"
    if cursor.sees("(") and cursor.tag(1) not in ("SELECT", "WITH"):
        has_shape = True
        parts += _elements(cursor, table, schema)
    while cursor:
        if _take_query(cursor):
            table.query = _query(cursor, text)
        elif cursor.sees("INHERITS", "("):
            cursor.skip()
            own, table.columns = table.columns, {}
            for parent in cursor.group():
                _copy_columns(parent, table, schema)
            table.columns |= own
        elif cursor.take("PARTITIONED", "BY") and cursor.sees("("):
            # Hive declares a partition's column only here.
            typed = [item for item in cursor.group() if item.kind(1) == "word"]
            parts += [part for item in typed for part in element(item, table, schema)]
        elif cursor.sees("PRIMARY", "KEY", "("):
            parts += element(cursor, table, schema)
        elif cursor.sees(")"):
            raise Unreadable("a parenthesis is closed and was never opened")
        else:
            has_shape |= cursor.tag() in ("USING", "LOCATION", "OPTIONS", "OF", "CLONE", "COPY", "STORED")
            if (comment := description(cursor)) is not None:
                parts.append(Comment(table, comment))
    if not table.query and table.kind != "table":
        raise Unreadable("the view has no query after AS")
    if not table.query and not has_shape:
        raise Unreadable("the table has no list of columns")
    return parts


def _elements(cursor: Cursor, table: Table, schema: Schema) -> list[SchemaObject]:
    parts: list[SchemaObject] = []
    # A key may stand before the columns that it names.
    for item in sorted(cursor.group(), key=lambda item: item.tag() in _KEYS):
        if item.take("LIKE"):
            _copy_columns(item, table, schema)
        else:
            parts += element(item, table, schema)
    return parts


def _copy_columns(cursor: Cursor, table: Table, schema: Schema) -> bool:
    model = schema.find(cursor.table_name())
    for column in list(model.columns.values()) if model else ():
        table.add((column.name, column.key.startswith('"')), column.type)
    return True


def _take_query(cursor: Cursor) -> bool:
    if cursor.sees("AS") and cursor.tag(1) in _QUERY:
        return cursor.take("AS")
    return cursor.sees("SELECT") or cursor.sees("(", "SELECT")


def _query(cursor: Cursor, text: str) -> str:
    tokens, cursor.at = cursor.tokens[cursor.at :], len(cursor.tokens)
    for ending in map(str.split, _AFTER_QUERY):
        if [token.tag for token in tokens[-len(ending) :]] == ending:
            tokens = tokens[: -len(ending)]
    if len(tokens) < 2:
        raise Unreadable("the query after AS is cut short")
    return text[tokens[0].start : tokens[-1].end]

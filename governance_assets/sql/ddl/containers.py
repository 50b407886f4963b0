"""Schemas and databases, as statements name them and move into them."""

from dataclasses import replace
from typing import Literal, NamedTuple

from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.cursor import Cursor
from governance_assets.sql.names import TableName


class Container(NamedTuple):
    level: Literal["schema", "database"]
    name: TableName

    def holds(self, table: TableName) -> bool:
        """Where tables have names of two parts, as in MySQL, a database is their schema."""
        depth = 2 if self.level == "database" and len(table.keys) > 2 else 1
        return self.name.agrees_with(TableName(table.keys[:-depth], table.parts[:-depth]))


def container_named(word: str, cursor: Cursor, context: Context) -> Container:
    """`cursor` stands at the name, after a `word` such as SCHEMA or CATALOG."""
    names = cursor.dotted()
    if word not in ("SCHEMA", "DATASET"):
        return Container("database", TableName.of(names, context.dialect))
    inside = context.qualify(TableName.of([*names, ("table", False)], context.dialect))
    return Container("schema", TableName(inside.keys[:-1], inside.parts[:-1]))


def context_after(start: Cursor, context: Context, default_schema: str) -> Context | None:
    """Follows USE and SET search_path, which change what unqualified names mean. Else None."""
    if start.take("USE"):
        what = start.take_any(("DATABASE", "CATALOG", "SCHEMA", "ROLE", "WAREHOUSE", "SECONDARY"))
        names = [name for name, _ in start.dotted()]
        if what == "SCHEMA" or len(names) > 1 or (not what and context.dialect == "databricks"):
            database = names[-2] if len(names) > 1 else context.database
            return replace(context, database=database, schema=names[-1])
        return replace(context, database=names[0]) if what in ("", "DATABASE", "CATALOG") else context
    if start.take("SET", "SEARCH_PATH") or start.take("SET", "SCHEMA"):
        start.take_any(("=", "TO"))
        paths = [item.tokens[0].text.strip("'\"").split(",")[0] for item in start.items()]
        schema = next((path for path in paths if path.upper() not in ("$USER", "DEFAULT")), "")
        return replace(context, schema=schema or default_schema)
    return None

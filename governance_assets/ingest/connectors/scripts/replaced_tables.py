"""Tables that a DDL script drops or renames.

The catalogue is the schema as it stands when the script ends. Data may have passed through a table that
is gone by then, or the table may be from another source. Those statements are loaded as executions too.
"""

import re
from collections.abc import Iterable, Iterator

from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.schema import Schema, SchemaObject, Table
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed, parse
from governance_assets.sql.script import Statement

_RENAMES = re.compile(r"\b(?:RENAME|CHANGE)\b", re.IGNORECASE)
_WORD = re.compile(r"[\w$#]+")
_APPLIED = re.compile(r"(?:ALTER|DROP|RENAME)\s+(?:\w+\s+)?(?:TABLE|VIEW)\b", re.IGNORECASE)


class ReplacedTables:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._created: list[tuple[Statement, Context, TableName, Table]] = []
        self._ended: list[tuple[Statement, Context, TableName, bool]] = []
        self._columns_renamed: dict[Statement, tuple[Context, TableName]] = {}

    def created(self, statement: Statement, table: SchemaObject) -> None:
        if isinstance(table, Table):
            self._created.append((statement, self._schema.context, table.name, table))

    def ends_table(self, statement: Statement, parsed: Parsed) -> bool:
        """Notes a DROP or a RENAME, which the schema has applied. It applies no swap and no procedure."""
        is_applied = bool(_APPLIED.match(statement.text))
        ended = [
            (c.source or c.table, c.mode == "drop") for c in parsed.changes if c.mode in ("drop", "rename")
        ]
        if is_applied:
            self._ended += [(statement, self._schema.context, name, is_drop) for name, is_drop in ended]
        return is_applied and bool(ended) and len(ended) == len(parsed.changes)

    def altered(self, statement: Statement) -> None:
        """Notes a column's new name. What filled the column used the old one."""
        if _RENAMES.search(statement.text):
            changes = parse(statement.text, self._schema.context.dialect).changes
            if {change.mode for change in changes} == {"add", "insert"}:
                self._columns_renamed[statement] = self._schema.context, changes[0].table

    def still_needed(self, executed: Iterable[str]) -> Iterator[tuple[Statement, Context]]:
        executed = list(executed)
        if self._columns_renamed:
            filled = {word for text in executed for word in _WORD.findall(text.lower())}
            filled |= {name.last_part for _, _, name, table in self._created if table.query}
            for statement, (context, name) in self._columns_renamed.items():
                yield from [(statement, context)] * (name.last_part in filled)
        gone = [one for one in self._created if one[3].dropped or one[3].name != one[2]]
        texts = [*executed, *(table.query or "" for *_, table in self._created)] if gone else []
        used = {word for text in texts for word in _WORD.findall(text.lower())}
        written = {word for text in executed for word in _WORD.findall(text.lower())} if gone else set()
        yield from (
            (statement, context)
            for statement, context, name, table in gone
            if name.last_part in (used if table.query else written)
        )
        made = {name.last_part for _, _, name, _ in self._created}
        final = {table.name.last_part for *_, table in self._created if not table.dropped}
        needed = {
            statement: context
            for statement, context, name, is_drop in self._ended
            if (name.last_part in used or name.last_part not in made)
            and not (is_drop and name.last_part in final)
        }
        yield from needed.items()

    def was_skipped(self, statement: Statement) -> bool:
        return statement not in self._columns_renamed and not any(
            one == statement and not table.dropped for one, _, _, table in self._created
        )

"""The schema that a script builds: tables, columns, keys and comments.

Later statements may rename or drop what earlier ones made, so the objects are mutable. Parsing a statement
returns the objects that it touched, and the caller reads them when the script has ended.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from governance_assets.sql.catalogue import DEFAULT_SCHEMAS, Context
from governance_assets.sql.ddl.cursor import Name
from governance_assets.sql.names import ColumnName, TableName, loosely


@dataclass(eq=False)
class Table:
    name: TableName
    context: Context
    kind: str | None = None
    """None for a table that the script mentions and does not create."""
    query: str | None = None
    columns: dict[str, "Column"] = field(default_factory=dict)
    primary_key: "PrimaryKey | None" = None
    constraints: dict[str, "PrimaryKey | ForeignKey | UniqueKey"] = field(default_factory=dict)
    unique_keys: list["UniqueKey"] = field(default_factory=list)
    dropped: bool = False

    def find(self, name: Name) -> "Column | None":
        key = self._column_name(name).key
        alike = (column for other, column in self.columns.items() if loosely(other) == loosely(key))
        return self.columns.get(key) or next(alike, None)

    def add(self, name: Name, type: str | None = None) -> "Column":
        key = self._column_name(name).key
        column = self.columns.setdefault(key, Column(self, key, name[0]))
        column.type = type or column.type
        return column

    def mention(self, name: Name) -> "Column":
        """A column that a key or a comment names. It takes no position unless the table lists it."""
        return self.find(name) or Column(self, self._column_name(name).key, name[0])

    def rename(self, column: "Column", name: Name) -> None:
        column.key, column.name = self._column_name(name).key, name[0]
        self.columns = {other.key: other for other in self.columns.values()}

    def drop_index(self, label: str) -> None:
        if isinstance(key := self.constraints.get(label.lower()), UniqueKey):
            key.dropped = True

    def _column_name(self, name: Name) -> ColumnName:
        return self.name.column(name[0], quoted=name[1], dialect=self.context.dialect)

    @property
    def gone(self) -> bool:
        return self.dropped


@dataclass(eq=False)
class Column:
    table: Table
    key: str
    name: str
    type: str | None = None
    dropped: bool = False
    field_comments: dict[str, str] = field(default_factory=dict)
    """Of a struct's fields, by their dotted names within it."""
    computed: str = ""
    """The expression that gives its values."""

    @property
    def full_name(self) -> ColumnName:
        return ColumnName(self.table.name, self.key, self.name)

    @property
    def gone(self) -> bool:
        return self.dropped or self.table.dropped


@dataclass(eq=False)
class Comment:
    subject: Table | Column
    text: str | None


@dataclass(eq=False)
class PrimaryKey:
    table: Table
    columns: list[Column]
    dropped: bool = False

    @property
    def gone(self) -> bool:
        return self.table.primary_key is not self or self.dropped or any(c.gone for c in self.columns)


@dataclass(eq=False)
class UniqueKey:
    table: Table
    columns: list[Column]
    dropped: bool = False

    @property
    def text(self) -> str | None:
        """None for a key that has gone, or that repeats the primary key."""
        columns = [self.table.find((column.name, True)) or column for column in self.columns]
        primary = self.table.primary_key
        repeats = (
            primary and not primary.dropped and [c.key for c in primary.columns] == [c.key for c in columns]
        )
        gone = self.dropped or any(column.gone for column in self.columns)
        return None if gone or repeats else ", ".join(column.name for column in columns)


@dataclass(eq=False)
class ForeignKey:
    columns: list[Column]
    target: Table
    targets: list[Column]
    """Empty for the target's primary key, which may be declared later."""
    dropped: bool = False

    def references(self) -> list[tuple[Column, Table | Column]]:
        """Each column with the column that it refers to, or with the table where that is not known."""
        key = self.target.primary_key
        targets = [self.target.find((c.name, True)) or c for c in self.targets] or (
            key.columns if key else []
        )
        if self.dropped or self.target.gone or any(column.gone for column in (*self.columns, *targets)):
            return []
        ends: list[Table | Column] = [*targets]
        if len(ends) != len(self.columns):
            ends = [self.target] * len(self.columns)
        return list(zip(self.columns, ends, strict=True))


SchemaObject = Table | Column | Comment | PrimaryKey | UniqueKey | ForeignKey


class Schema:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._tables: dict[str, list[Table]] = defaultdict(list)

    def find(self, written: TableName) -> Table | None:
        """The table of that name, where `orders` and `public.orders` are the same."""
        name = self.context.qualify(written)
        tables = [table for table in self._tables[name.keys[-1]] if not table.dropped]
        same = [table for table in tables if table.name == name]
        alike = [table for table in tables if _is_same(table.name, name)]
        return next(iter(same or alike), None)

    def mention(self, written: TableName) -> Table:
        if (table := self.find(written)) is None:
            table = Table(self.context.qualify(written), self.context)
            self._tables[table.name.keys[-1]].append(table)
        return table

    def drop_index(self, label: str) -> None:
        for table in (table for tables in self._tables.values() for table in tables):
            table.drop_index(label)

    def create(self, written: TableName, kind: str) -> Table:
        """Takes the place of an earlier table of the name. Keys may already refer to it."""
        table = self.mention(written)
        if table.kind:
            table.dropped = True
            table = self.mention(written)
        table.name, table.context, table.kind = self.context.qualify(written), self.context, kind
        return table

    def rename(self, table: Table, written: TableName) -> None:
        self._tables[table.name.keys[-1]].remove(table)
        outer = max(len(table.name.keys) - len(written.keys), 0)
        table.name = TableName(
            table.name.keys[:outer] + written.keys, table.name.parts[:outer] + written.parts
        )
        self._tables[table.name.keys[-1]].append(table)


def _is_same(a: TableName, b: TableName) -> bool:
    short, long = sorted((a.keys, b.keys), key=len)
    return long[-len(short) :] == short and (len(short) > 1 or len(long) == 1 or long[-2] in DEFAULT_SCHEMAS)

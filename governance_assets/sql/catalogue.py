"""The known tables and columns, and which of them a name in a statement refers to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b

from governance_assets.sql.names import ColumnName, TableName, loosely
from governance_assets.sql.relation import Relation, UnknownColumns, of_columns

DEFAULT_SCHEMAS = frozenset({"dbo", "public", "main", "default"})
# Here `a.b` is database.table, so the current database plays the part of the schema.
_WITHOUT_SCHEMAS = frozenset({"mysql", "sqlite", "clickhouse", "hive", "spark", "doris", "starrocks"})


@dataclass(frozen=True, order=True)
class Context:
    """Where a statement ran, which decides what its unqualified names mean."""

    dialect: str = ""
    database: str = ""
    schema: str = ""

    def qualify(self, name: TableName) -> TableName:
        database, schema = self.database, self.schema
        if self.dialect in _WITHOUT_SCHEMAS and not schema:
            database, schema = "", database
        for depth, outer in ((1, schema), (2, database)):
            if outer and len(name.keys) == depth:
                prefix = TableName.of([(outer, False)], self.dialect)
                name = TableName(prefix.keys + name.keys, prefix.parts + name.parts)
        return name


NOWHERE = Context()


class Catalogue:
    """The tables that catalogue sources list, and the names under which tables are used.

    Every answer depends on those two sets alone, never on the order in which they arrived.
    """

    def __init__(
        self,
        listed: Mapping[TableName, Sequence[ColumnName]] | None = None,
        used: Iterable[tuple[TableName, Context]] = (),
    ) -> None:
        self._listed: dict[str, list[TableName]] = defaultdict(list)
        self._columns: dict[TableName, dict[str, ColumnName]] = {}
        self._described: dict[str, set[TableName]] = defaultdict(set)
        self._relations: dict[TableName, Relation] = {}
        self._used: dict[str, list[TableName]] = defaultdict(list)
        self._answers: dict[tuple[TableName, Context], TableName] = {}
        self._listed_as: dict[TableName, TableName] = {}
        self._versions: dict[str, str] = {}
        uses = list(used)
        self._current_schemas = {
            _schema(c.qualify(TableName(("t",), ("t",)))) for c in {c for _, c in uses}
        } - {""}
        spellings = {(name.keys, name.parts) for name in (c.qualify(n) for n, c in uses)}
        for name in dict.fromkeys(TableName(*spelling) for spelling in sorted(spellings)):
            self._used[name.last_part].append(name)
        for name in sorted(listed or {}, key=lambda name: (-len(name.keys), name)):
            fuller = [t for t in self._listed[name.last_part] if t.keys[-len(name.keys) :] == name.keys]
            if table := _only(fuller) or _only(_in_default_schema(fuller)):
                self._listed_as[name] = table
            else:
                self._listed[name.last_part].append(name)
                self._listed_as[name] = name
            self._described[name.last_part].add(name)
            self.add_columns(self._listed_as[name], (listed or {})[name])

    def add_columns(self, table: TableName, columns: Iterable[ColumnName]) -> None:
        self._relations.pop(table, None)
        self._versions.pop(table.last_part, None)
        self._described[table.last_part].add(table)
        known = self._columns.setdefault(table, {})
        for column in columns:
            known.setdefault(column.key, ColumnName(table, column.key, column.name))

    def version(self, last_part: str) -> str:
        """A hash of all that the answers depend on for the tables with this `last_part`."""
        if last_part not in self._versions:
            tables = [
                (name, self._listed_as.get(name), [(c.key, c.name) for c in self.columns(name) or ()])
                for name in sorted(self._described.get(last_part, ()))
            ]
            known = (tables, self._used.get(last_part), sorted(self._current_schemas))
            self._versions[last_part] = blake2b(
                repr(known).encode(errors="replace"), digest_size=8
            ).hexdigest()
        return self._versions[last_part]

    def is_listed(self, table: TableName) -> bool:
        return table in self._listed_as

    def columns(self, table: TableName) -> Sequence[ColumnName] | None:
        """A resolved table's columns in order, or None when they are not known."""
        return list(self._columns.get(table, {}).values()) or None

    def relation(self, table: TableName) -> Relation:
        """What `SELECT *` gives of a resolved table."""
        if not (columns := self._columns.get(table)):
            return (UnknownColumns((table,)),)
        if table not in self._relations:
            # Some catalogues list a struct's fields after it, under dotted names.
            names = {column.name for column in columns.values()}
            self._relations[table] = of_columns(
                c for c in columns.values() if "." not in c.name or c.name.partition(".")[0] not in names
            )
        return self._relations[table]

    def column(self, table: TableName, key: str) -> ColumnName | None:
        """A known column of a resolved table: by its key, else in another letter case."""
        known = self._columns.get(table, {})
        if key in known:
            return known[key]
        alike = [column for column in known.values() if loosely(column.key) == loosely(key)]
        return alike[0] if len(alike) == 1 else None

    def table(self, name: TableName, context: Context = NOWHERE) -> TableName:
        """The listed table that a name means, else the name of an uncatalogued table."""
        if (name, context) not in self._answers:
            found = _only(self.candidates(name, context)) or self._as_used(context.qualify(name))
            self._answers[name, context] = found
        return self._answers[name, context]

    def candidates(self, name: TableName, context: Context = NOWHERE) -> list[TableName]:
        """The listed tables that a name can mean. More than one makes it ambiguous."""
        qualified = context.qualify(name)
        if qualified in self._listed_as:
            return [self._listed_as[qualified]]
        tables = [t for t in self._listed.get(name.last_part, ()) if self._fits(name, t, context)]
        tables = [t for t in tables if t.keys[-1] == name.keys[-1]] or tables
        if _schema(qualified):
            # Databases look in the current schema first, and in the default one after it.
            here = [t for t in tables if _schema(t) == _schema(qualified)]
            tables = here or [t for t in tables if _schema(t) in {"", *DEFAULT_SCHEMAS}]
        return tables if len(tables) == 1 else _in_default_schema(tables) or tables

    def known(self, name: TableName) -> list[TableName]:
        """The listed or used tables that a name typed by a person can mean."""
        used = (self.table(t) for t in self._used.get(name.last_part, ()) if _agree(name, t))
        return self.candidates(name) or sorted(set(used))

    def _fits(self, name: TableName, table: TableName, context: Context) -> bool:
        if not _agree(name, table):
            return False
        if len(table.keys) > 2 and len(name.keys) < 3 and context.database:
            return loosely(table.keys[-3]) == context.database.lower()
        if len(table.keys) == 1 and _schema(name) not in {"", *DEFAULT_SCHEMAS, *self._current_schemas}:
            # `archive.orders` is the listed `orders` only if nobody writes that table any other way.
            return all(_schema(other) == _schema(name) for other in self._used.get(name.last_part, ()))
        return True

    def _as_used(self, name: TableName) -> TableName:
        alike = [t for t in self._used.get(name.last_part, ()) if t.keys[-len(name.keys) :] == name.keys]
        fuller = [t for t in alike if t != name and (_schema(name) or _schema(t) in DEFAULT_SCHEMAS)]
        fullest = [t for t in fuller if len(t.keys) == max(len(other.keys) for other in fuller)]
        return _only(fullest) or _only([t for t in alike if t == name]) or name


def _schema(name: TableName) -> str:
    return loosely(name.keys[-2]) if len(name.keys) > 1 else ""


def _agree(a: TableName, b: TableName) -> bool:
    return all(loosely(x) == loosely(y) for x, y in zip(a.keys[::-1], b.keys[::-1], strict=False))


def _in_default_schema(tables: Sequence[TableName]) -> list[TableName]:
    return [table for table in tables if _schema(table) in DEFAULT_SCHEMAS]


def _only(tables: Sequence[TableName]) -> TableName | None:
    return tables[0] if len(tables) == 1 else None

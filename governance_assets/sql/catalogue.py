"""The known tables and columns, and which of them a name in a statement refers to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

from governance_assets.sql.logical_names import LogicalNames
from governance_assets.sql.names import ColumnName, TableName, loosely
from governance_assets.sql.relation import Relation, UnknownColumns
from governance_assets.sql.table_columns import TableColumns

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
_NO_COLUMNS = TableColumns()


class Catalogue:
    """The tables that catalogue sources list, and the names under which tables are used.

    Every answer depends on those two sets alone, never on the order in which they arrived. With `logical`,
    date shards count as one table, and so does a table with the ones that dbt builds it in.
    """

    def __init__(
        self,
        listed: Mapping[TableName, Sequence[ColumnName]] | None = None,
        used: Iterable[tuple[TableName, Context]] = (),
        *,
        logical: bool = False,
    ) -> None:
        self._listed: dict[str, list[TableName]] = defaultdict(list)
        self._columns: dict[TableName, TableColumns] = defaultdict(TableColumns)
        self._described: dict[str, set[TableName]] = defaultdict(set)
        self._used: dict[str, list[TableName]] = defaultdict(list)
        self._answers: dict[tuple[TableName, Context], TableName] = {}
        self._listed_as: dict[TableName, TableName] = {}
        self._versions: dict[str, str] = {}
        self._counted_as: dict[TableName, TableName] = {}
        listed, uses = listed or {}, list(used)
        self._current_schemas = {
            _schema(c.qualify(TableName(("t",), ("t",)))) for c in {c for _, c in uses}
        } - {""}
        spellings = {(name.keys, name.parts) for name in (c.qualify(n) for n, c in uses)}
        names = [TableName(*spelling) for spelling in sorted(spellings)]
        self.logical = LogicalNames(listed, names, enabled=logical)
        for name in dict.fromkeys(map(self.logical.of, names)):
            self._used[name.last_part].append(name)
        for written in sorted(listed, key=lambda name: (-len(name.keys), name)):
            if (name := self.logical.of(written)) not in self._listed_as:
                fuller = [t for t in self._listed[name.last_part] if t.keys[-len(name.keys) :] == name.keys]
                self._listed_as[name] = _only(fuller) or _only(_in_default_schema(fuller)) or name
                self._listed[name.last_part] += [name] * (self._listed_as[name] is name)
                self._described[name.last_part].add(name)
            self.add_columns(self._listed_as[name], listed[written])

    def add_columns(self, table: TableName, columns: Iterable[ColumnName]) -> None:
        """Columns that a catalogue lists, in their order."""
        self._change(table, listed=_under(table, (*self._columns[table].listed, *columns)))

    def document(self, table: TableName, columns: Iterable[ColumnName]) -> None:
        """Columns that someone described, which need not be all."""
        self._change(table, documented=_under(table, (*self._columns[table].documented, *columns)))

    def learn(self, table: TableName, columns: Iterable[ColumnName], *, is_complete: bool) -> bool:
        """Columns that statements show the table to have, in place of those learned before. Is that news?"""
        known, learned = self._columns[table], _under(table, columns)
        if is_news := (known.learned, known.is_complete) != (learned, is_complete):
            self._change(table, learned=learned, is_complete=is_complete)
        return is_news

    def count_as(self, staging: TableName, table: TableName) -> None:
        """From now on, the first of these resolved names means the second."""
        self._counted_as[staging] = table
        self._answers.clear()
        self._versions.clear()

    def merges(self, table: TableName) -> bool:
        """Whether several physical tables count as this one."""
        return table in self._counted_as.values() or self.logical.merges(table)

    def _change(self, table: TableName, **changes: Any) -> None:
        self._versions.pop(table.last_part, None)
        self._described[table.last_part].add(table)
        self._columns[table] = replace(self._columns[table], **changes)

    def version(self, last_part: str) -> str:
        """A hash of all that the answers depend on for the tables with this `last_part`."""
        meant = [self.logical.last_part(last_part), *self._matching(last_part)]
        meant += [table.last_part for name, table in self._counted_as.items() if name.last_part == last_part]
        return "".join(map(self._version, meant))

    def _version(self, last_part: str) -> str:
        if last_part not in self._versions:
            tables = [
                (name, self._listed_as.get(name), self._columns[name].summary(), self.merges(name))
                for name in sorted(self._described.get(last_part, ()))
            ]
            used = [
                (name, self.merges(name), self._counted_as.get(name))
                for name in self._used.get(last_part, ())
            ]
            known = (last_part, tables, used, sorted(self._current_schemas))
            self._versions[last_part] = blake2b(
                repr(known).encode(errors="replace"), digest_size=8
            ).hexdigest()
        return self._versions[last_part]

    def is_listed(self, table: TableName) -> bool:
        return table in self._listed_as

    def is_described(self, table: TableName) -> bool:
        """Whether a catalogue lists the table's columns."""
        return bool(self.known_of(table).listed)

    def known_of(self, table: TableName) -> TableColumns:
        return self._columns.get(table) or _NO_COLUMNS

    def columns(self, table: TableName) -> Sequence[ColumnName] | None:
        """A resolved table's columns in order, or None when they are not known."""
        return list(self.known_of(table).by_key.values()) or None

    def relation(self, table: TableName, *, learned: bool = True) -> Relation:
        """What `SELECT *` gives of a resolved table."""
        known = self.known_of(table)
        if known.learned and not learned:
            known = TableColumns(known.listed, known.documented)
        return known.fields if known.by_key else (UnknownColumns((table,), known=known.fields),)

    def column(self, table: TableName, key: str) -> ColumnName | None:
        """A known column of a resolved table: by its key, else in another letter case."""
        return self.known_of(table).find(key)

    def table(self, name: TableName, context: Context = NOWHERE) -> TableName:
        """The listed table that a name means, else the name of an uncatalogued table."""
        if (name, context) not in self._answers:
            found = _only(self.candidates(name, context)) or self._as_used(
                context.qualify(self.logical.of(name))
            )
            self._answers[name, context] = self._counted_as.get(found, found)
        return self._answers[name, context]

    def tables(self, name: TableName, context: Context = NOWHERE) -> list[TableName]:
        """Like `table`, but a wildcard may mean several."""
        own = self.table(name, context)
        if not name.last_part.endswith("*"):
            return [own]
        outer = TableName(own.keys[:-1], own.parts[:-1])
        known = (
            t
            for part in self._matching(name.last_part)
            for t in (*self._listed.get(part, ()), *self._used.get(part, ()))
        )
        others = {self.table(t) for t in known if _agree(outer, TableName(t.keys[:-1], t.parts[:-1]))} - {own}
        is_real = self.logical.merges(own) or self.is_listed(own) or not others
        return [*[own] * is_real, *sorted(others)]

    def _matching(self, wildcard: str) -> list[str]:
        """The last parts that a wildcard takes in, other wildcards aside."""
        if not wildcard.endswith("*"):
            return []
        parts = sorted({*self._listed, *self._used})
        return [
            p for p in parts if p.startswith(wildcard[:-1]) and (p[-1] != "*" or self.logical.has_shards(p))
        ]

    def candidates(self, name: TableName, context: Context = NOWHERE) -> list[TableName]:
        """The listed tables that a name can mean. More than one makes it ambiguous."""
        qualified = context.qualify(name := self.logical.of(name))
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
        name = self.logical.of(name)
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


def _under(table: TableName, columns: Iterable[ColumnName]) -> tuple[ColumnName, ...]:
    """Each once, as a column of this table."""
    return tuple(dict.fromkeys(ColumnName(table, column.key, column.name) for column in columns))


def _schema(name: TableName) -> str:
    return loosely(name.keys[-2]) if len(name.keys) > 1 else ""


def _agree(a: TableName, b: TableName) -> bool:
    return all(loosely(x) == loosely(y) for x, y in zip(a.keys[::-1], b.keys[::-1], strict=False))


def _in_default_schema(tables: Sequence[TableName]) -> list[TableName]:
    return [table for table in tables if _schema(table) in DEFAULT_SCHEMAS]


def _only(tables: Sequence[TableName]) -> TableName | None:
    return tables[0] if len(tables) == 1 else None

"""The tables that a change names, as they are in the graph and as its statements leave them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from governance_assets.catalog.compliance.data import ended_tables
from governance_assets.catalog.compliance.review import ddl
from governance_assets.catalog.compliance.review.ddl import Columns
from governance_assets.catalog.compliance.review.proposals import Proposal
from governance_assets.catalog.lineage.links import MAKES_VIEW
from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.names import ColumnName, TableName, enclosing, loosely, shard_prefix
from governance_assets.sql.resolve import resolve, resolve_definition
from governance_assets.sql.usage import NO_TEMPORARIES, Usage

_IF_NEW = re.compile(r"(?i)CREATE\s[\w\s]*?\b(TABLE|VIEW)\s+IF\s+NOT\s+EXISTS\b")
_REPLACING = frozenset({"create", "rename", "like", "swap"})


class Warehouse:
    def __init__(self, model: ReadModel, proposals: Sequence[Proposal]) -> None:
        used = [(name, one.context) for one in proposals for name in (*one.parsed.tables, one.table) if name]
        last_parts = {name.last_part for name, _ in used}
        if ended := [container for one in proposals for container in ddl.ended_containers(one)]:
            tables = map(TableName.from_uid, model.labelled("Table"))
            last_parts |= {table.last_part for table in tables if any(one.holds(table) for one in ended)}
        self.before, complete = _known(model, last_parts)
        self.after: dict[TableName, Columns] = {table: dict(some) for table, some in self.before.items()}
        self.types: dict[ColumnName, str | None] = {}
        """Of the columns that statements declare."""
        self.changed_by: dict[TableName | ColumnName, Proposal] = {}
        """The statement that last took a table away, or that last added or took away a column."""
        self.definitions: dict[TableName, tuple[Proposal, Usage]] = {}
        self.just_replaced: set[TableName] = set()
        """The tables that the last statement made anew."""
        self._catalogue = Catalogue(dict.fromkeys(self.before, ()), used, logical=True)
        self._temporaries = NO_TEMPORARIES
        for table, columns in self.before.items():
            self._catalogue.learn(table, columns.values(), is_complete=table in complete)

    def run(self, one: Proposal) -> Usage:
        """Says what the statement does, and applies it."""
        self.just_replaced = set()
        if _IF_NEW.match(one.sql) and any(
            self._table(c.table, one) in self.after for c in one.parsed.changes
        ):
            return Usage()
        usage = self._resolve(one)
        modes = self._end_tables(one)
        self._make_tables(one, usage, modes)
        self._declare(one, usage)
        if one.table or (usage.reads and one.parsed.kind == "create"):
            self.definitions.update((table, (one, usage)) for table in usage.writes if table in self.after)
        return usage

    def candidates(self, name: TableName, one: Proposal) -> list[TableName]:
        """The graph's tables that a name can mean."""
        return self._catalogue.candidates(name, one.context)

    def knows(self, name: TableName, one: Proposal) -> bool:
        is_temporary = any(temporary.name.last_part == name.last_part for temporary in self._temporaries)
        return is_temporary or self._table(name, one) in self.after

    def is_view(self, table: TableName) -> bool:
        """Whether the change defines it by a query that will run again."""
        one, _ = self.definitions[table]
        return bool(one.table or MAKES_VIEW.match(re.sub(r"(?i)\bMATERIALIZED\s+", "", one.sql[:100])))

    def is_gone(self, asset: TableName | ColumnName) -> bool:
        """Whether a statement has taken it away."""
        if isinstance(asset, TableName):
            return asset in self.changed_by and asset not in self.after
        is_dropped = asset in self.changed_by and loosely(asset.key) not in self.after.get(asset.table, ())
        return is_dropped or self.is_gone(asset.table)

    def lacks(self, column: ColumnName) -> bool:
        """Whether its table is known not to have it. The fields of a struct or of JSON need not be listed."""
        outermost = loosely(column.key).partition(".")[0]
        return self._is_complete(column.table) and outermost not in self.after.get(column.table, {outermost})

    def lost(self) -> Iterator[TableName | ColumnName]:
        """A struct stands for its fields."""
        for table, columns in self.before.items():
            if table not in self.after:
                yield table
                continue
            gone = columns.keys() - self.after[table].keys()
            yield from (columns[name] for name in sorted(gone) if self._is_outermost(name, gone, table))

    def _is_outermost(self, name: str, gone: set[str], table: TableName) -> bool:
        """A query that hands on a struct whole does not list its fields."""
        if not (structs := enclosing(name)):
            return True
        has_siblings = any(other.startswith(f"{structs[0]}.") for other in self.after[table])
        return gone.isdisjoint(structs) and has_siblings

    def _table(self, name: TableName, one: Proposal) -> TableName:
        return self._catalogue.table(name, one.context)

    def _is_complete(self, table: TableName) -> bool:
        return self._catalogue.known_of(table).is_complete

    def _resolve(self, one: Proposal) -> Usage:
        if one.table:
            return resolve_definition(
                one.parsed, self._table(one.table, one), (), self._catalogue, one.context
            )
        usage = resolve(one.parsed, self._catalogue, one.context, self._temporaries)
        self._temporaries = usage.temporaries
        return usage

    def _end_tables(self, one: Proposal) -> dict[TableName, set[str]]:
        """Takes away what it drops or renames. Returns what it does to each table."""
        modes = defaultdict(set)
        for mode, name, source in () if one.parsed.routine else one.parsed.changes:
            table = self._table(name, one)
            modes[table].add(mode)
            if mode == "rename" and source and (old := self._table(source, one)) != table:
                self._remove(old, one)
            # A date shard that goes leaves its table.
            elif mode == "drop" and table.last_part == name.last_part:
                self._remove(table, one)
        for container in ddl.ended_containers(one):
            for table in list(filter(container.holds, self.after)):
                self._remove(table, one)
        return modes

    def _make_tables(self, one: Proposal, usage: Usage, modes: dict[TableName, set[str]]) -> None:
        for made in usage.made:
            if made.is_complete and (one.table or modes[made.table] & _REPLACING):
                self._set(made.table, made.columns, one, is_complete=True)
                self.just_replaced.add(made.table)
            else:
                known = (*self.after.get(made.table, {}).values(), *made.columns)
                self._set(made.table, known, one, is_complete=self._is_complete(made.table))
        for table in [table for table, some in modes.items() if some & _REPLACING]:
            if table not in self.after:
                self._set(table, self.before.get(table, {}).values(), one, is_complete=False)

    def _declare(self, one: Proposal, usage: Usage) -> None:
        """What only the text of DDL tells: types, the fields of structs, and changes to columns."""
        for name, statement in ddl.table_statements(one):
            table = self._table(name, one)
            if table in self.after:
                declared = ddl.declared(statement, table, self.after[table], self.before.get(table, {}))
                self.types |= declared.types
                is_complete = self._is_complete(table) and not declared.inherits
                self._set(table, declared.columns, one, is_complete=is_complete)
        for column in ddl.renamed_by_procedure(one, usage):
            others = [other for other in self.after.get(column.table, {}).values() if other != column]
            self._set(column.table, others, one, is_complete=self._is_complete(column.table))

    def _set(
        self, table: TableName, columns: Iterable[ColumnName], by: Proposal, *, is_complete: bool
    ) -> None:
        old = self.after.get(table, self.before.get(table, {}))
        self.after[table] = new = {loosely(column.key): replace(column, table=table) for column in columns}
        self.changed_by.update((old.get(name) or new[name], by) for name in old.keys() ^ new.keys())
        self._catalogue.learn(table, new.values(), is_complete=is_complete)

    def _remove(self, table: TableName, by: Proposal) -> None:
        self._set(table, (), by, is_complete=False)
        del self.after[table]
        self.definitions.pop(table, None)
        self.changed_by[table] = by


def _known(model: ReadModel, last_parts: set[str]) -> tuple[dict[TableName, Columns], set[TableName]]:
    """The current tables with these names, and those of them whose columns are all known."""
    wanted = last_parts | {f"{prefix}*" for part in last_parts if (prefix := shard_prefix(part))}
    last = pl.col("name").str.to_lowercase().str.split(".").list.last()
    named = model.names.nodes.filter(pl.col("label") == "Table").filter(last.is_in(list(wanted)))
    ended = ended_tables(model)
    tables = {
        uid: TableName.from_uid(uid, name)
        for uid, name in named["uid", "name"].iter_rows()
        if uid not in ended
    }
    parts = dict(model.pairs("PART_OF", targets=list(tables))["source", "target"].iter_rows())
    columns = [(uid, decode(text)) for uid, _, text in model.nodes("Column", uids=list(parts)).iter_rows()]
    found: dict[TableName, Columns] = {table: {} for table in tables.values()}
    for uid, said in sorted(columns, key=lambda pair: (pair[1].get("position", 10**6), pair[0])):
        column = replace(ColumnName.from_uid(uid, said.get("name", "")), table=tables[parts[uid]])
        found[column.table][loosely(column.key)] = column
    return found, {tables[parts[uid]] for uid, said in columns if "position" in said}

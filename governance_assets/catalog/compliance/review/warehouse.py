"""The tables that a change names, as they are in the graph and as its statements leave them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from governance_assets.catalog.compliance.data import ended_tables
from governance_assets.catalog.compliance.review.proposals import Proposal
from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.ddl import alter
from governance_assets.sql.ddl.create import create
from governance_assets.sql.ddl.cursor import Cursor, Unreadable
from governance_assets.sql.ddl.schema import Schema
from governance_assets.sql.names import ColumnName, TableName, enclosing, loosely, shard_prefix
from governance_assets.sql.resolve import resolve, resolve_definition
from governance_assets.sql.tokens import scan
from governance_assets.sql.usage import NO_TEMPORARIES, Usage

Columns = dict[str, ColumnName]
"""By name in lower case."""


class Warehouse:
    def __init__(self, model: ReadModel, proposals: Sequence[Proposal]) -> None:
        used = [
            (name, one.context)
            for one in proposals
            for name in (*one.parsed.tables, *filter(None, [one.table]))
        ]
        self.before, complete = _known(model, {name.last_part for name, _ in used})
        self.after: dict[TableName, Columns] = {table: dict(some) for table, some in self.before.items()}
        self.types: dict[ColumnName, str | None] = {}
        """Of the columns that statements declare."""
        self.catalogue = Catalogue(dict.fromkeys(self.before, ()), used, logical=True)
        self._temporaries = NO_TEMPORARIES
        for table, columns in self.before.items():
            self.catalogue.learn(table, columns.values(), is_complete=table in complete)

    def run(self, one: Proposal) -> Usage:
        """Says what the statement does, and applies it."""
        if one.table:
            usage = resolve_definition(
                one.parsed, self.catalogue.table(one.table, one.context), (), self.catalogue, one.context
            )
        else:
            usage = resolve(one.parsed, self.catalogue, one.context, self._temporaries)
            self._temporaries = usage.temporaries
        modes = defaultdict(set)
        for mode, name, source in () if one.parsed.routine else one.parsed.changes:
            table, old = (
                self.catalogue.table(name, one.context),
                source and self.catalogue.table(source, one.context),
            )
            modes[table].add(mode)
            # A date shard that goes leaves its table.
            gone = table if mode == "drop" and table.last_part == name.last_part else None
            if gone := old if mode == "rename" and old != table else gone:
                self.after.pop(gone, None)
                self.catalogue.learn(gone, (), is_complete=False)
        for made in usage.made:
            if made.is_complete and (one.table or modes[made.table] & {"create", "rename", "like"}):
                self._set(made.table, made.columns, is_complete=True)
            else:
                known = (*self.after.get(made.table, {}).values(), *made.columns)
                self._set(made.table, known, is_complete=self.catalogue.known_of(made.table).is_complete)
        for table in (table for table, some in modes.items() if "create" in some and table not in self.after):
            self._set(table, self.before.get(table, {}).values(), is_complete=False)
        with suppress(Unreadable):
            self._declare(one)
        return usage

    def lacks(self, column: ColumnName) -> bool:
        """Whether its table is known not to have it. The fields of a struct or of JSON need not be listed."""
        outermost = loosely(column.key).partition(".")[0]
        is_complete = self.catalogue.known_of(column.table).is_complete
        return is_complete and outermost not in self.after.get(column.table, {outermost})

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
        has_siblings = any(
            other.startswith(f"{s}.") for s in enclosing(name)[:1] for other in self.after[table]
        )
        return not enclosing(name) or (gone.isdisjoint(enclosing(name)) and has_siblings)

    def _set(self, table: TableName, columns: Iterable[ColumnName], *, is_complete: bool) -> None:
        self.after[table] = {loosely(column.key): replace(column, table=table) for column in columns}
        self.catalogue.learn(table, self.after[table].values(), is_complete=is_complete)

    def _declare(self, one: Proposal) -> None:
        """The types in CREATE TABLE, and what ALTER TABLE does to columns."""
        if one.table or one.parsed.kind not in ("create", "alter") or not one.parsed.changes:
            return
        cursor, schema = (
            Cursor(list(scan(one.sql, one.context.dialect)), one.context.dialect),
            Schema(Context(one.context.dialect)),
        )
        _, written, source = one.parsed.changes[0]
        table = self.catalogue.table(written, one.context)
        is_alter = cursor.take("ALTER", "TABLE")
        if is_alter and (source in (None, written)):
            altered, known = schema.mention(written), self.after.get(table, {})
            for column in (column for name, column in known.items() if not enclosing(name)):
                altered.add((column.name, column.key.startswith('"')))
            alter.alter(cursor, schema)
            kept = {loosely(key): ColumnName(table, key, c.name) for key, c in altered.columns.items()}
            fields = (c for name, c in known.items() if enclosing(name) and name.partition(".")[0] in kept)
            self._set(
                table, (*kept.values(), *fields), is_complete=self.catalogue.known_of(table).is_complete
            )
        elif not is_alter and cursor.seek({"TABLE", "AS"}) and cursor.take("TABLE"):
            create(cursor, one.sql, "table", schema)
        for key, declared in schema.mention(written).columns.items():
            self.types[ColumnName(table, key, declared.name)] = declared.type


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

"""Collects a script's reads, writes and lineage, and tracks the tables that it creates."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.ir import Table, key_of, spelling_of, table_name
from governance_assets.sql.names import ColumnName, TableName, loosely
from governance_assets.sql.relation import (
    ANY,
    Field,
    Flow,
    Relation,
    UnknownColumns,
    flows_of,
    gap,
    loose,
    united,
)
from governance_assets.sql.system_tables import is_temporary
from governance_assets.sql.usage import (
    ColumnUse,
    Derivation,
    FunctionUse,
    Gap,
    Join,
    Made,
    Predicate,
    StarCopy,
    Temporaries,
    Temporary,
    Usage,
    WholeRow,
)


class UsageBuilder:
    def __init__(self, catalogue: Catalogue, context: Context, temporaries: Temporaries) -> None:
        self.catalogue, self.context = catalogue, context
        self.temporaries = {loose(one.name.keys[-1]): one for one in temporaries}
        self.created: dict[TableName, Relation] = {}
        self.defined: TableName | None = None
        """The table whose definition this is, all of whose listed columns it must fill."""
        self.upstream: dict[TableName, None] = {}
        """The real tables behind what the current statement has read."""
        self.lost: tuple[Flow, ...] = ()
        """The gaps of the current statement, if it is understood only in part."""
        self.reads: dict[TableName, None] = {}
        self.writes: dict[TableName, None] = {}
        self.stars: set[TableName] = set()
        self.columns: set[tuple[ColumnName, str]] = set()
        self.joins: set[Join] = set()
        self.predicates: set[Predicate] = set()
        self.functions: set[tuple[str, str]] = set()
        self.lineage: dict[Derivation, None] = {}
        self.table_lineage: set[tuple[TableName, TableName]] = set()
        self.ambiguous: set[str] = set()
        self.outputs: tuple[str, ...] = ()
        self.variables: dict[str, Field] = {}
        self.constants: dict[ColumnName, None] = {}
        self.gaps: dict[Gap, None] = {}
        self.star_copies: dict[StarCopy, None] = {}
        self.made: list[Made] = []
        self._taken: set[ColumnName] = set()
        self._taken_unknown: dict[TableName, set[str]] = {}
        self._rows_taken: set[TableName] = set()

    def temporary(self, table: Table) -> Temporary | None:
        name = table_name(table.parts)
        found = self.temporaries.get(loose(name.keys[-1]))
        if is_temporary(table.parts):
            unseen = gap(f"what fills the temporary table {name} is not known")
            return found or Temporary(name, (UnknownColumns(flows=(unseen,)),))
        # A temporary table hides a permanent one only where the name does not say which schema.
        return found if found and (len(name.keys) == 1 or name.keys[-2:] == found.name.keys[-2:]) else None

    def keep(self, temporary: Temporary) -> None:
        self.temporaries[loose(temporary.name.keys[-1])] = temporary

    def forget(self, temporary: Temporary) -> None:
        self.temporaries.pop(loose(temporary.name.keys[-1]), None)

    def real(self, table: Table) -> TableName:
        return self.catalogue.table(table_name(table.parts), self.context)

    def relation(self, table: TableName) -> Relation:
        if table in self.created:
            return self.created[table]
        return self.catalogue.relation(table)

    def look_up(self, table: Table) -> tuple[Relation, TableName | None]:
        if temporary := self.temporary(table):
            return temporary.relation, None
        first, *others = self.catalogue.tables(table_name(table.parts), self.context)
        if others:
            return united([self.relation(name) for name in (first, *others)], by_name=True), None
        return self.relation(first), first

    def read(self, table: Table) -> None:
        if temporary := self.temporary(table):
            self.upstream.update(dict.fromkeys(temporary.upstream))
            if not temporary.was_read and temporary.upstream:
                self.keep(replace(temporary, was_read=True))
        else:
            for name in self.catalogue.tables(table_name(table.parts), self.context):
                self.reads[name] = self.upstream[name] = None

    def take(self, relation: Relation, *, as_row: bool = False) -> None:
        """Notes the columns whose values come out, which may be more than the statement names."""
        for item in relation:
            tables = [flow.source.table for flow in item.flows if flow.source.key == ANY]
            left_out = set(item.without) if isinstance(item, UnknownColumns) else set()
            for table in (*tables, *(item.tables if isinstance(item, UnknownColumns) else ())):
                self._taken_unknown[table] = left_out & self._taken_unknown.get(table, left_out)
            self._taken.update(flow.source for flow in item.flows if not flow.gap)
        if as_row:
            self._rows_taken.update(flow.source.table for flow in flows_of(relation))

    def column(self, table: TableName, name: str) -> ColumnName:
        return self.catalogue.column(table, key_of(name)) or ColumnName(
            table, key_of(name), spelling_of(name)
        )

    def derive(self, target: ColumnName | str, field: Field) -> None:
        for flow in field.flows:
            if flow.gap:
                self.gap(target, flow)
            elif flow.source != target or not self.catalogue.merges(flow.source.table):
                self.lineage[Derivation(flow.source, target, flow.expression, flow.functions)] = None
        if not field.flows and isinstance(target, ColumnName):
            self.constants[target] = None

    def gap(self, target: TableName | ColumnName | str | None, flow: Flow) -> None:
        self.gaps[Gap(flow.gap, target, flow.source if flow.source.table.keys else None, flow.functions)] = (
            None
        )

    def use(self, field: Field, clause: str) -> None:
        self.columns.update((column, clause) for column in copies(field))

    def equate(self, left: Field, right: Field) -> None:
        self.joins.update(Join(*sorted((a, b))) for a in copies(left) for b in copies(right) if a != b)

    def usage(self) -> Usage:
        def exist(*columns: ColumnName) -> bool:
            return all(self._exists(column) for column in columns)

        kept = (one for _, one in sorted(self.temporaries.items()) if not one.name.parts[-1].startswith("@"))
        return Usage(
            reads=tuple(sorted(self.reads)),
            writes=tuple(sorted(self.writes)),
            columns=tuple(ColumnUse(*use) for use in sorted(self.columns, key=_order) if exist(use[0])),
            joins=tuple(sorted(join for join in self.joins if exist(join.left, join.right))),
            predicates=tuple(sorted(test for test in self.predicates if exist(test.column))),
            functions=tuple(FunctionUse(*use) for use in sorted(self.functions)),
            lineage=tuple(self.lineage),
            table_lineage=tuple(sorted(self.table_lineage)),
            outputs=self.outputs,
            ambiguous=tuple(sorted(self.ambiguous)),
            temporaries=tuple(kept),
            stars=tuple(sorted(self.stars)),
            whole_rows=tuple(self._whole_rows()),
            constants=tuple(self.constants),
            gaps=tuple(self.gaps),
            star_copies=tuple(self.star_copies),
            made=tuple(self.made),
        )

    def _whole_rows(self) -> Iterator[WholeRow]:
        named = {column for column, clause in self.columns if clause in ("select", "set")}
        for table in sorted((self.stars | self._rows_taken) & self.reads.keys()):
            if table in self._taken_unknown:
                yield WholeRow(table, tuple(sorted(self._taken_unknown[table])))
                continue
            columns = [item.flows[0].source for item in self.relation(table) if isinstance(item, Field)]
            if any(column in self._taken and column not in named for column in columns):
                yield WholeRow(table, tuple(sorted(loosely(c.key) for c in columns if c not in self._taken)))

    def feed(self, target: TableName, sources: Iterable[TableName]) -> None:
        self.table_lineage.update((source, target) for source in sources if source != target)

    def _exists(self, column: ColumnName) -> bool:
        """A misspelled column is not a use of its table's columns."""
        table = column.table
        if table not in self.reads and table not in self.writes:
            return False
        return bool(self.catalogue.column(table, column.key)) or not self.catalogue.is_described(table)


def copies(field: Field) -> Iterator[ColumnName]:
    """The real columns that a field is a plain copy of."""
    return (flow.source for flow in field.flows if flow.copied)


def _order(use: tuple[ColumnName, str]) -> tuple[object, ...]:
    return use[0].table.keys, use[0].key, use[1]

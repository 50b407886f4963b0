"""Collects a script's reads, writes and lineage, and tracks the tables that it creates."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.ir import Names, Table, key_of, spelling_of, table_name
from governance_assets.sql.names import ColumnName, TableName, name_key
from governance_assets.sql.relation import UNKNOWN_COLUMNS, Field, Flow, Relation, UnknownColumns, loose
from governance_assets.sql.system_tables import is_temporary
from governance_assets.sql.usage import (
    ColumnUse,
    Derivation,
    FunctionUse,
    Join,
    Predicate,
    Temporaries,
    Temporary,
    Usage,
)


class UsageBuilder:
    def __init__(self, catalogue: Catalogue, context: Context, temporaries: Temporaries) -> None:
        self.catalogue, self.context = catalogue, context
        self.temporaries = {loose(one.name.keys[-1]): one for one in temporaries}
        self.created: dict[TableName, Relation] = {}
        self.upstream: dict[TableName, None] = {}
        """The real tables behind what the current statement has read."""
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

    def temporary(self, table: Table) -> Temporary | None:
        name = table_name(table.parts)
        found = self.temporaries.get(loose(name.keys[-1]))
        if is_temporary(table.parts):
            return found or Temporary(name, UNKNOWN_COLUMNS)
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

    def within(self, field: Field, path: Names) -> Field:
        """The field of a struct column, as deep as the catalogue lists it."""

        def deepest(flow: Flow) -> Flow:
            for length in range(len(path) if flow.copied else 0, 0, -1):
                name = ".".join((flow.source.name, *map(spelling_of, path[:length])))
                if column := self.catalogue.column(flow.source.table, name_key(name)):
                    return Flow(column, column.name)
            return flow._replace(expression=".".join((flow.expression, *map(spelling_of, path))), member="")

        wanted = ("", loose(path[0])) if path else None
        return field._replace(
            flows=tuple(deepest(f) for f in field.flows if not wanted or f.member in wanted)
        )

    def look_up(self, table: Table) -> tuple[Relation, TableName | None]:
        if temporary := self.temporary(table):
            return temporary.relation, None
        name = self.real(table)
        return self.relation(name), name

    def read(self, table: Table) -> None:
        if temporary := self.temporary(table):
            self.upstream.update(dict.fromkeys(temporary.upstream))
            if not temporary.was_read and temporary.upstream:
                self.keep(replace(temporary, was_read=True))
        else:
            name = self.real(table)
            self.reads[name] = self.upstream[name] = None

    def column(self, table: TableName, name: str) -> ColumnName:
        return self.catalogue.column(table, key_of(name)) or ColumnName(
            table, key_of(name), spelling_of(name)
        )

    def derive(self, target: ColumnName | str, field: Field) -> None:
        for flow in field.flows:
            self.lineage[Derivation(flow.source, target, flow.expression, flow.functions)] = None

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
        )

    def feed(self, target: TableName, sources: Iterable[TableName]) -> None:
        self.table_lineage.update((source, target) for source in sources if source != target)

    def _exists(self, column: ColumnName) -> bool:
        """A misspelled column is not a use of its table's columns."""
        table = column.table
        if table not in self.reads and table not in self.writes:
            return False
        return bool(self.catalogue.column(table, column.key)) or isinstance(
            self.catalogue.relation(table)[0], UnknownColumns
        )


def copies(field: Field) -> Iterator[ColumnName]:
    """The real columns that a field is a plain copy of."""
    return (flow.source for flow in field.flows if flow.copied)


def _order(use: tuple[ColumnName, str]) -> tuple[object, ...]:
    return use[0].table.keys, use[0].key, use[1]

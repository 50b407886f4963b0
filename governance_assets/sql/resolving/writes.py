"""Resolves which target columns INSERT, CREATE, UPDATE and MERGE write, and from what."""

from collections.abc import Sequence
from dataclasses import replace

from governance_assets.sql.ir import INCOMING, Assignment, Change, Fill, Name, Select, Table, table_name
from governance_assets.sql.names import TableName
from governance_assets.sql.relation import (
    UNKNOWN_COLUMNS,
    Field,
    Relation,
    UnknownColumns,
    field_of,
    loose,
    merged,
    named,
    numbered,
    of_columns,
    positions,
    renamed,
    without,
)
from governance_assets.sql.resolving.scope import BoundSource, Scope
from governance_assets.sql.resolving.selects import filter_by, join, project
from governance_assets.sql.resolving.usage_builder import UsageBuilder, copies
from governance_assets.sql.resolving.values import Resolver
from governance_assets.sql.system_tables import is_temporary
from governance_assets.sql.usage import Temporary


def fill(ir: Fill, outer: Scope, resolver: Resolver) -> Relation:
    found, target = resolver.found, ir.target
    rows = resolver.rows(ir.query, outer) if ir.query is not None else ()
    if target is None:
        return ()
    if ir.mode in ("create", "temporary", "like", "rename"):
        _create(ir, target, rows, found)
        return ()
    if ir.mode in ("drop", "empty", "touch"):
        _alter(ir.mode, target, found)
        return ()
    relation, table = found.look_up(target)
    incoming = _aligned(rows, without(relation, ir.static), ir.columns, by_name=ir.mode == "by_name")
    _store(target, incoming, found)
    if table:
        found.columns.update((found.column(table, name), "set") for name in ir.columns)
    bound = BoundSource((loose(ir.alias or target.parts[-1]),), relation, table)
    around = Scope(outer, sources=[BoundSource((INCOMING,), incoming)])
    if ir.on_conflict and isinstance(ir.query, Select):
        # MySQL's ON DUPLICATE KEY UPDATE also sees the tables of the SELECT.
        for source in ir.query.sources:
            join(source, around, resolver)
    scope = Scope(around, sources=[bound], star=relation)
    for assignment in ir.on_conflict:
        values = _assigned_values(assignment, scope, resolver)
        _store(target, renamed(values, [parts[-1] if parts else "" for parts in assignment.columns]), found)
    return _returned(ir, bound, Scope(outer, sources=[bound], star=relation), resolver)


def change(ir: Change, outer: Scope, resolver: Resolver) -> Relation:
    found = resolver.found
    scope = Scope(outer, expressions=[clause.value for clause in ir.clauses])
    bounds = [join(source, scope, resolver, read=i not in ir.targets) for i, source in enumerate(ir.sources)]
    if len(ir.targets) == 1:
        assigned = (parts[-1] for one in ir.assignments for parts in one.columns if parts)
        scope.owners = dict.fromkeys(map(loose, assigned), bounds[ir.targets[0]])
    filter_by(ir.clauses, (), scope, resolver)
    others = [bound for index, bound in enumerate(bounds) if index not in ir.targets]
    incoming = Scope(outer, sources=others, star=tuple(item for bound in others for item in bound.relation))
    stored: dict[int, list[Field | UnknownColumns]] = (
        {} if ir.assignments else {index: [] for index in ir.targets}
    )
    for assignment in ir.assignments:
        values = _assigned_values(assignment, incoming if assignment.inserts else scope, resolver)
        if not assignment.columns:
            first = ir.targets[0]
            rows = _aligned(values, bounds[first].relation, (), by_name=assignment.by_name)
            stored.setdefault(first, []).extend(rows)
        for parts, value in zip(assignment.columns, positions(values, len(assignment.columns)), strict=True):
            if parts:
                index, name = _assigned_column(parts, ir.targets, bounds, scope)
                stored.setdefault(index, []).append(Field(name, value.flows if value else ()))
                if table := bounds[index].table:
                    found.columns.add((found.column(table, name), "set"))
    for index in ir.targets:
        if index not in stored and isinstance(unchanged := ir.sources[index].relation, Table):
            found.read(unchanged)
    for index, fields in stored.items():
        if not isinstance(target := ir.sources[index].relation, Table):
            _store_through(bounds[index], fields, found)
        elif fields:
            _store(target, tuple(fields), found)
        else:
            _alter("touch", target, found)
    return _returned(ir, bounds[ir.targets[0]], scope, resolver)


def define(table: TableName, rows: Relation, found: UsageBuilder) -> None:
    """Records that the rows go into a real table, each column under its own name."""
    found.writes[table] = None
    found.feed(table, found.upstream)
    for item in rows:
        if isinstance(item, Field) and item.name:
            found.derive(found.column(table, item.name), item)


def _returned(ir: Change | Fill, target: BoundSource, scope: Scope, resolver: Resolver) -> Relation:
    if not ir.returning:
        return ()
    versions = [BoundSource((name,), target.relation, target.table, True) for name in ("inserted", "deleted")]
    rows = project(ir.returning, replace(scope, parent=Scope(scope.parent, sources=versions)), resolver)
    # What an INSERT returns to its client is not a read. What it returns to a CTE or a table is.
    passed_on = ir.into or (scope.parent is not None and scope.parent.defining)
    if target.table and (isinstance(ir, Change) or passed_on):
        resolver.found.reads[target.table] = resolver.found.upstream[target.table] = None
    if ir.into and ir.into.target:
        relation, _ = resolver.found.look_up(ir.into.target)
        _store(ir.into.target, _aligned(rows, relation, ir.into.columns), resolver.found)
        return ()
    return rows


def _assigned_values(assignment: Assignment, scope: Scope, resolver: Resolver) -> Relation:
    query = assignment.query
    if isinstance(query, Select) and not query.sources:
        return project(query.outputs, scope, resolver, "set")
    return resolver.rows(query, scope)


def _assigned_column(
    parts: Sequence[Name], targets: Sequence[int], bounds: list[BoundSource], scope: Scope
) -> tuple[int, Name]:
    if len(parts) > 1 and (bound := scope.source(tuple(parts[:-1]))) in bounds:
        return bounds.index(bound), parts[-1]
    first = bounds[targets[0]]
    qualified = len(parts) > 1 and first.table and loose(first.table.keys[-1]) == loose(parts[-2])
    name = parts[-1] if qualified else parts[0]
    return next((index for index in targets if bounds[index].named(name)), targets[0]), name


def _aligned(rows: Relation, target: Relation, columns: Sequence[Name], *, by_name: bool = False) -> Relation:
    """The rows under the names of the columns that receive them."""
    names = [item.name for item in target if isinstance(item, Field)]
    if not columns and len(names) < len(target):
        # With the target's order unknown, the query's own names are the only evidence.
        return numbered(rows)
    if by_name:
        return tuple(Field(name, f.flows) for name in names if (f := field_of(rows, name))) if names else rows
    names = list(columns) or names
    return tuple(Field(n, f.flows) for n, f in zip(names, positions(rows, len(names)), strict=True) if f)


def _create(ir: Fill, target: Table, rows: Relation, found: UsageBuilder) -> None:
    rows = numbered(renamed(rows, ir.columns)) or UNKNOWN_COLUMNS
    if ir.mode == "like":
        rows = _emptied(rows)
        found.upstream.clear()
    moved = ir.query.sources[0].relation if ir.mode == "rename" and isinstance(ir.query, Select) else None
    old = found.temporary(moved) if isinstance(moved, Table) else None
    if old:
        found.forget(old)
    if (
        ir.mode == "temporary"
        or old
        or is_temporary(target.parts)
        or (ir.mode == "like" and found.temporary(target))
    ):
        found.keep(Temporary(table_name(target.parts), rows, tuple(sorted(found.upstream))))
        return
    table = found.real(target)
    define(table, rows, found)
    fields = [item for item in rows if isinstance(item, Field)]
    if len(fields) == len(rows):
        found.created[table] = of_columns(found.column(table, field.name) for field in fields)


def _alter(mode: str, target: Table, found: UsageBuilder) -> None:
    if not (temporary := found.temporary(target)):
        found.writes[found.real(target)] = None
        if mode != "empty":
            found.created.pop(found.real(target), None)
    elif mode == "drop":
        found.forget(temporary)
    elif mode == "empty":
        found.keep(Temporary(temporary.name, _emptied(temporary.relation)))


def _store(target: Table, rows: Relation, found: UsageBuilder) -> None:
    if not (temporary := found.temporary(target)):
        define(found.real(target), rows, found)
        return
    relation = list(temporary.relation)
    for item in rows:
        if isinstance(item, UnknownColumns):
            relation = [_widened(old, item) if isinstance(old, UnknownColumns) else old for old in relation]
        elif known := named(tuple(relation), item.name):
            relation[relation.index(known[0])] = known[0]._replace(flows=merged(known[0].flows + item.flows))
        elif item.name:
            old = field_of(temporary.relation, item.name)
            relation.append(Field(item.name, merged((old.flows if old else ()) + item.flows)))
    found.keep(
        Temporary(temporary.name, tuple(relation), tuple(sorted({*temporary.upstream, *found.upstream})))
    )


def _store_through(view: BoundSource, fields: Sequence[Field | UnknownColumns], found: UsageBuilder) -> None:
    """A change to a CTE or a subquery is a change to the table under it."""
    for field in fields:
        if isinstance(field, Field) and (shown := view.field(field.name)):
            for column in copies(shown):
                define(column.table, (Field(column.key, field.flows),), found)
    if not fields:
        tables = {
            t
            for c in view.relation
            for t in (c.tables if isinstance(c, UnknownColumns) else (x.table for x in copies(c)))
        }
        found.writes.update(dict.fromkeys(tables & found.reads.keys() if len(tables) == 1 else ()))


def _widened(old: UnknownColumns, new: UnknownColumns) -> UnknownColumns:
    return old._replace(
        tables=tuple(dict.fromkeys(old.tables + new.tables)), flows=merged(old.flows + new.flows)
    )


def _emptied(relation: Relation) -> Relation:
    return tuple(Field(item.name) if isinstance(item, Field) else UnknownColumns() for item in relation)

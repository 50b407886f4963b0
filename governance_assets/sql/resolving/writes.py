"""Resolves which target columns INSERT, CREATE, UPDATE and MERGE write, and from what."""

from collections.abc import Sequence
from dataclasses import replace

from governance_assets.sql.ir import INCOMING, Assignment, Change, Fill, Name, Select, Table, table_name
from governance_assets.sql.relation import (
    Field,
    Relation,
    UnknownColumns,
    as_gaps,
    field_of,
    is_open,
    joined,
    loose,
    merged,
    named,
    of_columns,
    positions,
    renamed,
    widened,
    without,
)
from governance_assets.sql.resolving.scope import BoundSource, Scope
from governance_assets.sql.resolving.selects import filter_by, join, project
from governance_assets.sql.resolving.targets import define
from governance_assets.sql.resolving.usage_builder import UsageBuilder, copies
from governance_assets.sql.resolving.values import Resolver
from governance_assets.sql.system_tables import is_temporary
from governance_assets.sql.usage import Made, Temporary


def fill(ir: Fill, outer: Scope, resolver: Resolver) -> Relation:
    found, target = resolver.found, ir.target
    rows = resolver.rows(ir.query, outer) if ir.query is not None else ()
    if target is None:
        found.take(rows)
        return ()
    if ir.mode in ("create", "temporary", "like", "rename"):
        _create(ir, target, rows, found)
        return ()
    if ir.mode == "swap" and _is_same(ir, target, found):
        return ()
    if ir.mode == "add" and not found.temporary(target):
        added = tuple(found.column(found.real(target), name) for name in ir.columns)
        found.made.append(Made(found.real(target), added, is_complete=False, are_added=True))
    if ir.mode in ("drop", "empty", "touch", "add"):
        _alter(ir.mode, target, found)
        return ()
    relation, table = found.look_up(target)
    incoming = _aligned(rows, without(relation, ir.static), ir.columns, by_name=ir.mode != "insert")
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
                index, (name, *path) = _assigned_column(parts, ir.targets, bounds, scope)
                value = value or Field("")
                for inner in reversed(path):
                    value = Field("", value.flows, (value._replace(name=inner),))
                stored.setdefault(index, []).append(value._replace(name=name))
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
) -> tuple[int, Sequence[Name]]:
    """Which source is changed, and the column with any fields of it."""
    for length in range(len(parts) - 1, 0, -1):
        if (bound := scope.source(tuple(parts[:length]))) in bounds:
            return bounds.index(bound), parts[length:]
    first = bounds[targets[0]]
    qualified = len(parts) > 1 and first.table and loose(first.table.keys[-1]) == loose(parts[-2])
    path = parts[-1:] if qualified else parts
    return next((index for index in targets if bounds[index].named(path[0])), targets[0]), path


def _aligned(rows: Relation, target: Relation, columns: Sequence[Name], *, by_name: bool = False) -> Relation:
    """The rows under the names of the columns that receive them."""
    names = [item.name for item in target if isinstance(item, Field)]
    # With the target's order unknown, the query's own names are the only evidence.
    if is_open(target) and (by_name or not columns):
        return rows
    if by_name:
        return tuple(item for item in rows if isinstance(item, UnknownColumns) or named(target, item.name))
    names = list(columns) or names
    placed = (f._replace(name=n) for n, f in zip(names, positions(rows, len(names)), strict=True) if f)
    # The target has gained columns since it was catalogued, and which ones is not known.
    surplus = () if is_open(rows) else rows[len(names) :]
    return (*placed, *(Field("", item.flows) for item in surplus))


def _create(ir: Fill, target: Table, rows: Relation, found: UsageBuilder) -> None:
    if ir.query is None and not (ir.mode == "temporary" or is_temporary(target.parts)):
        table = found.real(target)
        found.writes[table] = None
        if columns := tuple(found.column(table, name) for name in ir.columns):
            found.made.append(Made(table, columns, is_complete=True))
            found.created[table] = of_columns(columns)
        return
    rows = renamed(rows, ir.columns) or (UnknownColumns(),)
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
        found.take(rows)
        found.keep(Temporary(table_name(target.parts), rows, tuple(sorted(found.upstream))))
        return
    table = found.real(target)
    if ir.mode == "rename" and _is_same(ir, target, found):
        return
    constants = dict(found.constants)
    made = define(table, rows, found, creates=True)
    if ir.mode == "like":
        found.constants = constants
    if all(isinstance(item, Field) and item.name for item in rows):
        found.created[table] = of_columns(made)


def _is_same(ir: Fill, target: Table, found: UsageBuilder) -> bool:
    """Whether a staging table takes the place of the table that it counts as, which reads nothing."""
    moved = ir.query.sources[0].relation if isinstance(ir.query, Select) else None
    if is_same := isinstance(moved, Table) and found.real(moved) == (table := found.real(target)):
        found.reads.pop(table, None)
        found.writes[table] = None
    return is_same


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
    found.take(rows)
    relation = list(temporary.relation)
    for item in rows:
        if isinstance(item, UnknownColumns):
            relation = [_widened(old, item) for old in relation]
        elif not item.name:
            lost = as_gaps(item.flows, "an output has no name")
            relation = list(widened(Field("", (), tuple(relation)), lost).members)
        elif known := named(tuple(relation), item.name):
            relation[relation.index(known[0])] = joined(known[0].name, (known[0], item))
        else:
            relation.append(joined(item.name, (field_of(temporary.relation, item.name), item)))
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


def _widened(old: Field | UnknownColumns, new: UnknownColumns) -> Field | UnknownColumns:
    if isinstance(old, Field):
        return old if loose(old.name) in new.without else joined(old.name, (old, new.field(old.name)))
    return old._replace(
        tables=tuple(dict.fromkeys(old.tables + new.tables)), flows=merged(old.flows + new.flows)
    )


def _emptied(relation: Relation) -> Relation:
    return tuple(
        Field(item.name, (), _emptied(item.members)) if isinstance(item, Field) else UnknownColumns()
        for item in relation
    )

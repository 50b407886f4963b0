"""Resolves the output columns of a SELECT, of its sources and of its CTEs."""

from collections.abc import Iterable, Sequence

from governance_assets.sql.ir import (
    Clause,
    Cte,
    CteUse,
    Output,
    Pivot,
    Reference,
    Rows,
    Select,
    Source,
    Star,
    Table,
    Union,
    With,
)
from governance_assets.sql.relation import (
    UNKNOWN_COLUMNS,
    Field,
    Relation,
    UnknownColumns,
    flows_of,
    gap,
    loose,
    merged,
    positions,
    renamed,
    struct_of,
    united,
    widened,
    without,
)
from governance_assets.sql.resolving.scope import BoundSource, Scope
from governance_assets.sql.resolving.stars import expand
from governance_assets.sql.resolving.values import Resolver

_MAX_ROUNDS = 12


def select(query: Select, outer: Scope, resolver: Resolver) -> Relation:
    values = [item.value for item in (*query.outputs, *query.clauses) if not isinstance(item, Star)]
    scope = Scope(outer, expressions=values)
    bounds = [(join(source, scope, resolver), source.side) for source in query.sources]
    # A semi-join's columns can be named only in its condition.
    scope.sources = [bound for bound, side in bounds if side != "semi"]
    relation = project(query.outputs, scope, resolver)
    scope.sources = [bound for bound, _ in bounds]
    filter_by(query.clauses, relation, scope, resolver)
    return relation


def with_ctes(query: With, outer: Scope, resolver: Resolver) -> Relation:
    scope = Scope(outer, defining=True)
    for cte in query.ctes:
        if cte.recursive:
            _recur(cte, scope, resolver)
        else:
            scope.ctes[loose(cte.name)] = renamed(resolver.rows(cte.query, scope), cte.columns)
    scope.defining = False
    return resolver.rows(query.body, scope)


def join(source: Source, scope: Scope, resolver: Resolver, *, read: bool = True) -> BoundSource:
    found = resolver.found
    bound = _bind(source, scope, resolver)
    if read and isinstance(source.relation, Table):
        found.read(source.relation)
    using = source.using
    if source.natural:
        using = tuple(item.name for item in scope.star if isinstance(item, Field) and bound.named(item.name))
    for left, right in scope.join(bound, using, source.side):
        found.use(left, "join")
        found.use(right, "join")
        found.equate(left, right)
    return bound


def project(
    outputs: Iterable[Output | Star], scope: Scope, resolver: Resolver, clause: str = "select"
) -> Relation:
    columns: list[Field | UnknownColumns] = []
    for item in outputs:
        if isinstance(item, Star):
            columns += expand(item, scope, resolver, clause)
            continue
        field = resolver.value(item.value, scope, clause, item.name)
        columns.append(field)
        if item.name and clause == "select" and scope.defines_aliases:
            scope.aliases.setdefault(loose(item.name), field)
    return tuple(columns)


def filter_by(clauses: Sequence[Clause], relation: Relation, scope: Scope, resolver: Resolver) -> None:
    for clause in clauses:
        resolver.uses(clause.value, scope, clause.name)
        for ordinal in clause.ordinals:
            head = relation[:ordinal]
            if 0 < ordinal == len(head) and (field := positions(head, ordinal)[-1]):
                resolver.found.use(field, clause.name)


def _recur(cte: Cte, scope: Scope, resolver: Resolver) -> None:
    """Columns can feed each other from one round to the next, so rounds go on until none gains a source."""
    key = loose(cte.name)
    anchor = cte.query.branches[0] if isinstance(cte.query, Union) else cte.query
    relation = renamed(resolver.rows(anchor, scope), cte.columns)
    for _ in range(_MAX_ROUNDS):
        scope.ctes[key] = before = relation
        relation = renamed(resolver.rows(cte.query, scope), cte.columns)
        if [{f.source for f in c.flows} for c in relation] == [{f.source for f in c.flows} for c in before]:
            break
    scope.ctes[key] = relation


def _bind(source: Source, scope: Scope, resolver: Resolver) -> BoundSource:
    what, table = source.relation, None
    names: tuple[str, ...] = ()
    if isinstance(what, Table):
        relation, table = resolver.found.look_up(what)
        names = what.parts
    elif isinstance(what, CteUse):
        relation, names = scope.cte(what.name) or UNKNOWN_COLUMNS, (what.name,)
    elif isinstance(what, Rows):
        relation = _rows(what, scope, resolver)
    elif isinstance(what, Pivot):
        relation = _pivot(what, scope, resolver)
    else:
        relation = resolver.rows(what, scope)
    names = (source.alias,) if source.alias else names
    relation, is_element = renamed(relation, source.columns), isinstance(what, Rows) and what.spread
    return BoundSource(tuple(map(loose, names)), relation, table, bool(source.alias), is_element)


def _rows(rows: Rows, scope: Scope, resolver: Resolver) -> Relation:
    if rows.passes is not None:
        given = resolver.rows(rows.passes, scope)
        made = Field("", struct_of(given).flows)
        others = UnknownColumns((), made.flows, unlikely=True)
        return (*without(given, rows.columns), *(made._replace(name=name) for name in rows.columns), others)
    each = [resolver.value(argument, scope, "join") for argument in rows.arguments]
    flows = merged(flow for one in each for flow in one.flows)
    if rows.gap:
        flows = (*flows, gap(rows.gap))
    element = each[0] if len(each) == 1 and not rows.gap else Field("", flows)
    counter = (Field(rows.counter, flows),) if rows.counter else ()
    if rows.zipped:
        return (*(one._replace(name=name) for one, name in zip(each, rows.columns, strict=True)), *counter)
    if element.members and rows.spread and len(rows.columns) < 2:
        return (
            *element.members,
            *(element._replace(name=name, hidden=True) for name in rows.columns),
            *counter,
        )
    if len(element.members) == len(rows.columns) > 1 and rows.spread:
        return (*renamed(element.members, rows.columns), *counter)
    fields = [element._replace(name=name) for name in rows.columns]
    rest = () if rows.complete else (UnknownColumns((), flows, unlikely=bool(rows.columns)),)
    return (*fields, *counter, *rest)


def _pivot(pivot: Pivot, outer: Scope, resolver: Resolver) -> Relation:
    scope = Scope(outer)
    join(pivot.source, scope, resolver)
    consumed = []
    for expression in pivot.consumed:
        resolver.uses(expression, scope, "select")
        consumed += [operand.parts[-1] for operand in expression.operands if isinstance(operand, Reference)]
    picked = expand(pivot.unpivoted, scope, resolver, "select") if pivot.unpivoted else ()
    consumed += [item.name for item in picked if isinstance(item, Field)]
    passed = project(pivot.kept, scope, resolver) if pivot.kept else without(scope.star, consumed)
    more = merged(flows_of(picked))
    made = tuple(widened(resolver.value(one.value, scope, "select", one.name), more) for one in pivot.outputs)
    dynamic = merged(flow for value in pivot.dynamic for flow in resolver.value(value, scope, "select").flows)
    return (*passed, *made, *([UnknownColumns((), dynamic)] if pivot.dynamic else []))


def union(query: Union, scope: Scope, resolver: Resolver) -> Relation:
    return united([resolver.rows(branch, scope) for branch in query.branches], by_name=query.by_name)

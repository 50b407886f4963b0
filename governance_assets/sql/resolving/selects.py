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
    spelling_of,
)
from governance_assets.sql.relation import (
    UNKNOWN_COLUMNS,
    Field,
    Relation,
    UnknownColumns,
    field_of,
    loose,
    merged,
    positions,
    renamed,
    united,
    without,
)
from governance_assets.sql.resolving.scope import BoundSource, Scope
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
            columns += _expand(item, scope, resolver)
            continue
        field = Field(item.name, resolver.value(item.value, scope, clause))
        columns.append(field)
        if item.name and clause == "select":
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
    return BoundSource(tuple(map(loose, names)), renamed(relation, source.columns), table, bool(source.alias))


def _rows(rows: Rows, scope: Scope, resolver: Resolver) -> Relation:
    each = [resolver.value(argument, scope, "join") for argument in rows.arguments]
    flows = merged(flow for one in each for flow in one)
    fields = [Field(name, each[i] if rows.zipped else flows) for i, name in enumerate(rows.columns)]
    fields += [Field(rows.counter, flows)] if rows.counter else []
    rest = () if rows.complete or rows.zipped else (UnknownColumns((), flows, unlikely=bool(rows.columns)),)
    return (*fields, *rest)


def _pivot(pivot: Pivot, outer: Scope, resolver: Resolver) -> Relation:
    scope = Scope(outer)
    join(pivot.source, scope, resolver)
    consumed = []
    for expression in pivot.consumed:
        resolver.uses(expression, scope, "select")
        consumed += [operand.parts[-1] for operand in expression.operands if isinstance(operand, Reference)]
    passed = project(pivot.kept, scope, resolver) if pivot.kept else without(scope.star, consumed)
    made = tuple(Field(item.name, resolver.value(item.value, scope, "select")) for item in pivot.outputs)
    dynamic = merged(flow for value in pivot.dynamic for flow in resolver.value(value, scope, "select"))
    return (*passed, *made, *([UnknownColumns((), dynamic)] if pivot.dynamic else []))


def _expand(star: Star, scope: Scope, resolver: Resolver) -> Relation:
    if star.filtered:
        return UNKNOWN_COLUMNS
    bounds, relation = scope.sources, scope.star
    if star.qualifier:
        bound = scope.source(star.qualifier)
        if bound is None:
            struct = scope.find(star.qualifier, "last")
            if struct is None:
                resolver.found.ambiguous.add(".".join((*map(spelling_of, star.qualifier), "*")))
            return (UnknownColumns((), struct.flows if struct else ()),)
        bounds, relation = [bound], bound.relation
    elif not bounds:
        return UNKNOWN_COLUMNS
    resolver.found.stars.update(bound.table for bound in bounds if bound.table)
    if any(isinstance(item, Field) for item in relation):
        relation = tuple(
            item for item in relation if not (isinstance(item, UnknownColumns) and item.unlikely)
        )
    relation = without(relation, star.without) if star.without else relation
    for item in star.replaced:
        relation = _swapped(
            relation, item.name, Field(item.name, resolver.value(item.value, scope, "select"))
        )
    for old, new in star.renamed:
        field = field_of(relation, old)
        relation = _swapped(relation, old, Field(new, field.flows if field else ()))
    return relation


def _swapped(relation: Relation, name: str, new: Field) -> Relation:
    swapped = tuple(new if isinstance(c, Field) and loose(c.name) == loose(name) else c for c in relation)
    return swapped if new in swapped else (*without(relation, [name]), new)


def union(query: Union, scope: Scope, resolver: Resolver) -> Relation:
    return united([resolver.rows(branch, scope) for branch in query.branches], by_name=query.by_name)

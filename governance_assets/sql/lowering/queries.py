"""Lowers SELECT, VALUES, set operations and WITH."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from sqlglot import exp

from governance_assets.sql.ir import Clause, Cte, Fill, Output, Query, Select, Source, Star, Union, With
from governance_assets.sql.lowering.expressions import expression
from governance_assets.sql.lowering.lowerer import Lowerer
from governance_assets.sql.lowering.outputs import everything_in, output, outputs, star
from governance_assets.sql.lowering.pivots import matched, pivoted
from governance_assets.sql.lowering.sources import FromClause
from governance_assets.sql.relation import loose
from governance_assets.sql.tokens import MYSQL, SPARK, TSQL

_CLAUSES = {
    **dict.fromkeys(("where", "prewhere", "connect"), "where"),
    "group": "group_by",
    **dict.fromkeys(("having", "qualify"), "having"),
    **dict.fromkeys(("order", "sort", "cluster", "distribute", "distinct"), "order_by"),
}
# Here a CTE can name itself without the word RECURSIVE.
_ALWAYS_RECURSIVE = TSQL | {"oracle", "snowflake", "sqlite", ""}
_INTO_VARIABLES = MYSQL | {"oracle"}


def with_ctes(node: exp.Expr, lowerer: Lowerer, body: Callable[[exp.Expr, Lowerer], Query]) -> Query:
    clause = node.args.get("with_")
    if not clause:
        return body(node, lowerer)
    ctes = []
    for cte in _in_order_of_use(clause.expressions) if clause.args.get("recursive") else clause.expressions:
        name = lowerer.name(cte.args["alias"])
        if cte.args.get("scalar"):
            # ClickHouse's `WITH expression AS name` is an alias that the whole query sees.
            lowerer = replace(lowerer, scalars={**lowerer.scalars, loose(name): cte.this})
            continue
        seeing = replace(lowerer, ctes=lowerer.ctes | {loose(name)})
        may_recur = clause.args.get("recursive") or lowerer.dialect in _ALWAYS_RECURSIVE
        before = len(lowerer.used_ctes)
        if may_recur and isinstance(inner := cte.this.unnest(), exp.Union) and not inner.args.get("with_"):
            query: Query = _set_operation(inner, seeing, anchor=lowerer)
        else:
            query = (seeing if clause.args.get("recursive") and _is_union(cte.this) else lowerer).query(
                cte.this
            )
        recursive = bool(may_recur) and loose(name) in lowerer.used_ctes[before:]
        ctes.append(Cte(name, query, lowerer.names(cte.args["alias"].args.get("columns")), recursive))
        lowerer = seeing
    return With(tuple(ctes), body(node, lowerer))


def _in_order_of_use(ctes: list[exp.Expr]) -> list[exp.Expr]:
    """Under RECURSIVE, a CTE may name a later one."""
    named = {cte.alias.lower(): cte for cte in ctes}
    uses = {
        name: [t.name.lower() for t in cte.find_all(exp.Table) if not t.db and t.name.lower() in named]
        for name, cte in named.items()
    }
    try:
        order = TopologicalSorter({name: [u for u in used if u != name] for name, used in uses.items()})
        return [named[name] for name in order.static_order()]
    except CycleError:
        return ctes


def select(node: exp.Expr, lowerer: Lowerer) -> Query:
    if windows := node.args.get("windows"):
        lowerer = replace(lowerer, windows={window.name.lower(): window for window in windows})
    clause = FromClause(lowerer)
    if source := node.args.get("from_"):
        clause.add(source)
    clause.add_joins(node)
    if pattern := node.args.get("match"):
        clause.sources[-1] = matched(clause.sources[-1], pattern, lowerer)
    lowerer = clause.lowerer
    items = tuple(item for written in list(node.expressions) for item in outputs(written, lowerer))
    if node.args.get("kind") == "VALUE" and len(items) == 1 and isinstance(items[0], Output):
        items = (Star(of=items[0].value),)
    query = Select(items or (Star(),), tuple(clause.sources), (*clause.clauses, *clauses(node, lowerer)))
    if not (into := node.args.get("into")):
        return query
    target = None if lowerer.dialect in _INTO_VARIABLES else lowerer.table(into.this)
    return Fill(target, query, mode="temporary" if into.args.get("temporary") else "create")


def clauses(node: exp.Expr, lowerer: Lowerer) -> Iterator[Clause]:
    for key, name in _CLAUSES.items():
        if isinstance(clause := node.args.get(key), exp.Expr):
            ordinals: tuple[int, ...] = ()
            if key in ("group", "order"):
                items = (item.this if isinstance(item, exp.Ordered) else item for item in clause.expressions)
                ordinals = tuple(int(i.name) for i in items if isinstance(i, exp.Literal) and i.is_int)
            yield Clause(name, expression(clause, lowerer), ordinals)


def set_operation(node: exp.Expr, lowerer: Lowerer) -> Query:
    query = _set_operation(node, lowerer, lowerer)
    into = query.branches[0]
    if isinstance(into, Fill) and into.query:
        return into._replace(query=query._replace(branches=(into.query, *query.branches[1:])))
    return query


def _set_operation(node: exp.Expr, lowerer: Lowerer, anchor: Lowerer) -> Union:
    by_name = bool(node.args.get("by_name"))
    later = [node.expression]
    node = node.this
    while isinstance(node, exp.SetOperation) and bool(node.args.get("by_name")) == by_name:
        if node.args.get("with_"):
            break
        later.append(node.expression)
        node = node.this
    return Union((anchor.query(node), *map(lowerer.query, reversed(later))), by_name)


def values(node: exp.Expr, lowerer: Lowerer) -> Query:
    prefix = "col" if lowerer.dialect in SPARK else "column"
    rows = []
    for row in node.expressions:
        cells = list(row.expressions) if isinstance(row, exp.Tuple) else [row]
        items = enumerate((star(cell, lowerer) or output(cell, lowerer) for cell in cells), 1)
        named = (o._replace(name=o.name or f"{prefix}{i}") if isinstance(o, Output) else o for i, o in items)
        rows.append(Select(tuple(named)))
    return rows[0] if len(rows) == 1 else Union(tuple(rows))


def bracketed(node: exp.Expr, lowerer: Lowerer) -> Query:
    """A query in parentheses, or a table where a query could stand."""
    if isinstance(node, exp.Subquery) and not any(map(node.args.get, ("joins", "pivots", "laterals"))):
        return lowerer.query(node.this)
    clause = FromClause(lowerer)
    clause.add(node)
    return everything_in(*clause.sources)._replace(clauses=tuple(clause.clauses))


def pivot_statement(node: exp.Expr, lowerer: Lowerer) -> Query:
    return everything_in(pivoted(Source(lowerer.query(node.this)), node, lowerer))


def _is_union(node: exp.Expr) -> bool:
    return isinstance(node.unnest(), exp.Union)

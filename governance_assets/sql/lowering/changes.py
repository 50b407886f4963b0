"""Lowers INSERT, UPDATE, DELETE and MERGE."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from governance_assets.sql.ir import (
    INCOMING,
    Assignment,
    Change,
    Clause,
    CteUse,
    Fill,
    Names,
    Output,
    Query,
    Select,
    Star,
    Steps,
    Table,
)
from governance_assets.sql.lowering.expressions import dotted, expression
from governance_assets.sql.lowering.lowerer import Lowerer
from governance_assets.sql.lowering.outputs import output, outputs
from governance_assets.sql.lowering.queries import clauses
from governance_assets.sql.lowering.sources import FromClause
from governance_assets.sql.relation import loose
from governance_assets.sql.tokens import TSQL


def insert(node: exp.Expr, lowerer: Lowerer) -> Fill:
    log = _output_target(node, lowerer)
    into = node.this
    table = into.this if isinstance(into, exp.Schema) else into
    columns = lowerer.names(into.expressions) if isinstance(into, exp.Schema) else ()
    alias = table.args.get("alias") if table else None
    columns = columns or (lowerer.names(alias.args.get("columns")) if alias else ())
    partition = node.args.get("partition") or (table and table.args.get("partition"))
    keys = partition.expressions if isinstance(partition, exp.Partition) else []
    if columns:
        columns += tuple(
            n for n in lowerer.names(k for k in keys if isinstance(k, exp.Column)) if n not in columns
        )
    rows = node.expression or node.args.get("source")
    conflict = node.args.get("conflict")
    if conflict and isinstance(rows, exp.Values) and rows.alias:
        # MySQL lets the statement name the incoming row.
        for column in conflict.find_all(exp.Column):
            if column.table.lower() == rows.alias.lower():
                column.set("table", exp.to_identifier(INCOMING))
    return Fill(
        lowerer.table(table),
        lowerer.query(rows) if rows else None,
        columns,
        "by_name" if node.args.get("by_name") else "insert",
        lowerer.names(key.this for key in keys if isinstance(key, exp.EQ)),
        tuple(_assignments(conflict.expressions, lowerer)) if conflict else (),
        _returning(node, lowerer),
        lowerer.name(alias),
        log,
    )


def multiple_inserts(node: exp.Expr, lowerer: Lowerer) -> Query:
    """Each INSERT reads the one source, which stands first in Hive and last in Oracle and Snowflake."""
    shared = FromClause(lowerer)
    shared.add(node.args["source"])
    fills = []
    for branch in node.expressions:
        conditional = isinstance(branch, exp.ConditionalInsert)
        fill = insert(branch.this if conditional else branch, lowerer)
        rows = fill.query if isinstance(fill.query, Select) else Select((Star(),))
        tests = (
            [Clause("where", expression(branch.expression, lowerer))]
            if conditional and branch.expression
            else []
        )
        query = Select(
            rows.outputs, (*shared.sources, *rows.sources), (*shared.clauses, *rows.clauses, *tests)
        )
        fills.append(fill._replace(query=query))
    return Steps(tuple(fills))


def update(node: exp.Expr, lowerer: Lowerer) -> Query:
    clause = FromClause(lowerer)
    if source := node.args.get("from_"):
        clause.add(source)
    targets = _targets([node.this], clause)
    return _change(node, clause, targets, tuple(_assignments(node.expressions, clause.lowerer)))


def delete(node: exp.Expr, lowerer: Lowerer) -> Query:
    clause = FromClause(lowerer)
    named, using = node.args.get("tables") or [], node.args.get("using") or []
    for source in (*([node.this] if named and node.this else []), *using):
        clause.add(source)
    return _change(node, clause, _targets(named or [node.this], clause)[: len(named) or 1], ())


def merge(node: exp.Expr, lowerer: Lowerer) -> Query:
    clause = FromClause(lowerer)
    clause.add(node.this.this if isinstance(node.this, exp.Schema) else node.this)
    clause.add(node.args["using"])
    clause.sources[-1] = clause.sources[-1]._replace(using=lowerer.names(node.args.get("using_cond")))
    if condition := node.args.get("on"):
        clause.clauses.append(Clause("join", expression(condition, lowerer)))
    assignments: list[Assignment] = []
    for when in node.args["whens"].expressions:
        action = when.args["then"]
        for test in filter(None, (when.args.get("condition"), action.args.get("where"))):
            clause.clauses.append(Clause("where", expression(test, lowerer)))
        if isinstance(action, exp.Insert):
            assignments.append(_merged_row(action, lowerer))
        elif isinstance(action, exp.Update):
            items = action.args.get("expressions")
            if not items or isinstance(items, exp.Star) or isinstance(items[0], exp.Star):
                assignments.append(Assignment((), Select((Star(),)), by_name=True, inserts=True))
            else:
                assignments += _assignments(items, lowerer)
    return _change(node, clause, (0,), tuple(assignments))


def _merged_row(action: exp.Expr, lowerer: Lowerer) -> Assignment:
    first = _items(action.this)[0] if action.this and _items(action.this) else None
    if isinstance(first, exp.Anonymous) and first.name.upper() == "VALUES":
        # With no column list, some grammars take VALUES (...) for one.
        return Assignment(
            (), Select(tuple(output(v, lowerer) for v in list(first.expressions))), inserts=True
        )
    if not action.expression:
        return Assignment((), Select((Star(),)), by_name=not isinstance(action.this, exp.Var), inserts=True)
    columns = tuple(_assigned(column, lowerer) for column in _items(action.this)) if action.this else ()
    row = Select(tuple(output(value, lowerer) for value in _items(action.expression)))
    return Assignment(columns, row, inserts=True)


def _change(
    node: exp.Expr, clause: FromClause, targets: tuple[int, ...], sets: tuple[Assignment, ...]
) -> Change:
    lowerer = clause.lowerer
    conditions = (*clause.clauses, *clauses(node, lowerer))
    into = _output_target(node, lowerer)
    return Change(tuple(clause.sources), targets, sets, conditions, _returning(node, lowerer), into)


def _output_target(node: exp.Expr, lowerer: Lowerer) -> Fill | None:
    """Takes out the table of OUTPUT ... INTO, which `rewrites` put last in the list."""
    returning = node.args.get("returning")
    last = returning.expressions[-1] if returning and returning.expressions else None
    if not isinstance(last, exp.Subquery) or not last.this.args.get("into"):
        return None
    table = last.pop().this.args["from_"].this
    columns = table.args["alias"].args.get("columns") if table.alias else None
    return Fill(lowerer.table(table), None, lowerer.names(columns))


def _targets(nodes: list[exp.Expr], clause: FromClause) -> tuple[int, ...]:
    """Where the changed tables are among the sources. Those that FROM does not name are added."""
    found: list[int] = []
    for node in nodes:
        parts = clause.lowerer.parts(node) if isinstance(node, exp.Table) and not node.alias else ()
        position = _position(parts, clause) if parts and not node.args.get("joins") else None
        if position is None:
            before = len(clause.sources)
            clause.add(node)
            found += range(before, len(clause.sources))
        else:
            found.append(position)
    return tuple(found)


def _position(parts: Names, clause: FromClause) -> int | None:
    wanted = tuple(map(loose, parts))
    aliased = []
    for index, source in enumerate(clause.sources):
        relation = source.relation
        name = (
            relation.parts
            if isinstance(relation, Table)
            else (relation.name,)
            if isinstance(relation, CteUse)
            else ()
        )
        same = bool(name) and all(a == loose(b) for a, b in zip(wanted[::-1], name[::-1], strict=False))
        if wanted == (loose(source.alias),) or (same and not source.alias):
            return index
        aliased += [index] if same else []
    # T-SQL takes the table's one mention in FROM for the target, whatever its alias.
    return aliased[0] if len(aliased) == 1 and clause.lowerer.dialect in TSQL else None


def _assignments(items: Iterable[exp.Expr], lowerer: Lowerer) -> Iterator[Assignment]:
    for item in list(items):
        if not isinstance(item, exp.EQ):
            continue
        columns = tuple(_assigned(column, lowerer) for column in _items(item.this))
        value = item.expression
        if len(columns) > 1 and isinstance(value, exp.Query):
            yield Assignment(columns, lowerer.query(value))
        else:
            cells = _items(value) if len(columns) > 1 else [value]
            yield Assignment(columns, Select(tuple(output(cell, lowerer) for cell in cells)))


def _assigned(node: exp.Expr, lowerer: Lowerer) -> Names:
    while isinstance(node, exp.Bracket):
        node = node.this
    return dotted(node, lowerer) or ((lowerer.name(node),) if isinstance(node, exp.Identifier) else ())


def _items(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Tuple | exp.Anonymous) and (
        isinstance(node, exp.Tuple) or node.name.upper() == "ROW"
    ):
        return list(node.expressions)
    return [node.this if isinstance(node, exp.Paren) else node]


def _returning(node: exp.Expr, lowerer: Lowerer) -> tuple[Output | Star, ...]:
    returning = node.args.get("returning")
    return (
        tuple(o for item in list(returning.expressions) for o in outputs(item, lowerer)) if returning else ()
    )

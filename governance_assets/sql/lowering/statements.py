"""Picks the lowering rule for a statement, and lowers CREATE, ALTER, DROP and COPY."""

from collections.abc import Callable

from sqlglot import exp

from governance_assets.sql.ir import Expression, Fill, Output, Query, Reference, Select, Source, Steps
from governance_assets.sql.lowering import changes, queries
from governance_assets.sql.lowering.lowerer import Lowerer, UnsupportedError
from governance_assets.sql.lowering.outputs import everything_in, struct_fields
from governance_assets.sql.tokens import MYSQL

_NOTHING = Steps(())
_TEMPORARY = (exp.TemporaryProperty, exp.VolatileProperty)


def lower(tree: exp.Expr, text: str, dialect: str, pivot_values: bool) -> Query:
    """Raises UnsupportedError for a tree that is no statement about tables."""
    return _dispatch(tree, Lowerer(dialect, text, _dispatch, struct_fields, pivot_values))


def _dispatch(node: exp.Expr, lowerer: Lowerer) -> Query:
    for kinds, rule in _RULES:
        if isinstance(node, kinds):
            return queries.with_ctes(node, lowerer, rule)
    raise UnsupportedError


def _create(node: exp.Expr, lowerer: Lowerer) -> Query:
    if node.args.get("kind") not in ("TABLE", "VIEW"):
        return _NOTHING
    target = lowerer.table(node.this)
    properties = node.args["properties"].expressions if node.args.get("properties") else []
    items = list(node.this.expressions) if isinstance(node.this, exp.Schema) else []
    mode = "temporary" if any(isinstance(item, _TEMPORARY) for item in properties) else "create"
    if clone := node.args.get("clone"):
        return Fill(target, lowerer.query(clone.this), mode=mode)
    rows = node.expression
    for item in () if rows else (*items, *properties):
        if isinstance(item, exp.LikeProperty):
            like = Fill(target, lowerer.query(item.this), mode="like")
            return like if mode == "create" else Steps((Fill(target, mode=mode), like))
        if isinstance(item, exp.PartitionedByProperty) and isinstance(item.this, exp.Schema):
            items = items + [column for column in item.this.expressions if isinstance(column, exp.ColumnDef)]
    columns = lowerer.names(
        item for item in items if isinstance(item, exp.ColumnDef | exp.Identifier | exp.Column)
    )
    if rows and lowerer.dialect in MYSQL and node.args["kind"] == "TABLE":
        # MySQL adds the query's columns to the declared ones, and does not rename them.
        columns = ()
    made = Fill(target, lowerer.query(rows) if rows else None, columns, mode)
    # ClickHouse's materialized view can put its rows into another table.
    fed = next(
        (lowerer.table(item.this) for item in properties if isinstance(item, exp.ToTableProperty)), None
    )
    return Steps((made, Fill(fed, made.query, mode="by_name"))) if fed and rows else made


def _cache(node: exp.Expr, lowerer: Lowerer) -> Query:
    rows = node.expression
    return Fill(lowerer.table(node.this), lowerer.query(rows), mode="temporary") if rows else _NOTHING


def _alter(node: exp.Expr, lowerer: Lowerer) -> Query:
    if node.args.get("kind") not in ("TABLE", "VIEW") or not (table := lowerer.table(node.this)):
        return _NOTHING
    steps: list[Query] = []
    for action in node.args.get("actions") or ():
        if isinstance(action, exp.Query):
            return Fill(table, lowerer.query(action), mode="create")
        if isinstance(action, exp.AlterRename | exp.SwapTable) and (other := lowerer.table(action.this)):
            if isinstance(action, exp.SwapTable):
                pairs = ((table, other), (other, table))
                return Steps(tuple(Fill(a, everything_in(Source(b)), mode="swap") for a, b in pairs))
            if len(other.parts) == 1 and lowerer.dialect not in MYSQL:
                other = other._replace(parts=table.parts[:-1] + other.parts)
            return Fill(other, everything_in(Source(table)), mode="rename")
        if isinstance(action, exp.RenameColumn):
            old, new = lowerer.name(action.this), lowerer.name(action.args["to"])
            moved = Select((Output(Expression((Reference((old,)),)), new),), (Source(table),))
            steps += [Fill(table, columns=(new,), mode="add"), Fill(table, moved, (new,))]
    added = [column for action in node.args.get("actions") or () for column in _added(action)]
    rest = Fill(table, columns=lowerer.names(added), mode="add" if added else "touch")
    return Steps((*steps, *[rest] * bool(added))) if steps else rest


def _added(action: exp.Expr) -> list[exp.Expr]:
    items = action.expressions if isinstance(action, exp.Schema) else [action]
    return [item for item in items if isinstance(item, exp.ColumnDef)]


def _drop(node: exp.Expr, lowerer: Lowerer) -> Query:
    if node.args.get("kind") not in ("TABLE", "VIEW"):
        return _NOTHING
    return Steps(tuple(Fill(lowerer.table(table), mode="drop") for table in node.args.get("tables") or ()))


def _truncate(node: exp.Expr, lowerer: Lowerer) -> Query:
    return Steps(tuple(Fill(lowerer.table(table), mode="empty") for table in node.expressions))


def _copy(node: exp.Expr, lowerer: Lowerer) -> Query:
    subject = node.this
    columns = lowerer.names(subject.expressions) if isinstance(subject, exp.Schema) else ()
    table = lowerer.table(subject)
    if node.args.get("kind"):
        files = node.args.get("files") or [None]
        rows = files[0]
        if isinstance(rows, exp.Identifier) and rows.name.upper() not in ("STDIN", "PROGRAM"):
            rows = exp.Table(this=rows)
        rows = rows if isinstance(rows, exp.Query | exp.Table) else None
        return Fill(table, lowerer.query(rows) if rows else None, columns)
    if table and columns:
        listed = tuple(Output(Expression((Reference((name,)),)), name) for name in columns)
        return Fill(None, Select(listed, (Source(table),)))
    return Fill(None, lowerer.query(subject.this if isinstance(subject, exp.Schema) else subject))


def _load(node: exp.Expr, lowerer: Lowerer) -> Query:
    return Fill(lowerer.table(node.this))


_RULES: tuple[tuple[type | tuple[type, ...], Callable[[exp.Expr, Lowerer], Query]], ...] = (
    (exp.Select, queries.select),
    ((exp.Subquery, exp.Table), queries.bracketed),
    (exp.SetOperation, queries.set_operation),
    (exp.Values, queries.values),
    (exp.Pivot, queries.pivot_statement),
    (exp.Insert, changes.insert),
    (exp.MultitableInserts, changes.multiple_inserts),
    (exp.Update, changes.update),
    (exp.Delete, changes.delete),
    (exp.Merge, changes.merge),
    (exp.Create, _create),
    (exp.Cache, _cache),
    (exp.Alter, _alter),
    (exp.Drop, _drop),
    (exp.TruncateTable, _truncate),
    (exp.Copy, _copy),
    (exp.LoadData, _load),
)

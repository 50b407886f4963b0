"""Lowers PIVOT and UNPIVOT, in the standard form and in DuckDB's, and MATCH_RECOGNIZE."""

from itertools import product
from math import prod

from sqlglot import exp

from governance_assets.sql.ir import (
    CteUse,
    Expression,
    Operand,
    Output,
    Pivot,
    Reference,
    Source,
    Table,
    name_of,
)
from governance_assets.sql.lowering.expressions import expression
from governance_assets.sql.lowering.lowerer import Lowerer
from governance_assets.sql.lowering.outputs import output, star

_MAX_COLUMNS = 10_000


def pivoted(source: Source, node: exp.Expr, lowerer: Lowerer) -> Source:
    pivot = (_unpivot if node.args.get("unpivot") else _pivot)(source, node, lowerer)
    named = node.args.get("alias")
    if named:
        return Source(pivot, lowerer.name(named), lowerer.names(named.args.get("columns")))
    inner = source.relation
    name = inner.parts[-1] if isinstance(inner, Table) else inner.name if isinstance(inner, CteUse) else ""
    return Source(pivot, source.alias or name)


def matched(source: Source, node: exp.Expr, lowerer: Lowerer) -> Source:
    """MATCH_RECOGNIZE, which adds its measures to the columns of its source."""
    measures = [output(measure.this, lowerer) for measure in node.args.get("measures") or ()]
    # A measure qualifies its columns by the pattern's variables, which all stand for the source.
    plain = (
        item._replace(value=item.value._replace(operands=tuple(map(_unqualified, item.value.operands))))
        for item in measures
    )
    return Source(Pivot(source, (), tuple(plain)), lowerer.name(node.args.get("alias")) or source.alias)


def _unqualified(operand: Operand) -> Operand:
    return operand._replace(parts=operand.parts[-1:]) if isinstance(operand, Reference) else operand


def _pivot(source: Source, node: exp.Expr, lowerer: Lowerer) -> Pivot:
    standard = bool(node.args.get("fields"))
    fields = node.args["fields"] if standard else node.expressions
    listed = [_values(field, lowerer) for field in fields]
    aggregates = [
        output(item, lowerer) for item in list(node.expressions if standard else node.args.get("using") or ())
    ]
    keys = [expression(field.this if isinstance(field, exp.In) else field, lowerer) for field in fields]
    subqueries = [expression(query, lowerer) for field in fields if (query := field.args.get("query"))]
    consumed = (*keys, *subqueries, *(aggregate.value for aggregate in aggregates))
    group = node.args.get("group")
    kept = tuple(output(item, lowerer) for item in list(group.expressions)) if group else ()
    if not aggregates or not fields or not all(listed) or prod(map(len, listed)) > _MAX_COLUMNS:
        return Pivot(source, consumed, (), kept, tuple(aggregate.value for aggregate in aggregates))
    names = lowerer.names(node.args.get("columns")) or tuple(
        name_of("_".join(filter(None, words)), dialect=lowerer.dialect)
        for words in product(*listed, [aggregate.name for aggregate in aggregates])
    )
    outputs = (Output(aggregates[index % len(aggregates)].value, name) for index, name in enumerate(names))
    return Pivot(source, consumed, tuple(outputs), kept)


def _values(field: exp.Expr, lowerer: Lowerer) -> list[str]:
    """The names that a pivot lists. Empty where the data decides them, or they are values that are gone."""
    items = field.expressions if isinstance(field, exp.In) else []
    if any(isinstance(item, exp.PivotAny | exp.Query) for item in items):
        return []
    if not lowerer.pivot_values and not all(isinstance(item, exp.Alias) for item in items):
        return []
    return [item.alias_or_name for item in items]


def _unpivot(source: Source, node: exp.Expr, lowerer: Lowerer) -> Pivot:
    if fields := node.args.get("fields"):
        label, values, groups = lowerer.name(fields[0].this), node.expressions, fields[0].expressions
    else:
        into, groups = node.args.get("into"), node.expressions
        label, values = (lowerer.name(into.this), into.expressions) if into else ("name", [])
    names = lowerer.names(item for value in values for item in _members(value)) or ("value",)
    stars = [star(group, lowerer) for group in groups]
    listed = [group for group, several in zip(groups, stars, strict=True) if not several]
    rows = [[expression(item, lowerer) for item in _members(group)] for group in listed]
    consumed = tuple(cell for row in rows for cell in row)
    outputs = [
        Output(_any_of([row[i] for row in rows if i < len(row)]), name) for i, name in enumerate(names)
    ]
    labels = Output(_any_of(list(consumed))._replace(text="(name of the column)"), label)
    ordered = (*outputs, labels) if node.args.get("value_columns_first") else (labels, *outputs)
    return Pivot(source, consumed, ordered, unpivoted=next(filter(None, stars), None))


def _members(node: exp.Expr) -> list[exp.Expr]:
    node = node.this if isinstance(node, exp.Alias) else node
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _any_of(cells: list[Expression]) -> Expression:
    return Expression(tuple(operand for cell in cells for operand in cell.operands))

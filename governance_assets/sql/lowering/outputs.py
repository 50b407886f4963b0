"""The items of a select list."""

from collections.abc import Iterator

from sqlglot import exp

from governance_assets.sql.ir import Names, Output, Select, Source, Star
from governance_assets.sql.lowering.expressions import dotted, expression
from governance_assets.sql.lowering.state import Planner
from governance_assets.sql.syntax import UNKNOWN


def outputs(node: exp.Expr, planner: Planner) -> Iterator[Output | Star]:
    """What one item of a select list gives."""
    if isinstance(node, exp.Columns) and isinstance(node.this, exp.Star):
        node = node.this
    parts = dotted(node, planner)
    if isinstance(node, exp.Star):
        yield _star(node, (), planner)
    elif parts and parts[-1] == "*":
        yield _star(node.expression if isinstance(node, exp.Dot) else node.this, parts[:-1], planner)
    elif isinstance(node, exp.Columns):
        yield Star(filtered=True)
    elif isinstance(node, exp.Aliases):
        value = expression(node.this, planner, with_text=True)
        yield from (Output(value, name) for name in planner.names(node.expressions))
    elif isinstance(node, exp.QueryTransform) and (declared := node.args.get("schema")):
        value = expression(
            exp.Anonymous(this="TRANSFORM", expressions=node.expressions), planner, with_text=True
        )
        yield from (Output(value, name) for name in planner.names(declared.expressions))
    else:
        yield output(node, planner)


def output(node: exp.Expr, planner: Planner) -> Output:
    if isinstance(node, exp.Alias):
        name, node = planner.name(node.args.get("alias")), node.this
    else:
        name = _implied_name(node, planner)
    # An alias that was a string or a placeholder is a value, and is gone.
    return Output(expression(node, planner, with_text=True), "" if name in ("0", '"0"', UNKNOWN) else name)


def everything_in(*sources: Source) -> Select:
    return Select((Star(),), sources)


def _implied_name(node: exp.Expr, planner: Planner) -> str:
    while isinstance(node, exp.Paren | exp.Cast | exp.Collate):
        node = node.this
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return planner.name(node.expression)
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select) and node.this.expressions:
        inner = node.this.expressions[0]
        return planner.name(inner.args["alias"]) if inner.args.get("alias") else _implied_name(inner, planner)
    return planner.name(node) if isinstance(node, exp.Column) and not node.is_star else ""


def _star(node: exp.Expr, qualifier: Names, planner: Planner) -> Star:
    renames = [pair for pair in node.args.get("rename") or () if isinstance(pair, exp.Alias)]
    return Star(
        qualifier,
        planner.names(node.args.get("except_")),
        tuple(output(item, planner) for item in node.args.get("replace") or ()),
        tuple((planner.name(pair.this), planner.name(pair.args["alias"])) for pair in renames),
        bool(node.args.get("ilike")),
    )

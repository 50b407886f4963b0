"""Lowers the items of a select list."""

from collections.abc import Iterator

from sqlglot import exp

from governance_assets.sql.ir import Names, Output, Select, Source, Star
from governance_assets.sql.lowering.expressions import dotted, expression
from governance_assets.sql.lowering.lowerer import Lowerer
from governance_assets.sql.syntax import UNKNOWN


def outputs(node: exp.Expr, lowerer: Lowerer) -> Iterator[Output | Star]:
    """What one item of a select list gives."""
    if isinstance(node, exp.Columns) and isinstance(node.this, exp.Star):
        node = node.this
    parts = dotted(node, lowerer)
    if isinstance(node, exp.Star):
        yield _star(node, (), lowerer)
    elif parts and parts[-1] == "*":
        yield _star(node.expression if isinstance(node, exp.Dot) else node.this, parts[:-1], lowerer)
    elif isinstance(node, exp.Columns):
        yield Star(filtered=True)
    elif isinstance(node, exp.Aliases):
        value = expression(node.this, lowerer, with_text=True)
        yield from (Output(value, name) for name in lowerer.names(node.expressions))
    elif isinstance(node, exp.QueryTransform) and (declared := node.args.get("schema")):
        value = expression(
            exp.Anonymous(this="TRANSFORM", expressions=node.expressions), lowerer, with_text=True
        )
        yield from (Output(value, name) for name in lowerer.names(declared.expressions))
    else:
        yield output(node, lowerer)


def output(node: exp.Expr, lowerer: Lowerer) -> Output:
    if isinstance(node, exp.Alias):
        name, node = lowerer.name(node.args.get("alias")), node.this
    else:
        name = _implied_name(node, lowerer)
    # An alias that was a string or a placeholder is a value, and is gone.
    return Output(expression(node, lowerer, with_text=True), "" if name in ("0", '"0"', UNKNOWN) else name)


def everything_in(*sources: Source) -> Select:
    return Select((Star(),), sources)


def _implied_name(node: exp.Expr, lowerer: Lowerer) -> str:
    while isinstance(node, exp.Paren | exp.Cast | exp.Collate):
        node = node.this
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return lowerer.name(node.expression)
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select) and node.this.expressions:
        inner = node.this.expressions[0]
        return lowerer.name(inner.args["alias"]) if inner.args.get("alias") else _implied_name(inner, lowerer)
    return lowerer.name(node) if isinstance(node, exp.Column) and not node.is_star else ""


def _star(node: exp.Expr, qualifier: Names, lowerer: Lowerer) -> Star:
    renames = [pair for pair in node.args.get("rename") or () if isinstance(pair, exp.Alias)]
    return Star(
        qualifier,
        lowerer.names(node.args.get("except_")),
        tuple(output(item, lowerer) for item in node.args.get("replace") or ()),
        tuple((lowerer.name(pair.this), lowerer.name(pair.args["alias"])) for pair in renames),
        bool(node.args.get("ilike")),
    )

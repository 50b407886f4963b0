"""Lowers the items of a select list."""

import re
from collections.abc import Iterator

from sqlglot import exp

from governance_assets.sql.ir import EACH, Names, Output, Select, Source, Star
from governance_assets.sql.lowering.expressions import dotted, expression
from governance_assets.sql.lowering.lowerer import Lowerer
from governance_assets.sql.syntax import PATTERN, UNKNOWN
from governance_assets.sql.tokens import SPARK

_NO_NAMES = ("0", '"0"', "?", UNKNOWN)
_REGEX = re.compile(r"\.[*+]|\)\?\+|^\(.*\|.*\)$")


def outputs(node: exp.Expr, lowerer: Lowerer) -> Iterator[Output | Star]:
    """What one item of a select list gives."""
    if type(node) is exp.Alias and lowerer.dialect not in ("duckdb", "clickhouse"):
        yield output(node, lowerer)
    elif found := star(node, lowerer):
        yield found
    elif (
        lowerer.dialect in ("duckdb", "clickhouse")
        and (inner := node.find(exp.Columns))
        and not inner.args.get("unpack")
        and inner.parent_select is node.parent_select
    ):
        # Each column gets an output of its own. Only DuckDB names it after the column, if there is no alias.
        picked = star(inner, lowerer) or Star(filtered=True)
        if lowerer.dialect == "duckdb" and not node.alias:
            for one in list(node.find_all(exp.Columns)):
                one.replace(exp.column(EACH))
            yield picked._replace(each=expression(node, lowerer, with_text=True))
        else:
            yield picked._replace(filtered=True)
    elif isinstance(node, exp.Inline) or (lowerer.dialect == "duckdb" and isinstance(node, exp.Explode)):
        yield Star(of=expression(node, lowerer, with_text=True), or_itself=not isinstance(node, exp.Inline))
    elif isinstance(node, exp.Apply):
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


def star(node: exp.Expr, lowerer: Lowerer) -> Star | None:
    """What stands for several columns: any form of `*`, or a pattern."""
    if isinstance(node, exp.Columns) or (isinstance(node, exp.Anonymous) and node.name.upper() == "COLUMNS"):
        inner = node.this if isinstance(node, exp.Columns) else next(iter(node.expressions), node)
        if isinstance(inner, exp.Column) and inner.this.args.get("quoted"):
            return Star(pattern=inner.name)
        return (inner is not node and star(inner, lowerer)) or Star(filtered=True)
    if isinstance(node, exp.Star):
        return _star(node, (), lowerer)
    if not isinstance(node, exp.Column | exp.Dot):
        return None
    parts = dotted(node, lowerer)
    if parts and parts[-1] == "*":
        return _star(node.expression if isinstance(node, exp.Dot) else node.this, parts[:-1], lowerer)
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Star):
        return _star(node.expression, (), lowerer)._replace(of=expression(node.this, lowerer, with_text=True))
    if parts and lowerer.dialect in SPARK and _REGEX.search(node.name):
        return Star(parts[:-1], pattern=f"(?i)^(?:{node.name})$")
    return None


def struct_fields(node: exp.Expr, lowerer: Lowerer) -> tuple[Output | Star, ...]:
    """The fields of STRUCT(...), ROW(...), NAMED_STRUCT(...) or `{name: value}`."""
    items = list(node.expressions)
    if isinstance(node, exp.Anonymous) and node.name.upper() == "NAMED_STRUCT":
        pairs = zip(items[::2], items[1::2], strict=False)
        return tuple(Output(output(value, lowerer).value, _key(key, lowerer)) for key, value in pairs)
    fields: list[Output | Star] = []
    for item in items:
        if isinstance(item, exp.PropertyEQ):
            fields.append(Output(output(item.expression, lowerer).value, _key(item.this, lowerer)))
        else:
            fields += outputs(item, lowerer)
    declared = node.parent.to.expressions if isinstance(node.parent, exp.Cast) else []
    if len(declared) == len(fields) and all(isinstance(one, exp.ColumnDef) for one in declared):
        named = zip(fields, lowerer.names(declared), strict=True)
        return tuple(Output(one.value, name) if isinstance(one, Output) else one for one, name in named)
    return tuple(fields)


def _key(node: exp.Expr, lowerer: Lowerer) -> str:
    """Empty where it was a string, which is gone."""
    return "" if isinstance(node, exp.Literal) or node.name == "0" else lowerer.name(node)


def output(node: exp.Expr, lowerer: Lowerer) -> Output:
    if isinstance(node, exp.Alias):
        name, node = lowerer.name(node.args.get("alias")), node.this
    else:
        name = _implied_name(node, lowerer)
    # An alias that was a string or a placeholder is a value, and is gone.
    return Output(expression(node, lowerer, with_text=True), "" if name in _NO_NAMES else name)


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
    left_out = lowerer.names(node.args.get("except_"))
    pattern = next((name.removeprefix(PATTERN) for name in left_out if name.startswith(PATTERN)), "")
    return Star(
        qualifier,
        () if pattern else left_out,
        tuple(output(item, lowerer) for item in node.args.get("replace") or ()),
        tuple((lowerer.name(pair.this), lowerer.name(pair.args["alias"])) for pair in renames),
        bool(node.args.get("ilike")),
        bytes.fromhex(pattern).decode(),
    )

"""Lowers an expression to its operands, the calls around them, and their comparisons."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sqlglot import Dialect, exp

from governance_assets.sql.ir import (
    INCOMING,
    POSITION,
    SLOT,
    Expression,
    FieldAccess,
    Names,
    Nested,
    Operand,
    Reference,
    Select,
    Struct,
)
from governance_assets.sql.lowering.lowerer import Lowerer
from governance_assets.sql.syntax import CALL, METHOD, UNKNOWN, written
from governance_assets.sql.tokens import words

_OPERATORS: dict[type, str] = {
    exp.EQ: "=", exp.NullSafeEQ: "=", exp.NEQ: "<>", exp.NullSafeNEQ: "<>",
    exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<=",
    exp.Like: "like", exp.ILike: "like", exp.In: "in", exp.Between: "between", exp.Is: "is null",
}  # fmt: skip
_MIRRORED = {">": "<", "<": ">", ">=": "<=", "<=": ">="}
_NEGATED = {"like": "not like", "in": "not in", "between": "not between", "is null": "is not null"}
_LEAVES = frozenset({exp.Literal, exp.Identifier, exp.Var, exp.DataType, exp.Null, exp.NextValueFor})
_HAVE_ROLES = (exp.Window, exp.Order, exp.Filter, exp.If, exp.Case)
_OPERANDS = (
    *(exp.Column, exp.Dot, exp.Query, exp.Values, exp.Anonymous, exp.Struct, exp.PositionalColumn),
    *(exp.Columns, exp.Star, exp.Table),
)
# What these give is one of their arguments, a part of it, or a list of them.
_CHOOSE = words(
    """coalesce ifnull nvl nullif if iff case any_value arbitrary first last first_value last_value nth_value
    lag lead min max min_by max_by arg_min arg_max argmin argmax array array_agg array_concat array_concat_agg
    array_reverse array_distinct array_slice array_first array_last array_sort sort_array list list_value
    collect_list collect_set unnest explode explode_outer inline inline_outer element_at cast slice
    filter array_filter list_filter"""
)
_TRANSPARENT = (
    *(
        exp.Paren,
        exp.Bracket,
        exp.Window,
        exp.IgnoreNulls,
        exp.RespectNulls,
        exp.Order,
        exp.Limit,
        exp.Filter,
    ),
    *(exp.Distinct, exp.HavingMax, exp.If, exp.Alias, exp.SafeFunc),
)
_PSEUDO_COLUMNS = words(
    """_table_suffix _partitiontime _partitiondate _file_name _change_type _change_timestamp _commit_version
    _commit_timestamp metadata$action metadata$isupdate metadata$row_id tg_op tg_name tg_when tg_level
    tg_table_name tg_table_schema tg_relname tg_relid tg_argv sqlerrm"""
)
# sqlglot counts these as functions, though nobody called them: operators, and conversions that it adds.
_NOT_CALLS = (exp.Connector, exp.Collate, exp.Exists, exp.If, exp.TimeStrToTime, exp.TsOrDsToDate)
_NILADIC = words(
    """current_catalog current_date current_role current_schema current_time current_timestamp current_user
    default localtime localtimestamp rownum session_user sysdate system_user systimestamp"""
) | {UNKNOWN}
_OF_HIERARCHIES = frozenset({"level", "connect_by_isleaf", "connect_by_iscycle"})
_SLOT_WORD = re.compile(r"__slot(\d+)__", re.IGNORECASE)
# Compiled sqlglot writes SQL by recursion on the C stack.
_MAX_WRITTEN_DEPTH = 150


def expression(node: exp.Expr, lowerer: Lowerer, *, with_text: bool = False) -> Expression:
    """With `with_text`, the tree is used up."""
    operands: list[Operand] = []
    nodes: list[exp.Expr] = []
    calls: dict[str, None] = {}
    comparing = []
    deepest = 0
    stack: list[tuple[exp.Expr, tuple[str, ...], int]] = [(node, (), 0)]
    while stack:
        part, functions, depth = stack.pop()
        if type(part) in _LEAVES:
            continue
        if type(part) is exp.Column and isinstance(part.this, exp.Func):
            # Before RESPECT NULLS, sqlglot takes a function's qualifier for a column's.
            stack.append((part.this, functions, depth))
            continue
        if type(part) is exp.Parameter:
            # Only in a value can a variable pass on what a query read.
            if with_text and part.name.isidentifier():
                operands.append(Reference((f"@{part.name}",), functions, _is_kept(part, node, lowerer)))
                nodes.append(part)
            continue
        if isinstance(part, _OPERANDS) and (operand := _operand(part, functions, lowerer)) is not None:
            if not (isinstance(operand, Reference) and _is_no_column(part, operand.parts, lowerer)):
                may_be_kept = with_text and part is not node and type(part) is not exp.Columns
                is_kept = may_be_kept and _is_kept(part, node, lowerer)
                operands.append(operand._replace(kept=True) if is_kept else operand)
                nodes.append(part)
            continue
        if type(part) in _OPERATORS:
            comparing.append(part)
        elif isinstance(part, exp.Func) and (name := called(part, lowerer)):
            calls[name] = None
            functions = (name, *functions[:_MAX_WRITTEN_DEPTH])
        elif isinstance(part, exp.Comprehension):
            _hide_loop_variable(part)
        elif isinstance(part, exp.Lambda) and isinstance(part.this, exp.Literal):
            # In a function's arguments, sqlglot takes `doc -> 'key'` for a lambda.
            part.set("expressions", [exp.Column(this=name) for name in part.expressions])
        elif lowerer.dialect == "duckdb" and type(part) is exp.Dot and type(part.expression) is exp.Anonymous:
            _reveal_receiver(part)
        deepest = max(deepest, depth)
        if isinstance(part, exp.Window):
            stack += [(named, ("(key)", *functions), depth) for named in _named_windows(part, lowerer)]
        has_roles = isinstance(part, _HAVE_ROLES)
        for child in part.iter_expressions(reverse=True):
            if type(child) not in _LEAVES:
                stack.append((child, _role(child) + functions if has_roles else functions, depth + 1))
    comparisons, pairs = _compared(comparing, nodes) if comparing else ((), ())
    text = ""
    if with_text and operands and nodes[0] is not node.unnest() and nodes[0] is not node:
        text = _text(node, nodes, lowerer) if deepest < _MAX_WRITTEN_DEPTH else "..."
    return Expression(tuple(operands), text, tuple(calls), comparisons, pairs)


def _role(node: exp.Expr) -> tuple[str, ...]:
    """Marks a path whose value only picks or arranges others, which would else pass for a copy."""
    parent, key = node.parent, node.arg_key
    if (isinstance(parent, exp.Window) and key in ("partition_by", "order")) or (
        isinstance(parent, exp.Order) and key == "expressions" and parent.this
    ):
        return ("(key)",)
    if isinstance(parent, exp.Filter) and key == "expression":
        return ("(filter)",)
    return ("(condition)",) if isinstance(parent, exp.If | exp.Case) and key == "this" else ()


def _is_kept(operand: exp.Expr, root: exp.Expr, lowerer: Lowerer) -> bool:
    """Whether nothing between the operand and the root does more than choose or collect values."""
    while operand is not root and (parent := operand.parent) is not None:
        key = operand.arg_key
        if isinstance(parent, exp.If | exp.Case):
            chooses = key != "this"
        elif isinstance(parent, _TRANSPARENT):
            chooses = key == "this" or isinstance(parent, exp.Distinct)
        elif isinstance(parent, exp.Cast):
            chooses = parent.to.is_type("struct", "array")
        else:
            picks = key != "this" and isinstance(parent, exp.ArgMax | exp.ArgMin | exp.Nullif)
            chooses = isinstance(parent, exp.Func) and called(parent, lowerer) in _CHOOSE and not picks
        if not chooses:
            return False
        operand = parent
    return True


def dotted(node: exp.Expr, lowerer: Lowerer) -> Names:
    """The parts of a column's name, with any struct fields. Empty for anything else."""
    if type(node) is exp.Column:
        parts = tuple(map(lowerer.name, node.parts))
        return parts if all(parts) else ()
    fields: list[exp.Expr] = []
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier | exp.Star):
        fields.append(node.expression)
        node = node.this
        while isinstance(node, exp.Paren):
            node = node.this
    if not isinstance(node, exp.Column):
        return ()
    parts = lowerer.names([*node.parts, *reversed(fields)])
    return parts if all(parts) else ()


def _operand(node: exp.Expr, functions: tuple[str, ...], lowerer: Lowerer) -> Operand | None:
    if type(node) is exp.Column or isinstance(node, exp.Column | exp.Dot):
        if not (parts := dotted(node, lowerer)):
            return _field_access(node, functions, lowerer)
        if len(parts) == 1 and (scalar := lowerer.scalars.get(parts[0].lower())):
            others = {name: one for name, one in lowerer.scalars.items() if one is not scalar}
            value = expression(
                exp.Paren(this=scalar.copy()), replace(lowerer, scalars=others), with_text=True
            )
            return FieldAccess(value, (), functions)
        return Reference(parts, functions)
    if isinstance(node, exp.Query | exp.Values):
        first = node.unnest()
        while isinstance(first, exp.SetOperation):
            first = first.this.unnest()
        as_struct = first.args.get("kind") in ("STRUCT", "VALUE")
        return Nested(lowerer.query(node), functions, False, isinstance(node.parent, exp.Exists), as_struct)
    is_call = isinstance(node, exp.Anonymous) and node.name.upper() in ("NAMED_STRUCT", "STRUCT_PACK")
    if is_call or (isinstance(node, exp.Struct) and lowerer.dialect != "snowflake"):
        return Struct(lowerer.struct_fields(node, lowerer), functions)
    if isinstance(node, exp.PositionalColumn):
        return Reference((POSITION + node.name,), functions)
    if isinstance(node, exp.Columns) or (isinstance(node, exp.Star) and node.args.get("except_")):
        picked = node.copy()
        picked.set("unpack", None)
        return Struct(lowerer.struct_fields(exp.Struct(expressions=[picked]), lowerer), functions)
    if isinstance(node, exp.Star):
        return Reference(("*",), functions)
    if isinstance(node, exp.Table):
        is_model = node.arg_key == "this" and isinstance(node.parent, exp.Predict | exp.MLForecast)
        return Nested(Select(()) if is_model else lowerer.query(node), functions)
    if isinstance(node, exp.Anonymous) and node.name.upper() == "VALUES" and node.find(exp.Identifier):
        return Reference((INCOMING, lowerer.name(node.expressions[0])), functions)
    return None


def _field_access(node: exp.Expr, functions: tuple[str, ...], lowerer: Lowerer) -> FieldAccess | None:
    path = []
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        path.append(lowerer.name(node.expression))
        node = node.this
    if not path or isinstance(node, exp.Identifier | exp.Var):
        return None
    return FieldAccess(expression(node, lowerer, with_text=True), tuple(reversed(path)), functions)


def _is_no_column(node: exp.Expr, parts: Names, lowerer: Lowerer) -> bool:
    if parts[-1].lower() in _PSEUDO_COLUMNS:
        return True
    if parts[-1] == "*":
        counted = node.parent.parent if isinstance(node.parent, exp.Distinct) else node.parent
        return isinstance(counted, exp.Count | exp.Dot)
    is_user = parts[0].lower() == "user" and lowerer.dialect in ("oracle", "postgres", "tsql", "teradata")
    if len(parts) == 1 and (is_user or parts[0].lower() in _NILADIC):
        return not node.this.args.get("quoted")
    if len(parts) == 1 and parts[0].lower() in _OF_HIERARCHIES:
        return "CONNECT BY" in lowerer.text.upper()
    special = parts[0][0] in "@$" and not parts[0][1:].isdigit()
    return parts[-1] == UNKNOWN or special or (len(parts) > 1 and parts[-1].lower() == "nextval")


def _reveal_receiver(call: exp.Dot) -> None:
    """DuckDB's `name.lower()` is `lower(name)`."""
    path = [call.this] if isinstance(call.this, exp.Identifier) else list(call.this.flatten())
    if len(path) <= 4 and all(isinstance(part, exp.Identifier) for part in path):
        known = call.expression.name.upper() in Dialect.get_or_raise("duckdb").parser_class.FUNCTIONS
        if known and path[-1].name.lower() not in ("main", "pg_catalog"):
            call.set(
                "this", exp.Column(**dict(zip(("this", "table", "db", "catalog"), path[::-1], strict=False)))
            )


def _hide_loop_variable(loop: exp.Comprehension) -> None:
    for column in list(loop.find_all(exp.Column)):
        if column.parts[0].name.lower() == loop.expression.name.lower() and column.arg_key != "iterator":
            column.replace(exp.Var(this=column.name))


def called(node: exp.Func, lowerer: Lowerer) -> str:
    """A function's name as it was written, where sqlglot kept its place."""
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
        return node.name.lower().removeprefix(CALL).removeprefix(METHOD)
    start, end = node.meta.get("start"), node.meta.get("end")
    if start is not None and end is not None and (name := lowerer.text[start : end + 1]).isidentifier():
        return name.lower()
    return "" if isinstance(node, _NOT_CALLS) else node.sql_name().lower()


def _named_windows(window: exp.Expr, lowerer: Lowerer) -> Iterator[exp.Expr]:
    seen = set()
    while (name := window.alias.lower()) in lowerer.windows and name not in seen:
        seen.add(name)
        window = lowerer.windows[name]
        yield from window.copy().iter_expressions()


def _compared(
    comparing: list[exp.Expr], nodes: list[exp.Expr]
) -> tuple[tuple[tuple[int, str], ...], tuple[tuple[int, str, int], ...]]:
    positions = {id(node): index for index, node in enumerate(nodes)}

    def position(side: exp.Expr | None) -> int | None:
        while id(side) not in positions and isinstance(side, exp.Paren | exp.Cast | exp.Collate | exp.Any):
            side = side.this
        return positions.get(id(side))

    comparisons, pairs = [], []
    for node in comparing:
        operator = _OPERATORS[type(node)]
        if isinstance(node, exp.Is) and not isinstance(node.expression, exp.Null):
            operator = "="
        if node.args.get("negate") or isinstance(node.parent, exp.Not):
            operator = _NEGATED.get(operator, operator)
        left, right = position(node.this), position(node.args.get("expression") or node.args.get("query"))
        if left is not None and right is not None:
            pairs.append((left, operator, right))
        elif left is not None:
            comparisons.append((left, operator))
        elif right is not None:
            comparisons.append((right, _MIRRORED.get(operator, operator)))
    return tuple(dict.fromkeys(comparisons)), tuple(pairs)


def _text(root: exp.Expr, operands: list[exp.Expr], lowerer: Lowerer) -> str:
    for index, node in enumerate(operands):
        node.replace(exp.Column(this=exp.Identifier(this=f"__slot{index}__", quoted=False)))
    return _SLOT_WORD.sub(rf"{SLOT}\1{SLOT}", written(root, lowerer.dialect).replace(SLOT, ""))

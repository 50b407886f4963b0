"""The real columns that flow into an expression, and the uses that it makes of them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce

from governance_assets.sql.ir import (
    SLOT,
    Expression,
    FieldAccess,
    Name,
    Nested,
    Operand,
    Output,
    Query,
    Reference,
    Star,
    Struct,
    spelling_of,
)
from governance_assets.sql.relation import (
    Field,
    Flow,
    Relation,
    flows_of,
    joined,
    loose,
    mapped,
    member,
    merged,
    struct_of,
    widened,
)
from governance_assets.sql.resolving.scope import Scope
from governance_assets.sql.resolving.usage_builder import UsageBuilder, copies
from governance_assets.sql.tokens import SPARK
from governance_assets.sql.usage import Predicate

MAX_EXPRESSION = 2000
"""Characters. Beyond it, earlier steps are shown by their names."""
_SLOTS = re.compile(rf"{SLOT}(\d+){SLOT}")
_CALL = re.compile(r"[\w.$]+(?:\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))?")
_LATERAL_ALIASES = SPARK - {"hive", "spark2"} | {
    "snowflake",
    "redshift",
    "duckdb",
    "clickhouse",
    "teradata",
    "",
}
_ROW_FUNCTIONS = frozenset({"to_json", "to_jsonb", "row_to_json", "json_agg", "jsonb_agg", "to_json_string"})
_MAX_FUNCTIONS = 64
_NOTHING = Field("")


@dataclass(frozen=True)
class Resolver:
    found: UsageBuilder
    rule: Callable[[Query, Scope, "Resolver"], Relation]
    project: Callable[[Iterable[Output | Star], Scope, "Resolver", str], Relation]

    def rows(self, query: Query, scope: Scope) -> Relation:
        return self.rule(query, scope, self)

    def value(self, expression: Expression, scope: Scope, clause: str, name: Name = "") -> Field:
        fields = self.uses(expression, scope, clause)
        return _composed(expression, fields, name) if expression.text else joined(name, fields)

    def uses(self, expression: Expression, scope: Scope, clause: str) -> list[Field]:
        """Records what an expression uses, and returns what each of its operands stands for."""
        found = self.found
        fields = [self._operand(operand, scope, clause) for operand in expression.operands]
        found.functions.update((name, clause) for name in expression.calls)
        tests = list(expression.comparisons)
        for left, operator, right in expression.pairs:
            a, b = expression.operands[left], expression.operands[right]
            if operator in ("=", "in") and clause in ("join", "where") and not _same_row(a, b, scope):
                found.equate(fields[left], fields[right])
                if isinstance(b, Reference):
                    continue
            tests.append((left, operator))
        for index, operator in tests:
            if isinstance(expression.operands[index], Reference):
                found.predicates.update(Predicate(c, operator, clause) for c in copies(fields[index]))
        return fields

    def _operand(self, operand: Operand, scope: Scope, clause: str) -> Field:
        if isinstance(operand, Reference):
            return self._column(operand, scope, clause)
        if isinstance(operand, FieldAccess):
            return reduce(member, operand.path, self.value(operand.value, scope, clause))
        if isinstance(operand, Struct):
            # A field's name is no alias that later outputs can use.
            inner = replace(scope, defines_aliases=False)
            return _struct(self.project(operand.fields, inner, self, clause))
        relation = self.rows(operand.query, scope)
        if operand.only_tested:
            return _NOTHING
        if len(relation) == 1 and isinstance(relation[0], Field) and not operand.as_struct:
            return relation[0]
        return _struct(relation) if operand.as_struct else struct_of(relation)

    def _column(self, operand: Reference, scope: Scope, clause: str) -> Field:
        parts, dialect = operand.parts, self.found.context.dialect
        if parts[0].startswith("@"):
            return scope.variable(parts[0]) or _NOTHING
        if len(parts) == 1 and (dialect == "bigquery" or _ROW_FUNCTIONS.intersection(operand.functions[:1])):
            is_row = (
                scope.source(parts)
                and not scope.has_column(parts[0])
                and loose(parts[0]) not in scope.aliases
            )
            parts = (*parts, "*") if is_row else parts
        early = clause in ("group_by", "having") or dialect in _LATERAL_ALIASES
        field = scope.find(parts, "first" if clause == "order_by" else "early" if early else "last")
        if field is None:
            self.found.ambiguous.add(_as_written(operand))
            return scope.untraced(parts)
        if field.name:
            self.found.use(field, clause)
        elif field.members:
            self.found.take(field.members, as_row=True)
            written = _as_written(operand)
            return field._replace(flows=tuple(flow._replace(expression=written) for flow in field.flows))
        return field


def _struct(members: Relation) -> Field:
    def wrapped(flow: Flow, name: Name) -> Flow:
        inner = f"{flow.expression} AS {spelling_of(name)}" if name else flow.expression
        text = f"STRUCT({inner})" if len(inner) < MAX_EXPRESSION else "STRUCT(...)"
        return Flow(flow.source, text, (*flow.functions, "struct")[-_MAX_FUNCTIONS:], False, flow.gap)

    flows = (
        wrapped(f, item.name if isinstance(item, Field) else "")
        for item in members
        for f in flows_of((item,))
    )
    return Field("", merged(flows), members)


def _same_row(a: Operand, b: Operand, scope: Scope) -> bool:
    if not isinstance(a, Reference) or not isinstance(b, Reference):
        return False
    if sum(len(visible.sources) for visible in scope.outwards()) < 2:
        return True
    if len(a.parts) == len(b.parts) == 1:
        return any(bound.named(a.parts[0]) and bound.named(b.parts[0]) for bound in scope.sources)
    return list(map(loose, a.parts[:-1])) == list(map(loose, b.parts[:-1]))


def _composed(expression: Expression, fields: list[Field], name: Name) -> Field:
    """Each operand's flows, one step longer."""
    pieces = _SLOTS.split(expression.text)
    names = [_as_written(operand) for operand in expression.operands]
    steps = [_step(field.flows[0]) if field.flows else own for field, own in zip(fields, names, strict=True)]

    def text(shown: list[str]) -> str:
        whole = "".join(shown[int(piece)] if index % 2 else piece for index, piece in enumerate(pieces))
        if len(whole) <= MAX_EXPRESSION:
            return whole
        return whole[:MAX_EXPRESSION] + "..." if shown is names else text(names)

    usual = text(steps)

    def longer(index: int, flow: Flow) -> Flow:
        # The branches of a UNION reach one operand by different steps.
        other = flow.expression != fields[index].flows[0].expression and len(usual) < MAX_EXPRESSION
        shown = text([*steps[:index], _step(flow), *steps[index + 1 :]]) if other else usual
        functions = (flow.functions + expression.operands[index].functions)[-_MAX_FUNCTIONS:]
        return Flow(flow.source, shown, functions, False, flow.gap)

    kept = [index for index, operand in enumerate(expression.operands) if operand.kept]
    if not any(fields[index].members for index in kept):
        return Field(name, merged(longer(i, flow) for i, field in enumerate(fields) for flow in field.flows))
    chosen = joined(
        name, [mapped(fields[i], partial(longer, i)) if fields[i].flows else fields[i] for i in kept]
    )
    others = (longer(i, flow) for i, field in enumerate(fields) if i not in kept for flow in field.flows)
    return widened(chosen, tuple(map(_as_filter, others)))


def _as_filter(flow: Flow) -> Flow:
    """A condition that chooses between whole rows filters them: its value is in none of their fields."""
    return flow._replace(functions=tuple("(filter)" if f == "(condition)" else f for f in flow.functions))


def _step(flow: Flow) -> str:
    return flow.expression if flow.copied or _CALL.fullmatch(flow.expression) else f"({flow.expression})"


def _as_written(operand: Operand) -> str:
    if isinstance(operand, Reference):
        return ".".join(map(spelling_of, operand.parts))
    return "(SELECT ...)" if isinstance(operand, Nested) else "..."

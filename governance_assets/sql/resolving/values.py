"""The real columns that flow into an expression, and the uses that it makes of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from governance_assets.sql.ir import SLOT, Expression, Nested, Query, Reference, spelling_of
from governance_assets.sql.relation import Field, Flow, Relation, loose, merged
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

    def rows(self, query: Query, scope: Scope) -> Relation:
        return self.rule(query, scope, self)

    def value(self, expression: Expression, scope: Scope, clause: str) -> tuple[Flow, ...]:
        fields = self.uses(expression, scope, clause)
        if not expression.text:
            return fields[0].flows if len(fields) == 1 else merged(f for field in fields for f in field.flows)
        return merged(_composed(expression, fields))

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

    def _operand(self, operand: Reference | Nested, scope: Scope, clause: str) -> Field:
        if isinstance(operand, Nested):
            relation = self.rows(operand.query, scope)
            return (
                _NOTHING if operand.only_tested else Field("", merged(f for c in relation for f in c.flows))
            )
        parts = operand.parts
        if len(parts) == 1 and _ROW_FUNCTIONS.intersection(operand.functions[:1]):
            row = scope.source(parts)
            parts = (*parts, "*") if row and not row.named(parts[0]) else parts
        early = clause in ("group_by", "having") or self.found.context.dialect in _LATERAL_ALIASES
        field = scope.find(parts, "first" if clause == "order_by" else "early" if early else "last")
        if field is None:
            self.found.ambiguous.add(_as_written(operand))
            return _NOTHING
        if field.name:
            if len(parts) > 1 and loose(parts[-1]) != (name := loose(field.name)):
                position = next((index for index, part in enumerate(parts) if loose(part) == name), 0)
                field = self.found.within(field, parts[position + 1 :])
            self.found.use(field, clause)
        return field


def _same_row(a: Reference | Nested, b: Reference | Nested, scope: Scope) -> bool:
    if isinstance(a, Nested) or isinstance(b, Nested):
        return False
    if sum(len(visible.sources) for visible in scope.outwards()) < 2:
        return True
    if len(a.parts) == len(b.parts) == 1:
        return any(bound.named(a.parts[0]) and bound.named(b.parts[0]) for bound in scope.sources)
    return list(map(loose, a.parts[:-1])) == list(map(loose, b.parts[:-1]))


def _composed(expression: Expression, fields: list[Field]) -> list[Flow]:
    """Each operand's flows, one step longer."""
    pieces = _SLOTS.split(expression.text)
    names = [_as_written(operand) for operand in expression.operands]
    steps = [
        _step(field.flows[0]) if field.flows else name for field, name in zip(fields, names, strict=True)
    ]

    def text(shown: list[str]) -> str:
        whole = "".join(shown[int(piece)] if index % 2 else piece for index, piece in enumerate(pieces))
        if len(whole) <= MAX_EXPRESSION:
            return whole
        return whole[:MAX_EXPRESSION] + "..." if shown is names else text(names)

    usual = text(steps)
    flows = []
    for index, (operand, field) in enumerate(zip(expression.operands, fields, strict=True)):
        for flow in field.flows:
            # The branches of a UNION reach one operand by different steps.
            other = flow.expression != field.flows[0].expression and len(usual) < MAX_EXPRESSION
            shown = text([*steps[:index], _step(flow), *steps[index + 1 :]]) if other else usual
            functions = (flow.functions + operand.functions)[-_MAX_FUNCTIONS:]
            flows.append(Flow(flow.source, shown, functions, False, loose(operand.member)))
    return flows


def _step(flow: Flow) -> str:
    return flow.expression if flow.copied or _CALL.fullmatch(flow.expression) else f"({flow.expression})"


def _as_written(operand: Reference | Nested) -> str:
    return ".".join(map(spelling_of, operand.parts)) if isinstance(operand, Reference) else "(SELECT ...)"

"""What the statement so far rules out, so that a suggestion leaves it valid."""

import re

from governance_assets.catalog.assist.completion_context import CompletionContext
from governance_assets.catalog.assist.schema import Column, Table
from governance_assets.catalog.assist.scope import Bound
from governance_assets.sql.outline import AGGREGATES

_OF_NUMBERS = frozenset({"SUM", "AVG", "ROUND", "STDDEV", "STDEV", "VAR", "VARIANCE", "ABS"})
_OF_TEXT = frozenset({"LOWER", "UPPER", "TRIM", "LEN"})
_NO_NUMBER = re.compile("char|text|string|date|time|bool|uuid|identifier|json")
_NO_TEXT = re.compile("int|numeric|decimal|number|float|double|real|bool|bit|date|time")


def is_aggregating(at: CompletionContext) -> bool:
    block, tokens = at.scope.block, at.cursor.tokens
    has_window = any(token.tag == "OVER" for start, end in block.outputs for token in tokens[start:end])
    calls = any(name in AGGREGATES and clause == "select" for name, clause, _ in block.calls)
    return "group_by" in block.clauses or (calls and not has_window)


def lacks_grouping(at: CompletionContext) -> bool:
    """Whether it aggregates, selects plain columns too, and has no GROUP BY yet."""
    block = at.scope.block
    is_mixed = any(use.reference.clause == "select" and not use.reference.aggregated for use in at.scope.uses)
    return is_mixed and "group_by" not in block.clauses and is_aggregating(at)


def may_stand_here(at: CompletionContext, bound: Bound, column: Column) -> bool:
    place = at.cursor.place
    if at.cursor.before() == "(":
        wrong = (
            _NO_NUMBER if place.function in _OF_NUMBERS else _NO_TEXT if place.function in _OF_TEXT else None
        )
        if wrong and wrong.search(column.type) and not at.cursor.typed:
            return False
    if place.clause not in ("having", "order_by") or place.function in AGGREGATES or not is_aggregating(at):
        return True
    # What is selected plainly is grouped too, perhaps by its position or its alias.
    return any(
        use.bound is bound
        and use.column is column
        and _stands_alone(at, use.reference.start, use.reference.end)
        for use in at.scope.uses
        if use.reference.clause in ("group_by", "select") and not use.reference.aggregated
    )


def made_ambiguous(at: CompletionContext, table: Table) -> list[str]:
    """The columns that are written bare, and that this table has too."""
    bare = (use.column.name for use in at.scope.uses if not use.reference.qualifier)
    return [name for name in dict.fromkeys(bare) if name.lower() in table.columns]


def _stands_alone(at: CompletionContext, start: int, end: int) -> bool:
    tokens = at.cursor.tokens
    return tokens[start - 1].tag in ("SELECT", "DISTINCT", "BY", ",") and tokens[end].tag not in (
        "+",
        "-",
        "*",
        "/",
        "||",
        ")",
    )

"""Comparisons with the literals that are common for a column."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.quoting import value_text
from governance_assets.catalog.assist.schema import Column
from governance_assets.catalog.assist.scope import Use

_SAME = {"!=": "<>", "IN": "=", "ILIKE": "LIKE"}
_OPERATORS = frozenset({"=", "<>", "<", ">", "<=", ">=", "LIKE", *_SAME})
_MOST_VALUES = 200


class Literal(NamedTuple):
    operator: str
    value: str
    people: int
    shapes: int


Literals = Mapping[str, Sequence[Literal]]


def predicates(
    at: CompletionContext, columns: Iterable[Candidate], literals: Literals
) -> Iterator[Candidate]:
    """Each column with its two commonest comparisons."""
    written = " ".join(token.text.lower() for token in at.cursor.tokens)
    for candidate in columns:
        for column in candidate.assets:
            for one in _comparisons(at, column, literals)[:2] if isinstance(column, Column) else ():
                if f"{column.name} {one.text}".lower() not in written:
                    text, confidence = f"{candidate.text} {one.text}", candidate.confidence * one.confidence
                    yield replace(one, text=text, confidence=confidence)


def operators(at: CompletionContext, literals: Literals) -> Iterator[Candidate]:
    """What follows a column that stands alone."""
    if use := _ending_at(at, at.cursor.place.start):
        yield from (one for one in _comparisons(at, use.column, literals) if at.fit(one.text) == 1)
        total = at.history.count(f"{at.cursor.place.clause}:{use.column}")
        for order, operator in enumerate(
            ("=", "IN", ">", ">=", "<", "<=", "<>", "LIKE", "BETWEEN", "IS NULL")
        ):
            label = f"predicate:{use.column} {operator}"
            share = min((at.history.count(label) + 0.4 / (order + 1)) / (total + 1), 0.99)
            if at.fit(operator) == 1:
                yield Candidate(at.keyword(operator), "keyword", share, (), label, (use.column.table,))


def compared(at: CompletionContext) -> tuple[Use, str] | None:
    """The column and the operator before the cursor, as in `status = ` and `status IN ('a', `."""
    tokens, index = at.cursor.tokens, at.cursor.place.start - 1
    if at.cursor.place.function == "IN":
        index = max(i for i in range(index + 1) if tokens[i].tag == "IN")
    if index < 1 or (tag := tokens[index].tag) not in _OPERATORS:
        return None
    use = _ending_at(at, index - (tokens[index - 1].tag == "NOT"))
    return (use, _SAME.get(tag, tag)) if use else None


def values(at: CompletionContext, use: Use, operator: str, literals: Literals) -> Iterator[Candidate]:
    known = literals.get(use.column.uid, ())[:_MOST_VALUES]
    listed = {token.text for token in at.cursor.tokens[use.reference.end : at.cursor.place.start]}
    total = sum(one.people + one.shapes for one in known) + 2
    for one in known:
        text, fit = value_text(one.value, at.dialect), at.fit(one.value.strip("'"))
        comparable = (one.operator == "LIKE") == (operator == "LIKE")
        if fit and comparable and text not in listed and (text[0] == "'" or not at.cursor.quote):
            share = (one.people + one.shapes) / total * (1 if one.operator == operator else 0.3)
            yield Candidate(text, "literal", fit * share, (use.column,), reasons=(_reason(use.column, one),))


def _comparisons(at: CompletionContext, column: Column, literals: Literals) -> list[Candidate]:
    known = literals.get(column.uid, ())[:_MOST_VALUES]
    total = sum(one.people + one.shapes for one in known) + 2
    return [
        Candidate(
            f"{at.keyword(one.operator)} {value_text(one.value, at.dialect)}",
            "predicate",
            (one.people + one.shapes) / total,
            (column,),
            reasons=(_reason(column, one),),
        )
        for one in known[: at.top]
    ]


def _ending_at(at: CompletionContext, index: int) -> Use | None:
    return next((use for use in at.scope.uses if use.reference.end == index), None)


def _reason(column: Column, literal: Literal) -> str:
    count, nouns = max((literal.people, ("person", "people")), (literal.shapes, ("query", "queries")))
    return f"{count} {nouns[count != 1]} used {column.name} {literal.operator} {literal.value}"

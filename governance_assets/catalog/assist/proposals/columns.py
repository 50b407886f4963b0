"""Columns of the sources in reach, and the select list's own items in GROUP BY and ORDER BY."""

import re
from collections import Counter
from collections.abc import Iterator

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.quoting import table_text
from governance_assets.catalog.assist.schema import Column, Table
from governance_assets.catalog.assist.scope import Bound
from governance_assets.catalog.assist.validity import may_stand_here
from governance_assets.catalog.assist.votes import ballot, log_odds
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import TableName
from governance_assets.sql.outline import AGGREGATES, CURSOR, Source
from governance_assets.sql.tokens import scan, unquoted

_LISTS = ("select", "group_by", "order_by", "set", "into")
_TIME, _TEXT = re.compile("date|time"), re.compile("char|text|string")
_CLAUSES = ("select", "where", "join", "group_by", "order_by")


def columns(at: CompletionContext) -> Iterator[Candidate]:
    scope, place = at.scope, at.cursor.place
    if place.qualifiers:
        key = unquoted(place.qualifiers[-1]).lower()
        reach = [one for one in (*scope.bound, *scope.outer) if one.source.key == key][:1]
        if not reach and not scope.bound:
            reach = [Bound(one := Source(place.qualifiers, 0), scope.table_of(one))]
    elif place.clause == "join":
        reach = [one for one in scope.bound if one.source.start < place.start]
    elif place.clause in ("set", "into") and at.cursor.before() in ("SET", ",", "("):
        reach = scope.bound[:1]
    else:
        reach = [*scope.bound, *(scope.outer if place.clause == "where" else ())]
        if not reach and "from" not in scope.block.clauses:
            reach = _likely_sources(at)
    listed = place.clause in _LISTS and at.cursor.before(1) in ("SELECT", "DISTINCT", "BY", "SET", ",")
    listed = (listed and not place.function) or place.clause == "into"
    taken = _listed(at) if listed else set()
    for bound in reach:
        # Before there is a FROM, a bare name could turn ambiguous with the first join.
        several = len(reach) > 1 or bound.source.alias is not None or not scope.bound
        qualified = several and not place.qualifiers and place.clause not in ("set", "into")
        found = _of_table(at, bound, bound.table) if bound.table else _of_subquery(at, bound)
        for key, candidate in found:
            if not {(bound.source.key, key), ("", key)} & taken:
                if qualified and bound.source.label:
                    candidate.text = f"{bound.source.label.text}.{candidate.text}"
                candidate.confidence *= 1 if bound in scope.bound or place.qualifiers else 0.3
                yield candidate
    if listed and not place.qualifiers and place.clause in ("group_by", "order_by"):
        yield from _selected(at, taken)


def _likely_sources(at: CompletionContext) -> list[Bound]:
    """The tables that the select list names already, or else the most used."""
    qualifiers = dict.fromkeys(one.qualifier for one in at.scope.block.references if one.qualifier)
    named = [
        table for name in qualifiers if (table := at.schema.table(TableName.parse(name), Context(at.dialect)))
    ]
    return [
        Bound(
            Source(tuple(scan(table_text(table, at.dialect, "", len(table.name.parts) - 1), at.dialect)), 0),
            table,
        )
        for table in named or at.history.popular[:3]
    ]


def _listed(at: CompletionContext) -> set[tuple[str, str]]:
    """The names that are items of this clause's list already."""
    tokens = at.cursor.tokens
    return {
        (one.qualifier, one.name)
        for one in at.scope.block.references
        if one.clause == at.cursor.place.clause
        and not one.aggregated
        and (one.clause == "into" or tokens[one.start - 1].tag != "(")
    }


def _fit(at: CompletionContext, bound: Bound, name: str) -> float:
    return max(at.fit(name), 0 if at.cursor.place.qualifiers else 0.5 * at.fit(bound.source.key))


def _of_table(at: CompletionContext, bound: Bound, table: Table) -> Iterator[tuple[str, Candidate]]:
    clause, history = at.cursor.place.clause, at.history
    examples = at.examples(table)
    votes = ballot(examples, clause, at.likeness)
    reads = history.count(f"table:{table}")
    ours = {(use.column, use.reference.clause) for use in at.scope.uses if use.bound is bound}
    whole = {span[0] for span in _expressions(at) if _is_plain(at, *span)} if clause == "group_by" else set()
    loose = {use.column for use in at.scope.uses if use.bound is bound and use.reference.start in whole}
    # How often a column that is selected, or joined on, turns up in this clause too.
    seen: Counter[tuple[Column, str]] = Counter()
    also: Counter[tuple[Column, str]] = Counter()
    for example in examples if ours else ():
        if voted := example.traits.get(clause):
            for use in ours:
                if use[0] in example.traits.get(use[1], ()):
                    seen[use] += 1
                    also[use] += use[0] in voted
    prior = min(2 / (len(table.columns) + 1), 0.3)
    for key, column in table.columns.items():
        if not (fit := _fit(at, bound, column.name)) or not may_stand_here(at, bound, column):
            continue
        name = str(column)
        signs = votes.signs(column, prior)
        anywhere = max(history.count(f"{one}:{name}") for one in _CLAUSES)
        signs |= {
            "anywhere": log_odds(min((anywhere + prior) / (reads + 1), 1)),
            "key": column.is_key,
            "time": bool(_TIME.search(column.type)),
            "text": bool(_TEXT.search(column.type)),
            "early": 1 / max(column.position, 1),
            "first_source": bool(at.scope.bound) and bound is at.scope.bound[0],
            "ungrouped": column in loose,
        }
        for other in _CLAUSES:
            if (use := (column, other)) in ours and other != clause:
                signs[f"in_{other}"] = 1
                signs[f"after_{other}"] = log_odds((also[use] + 0.5) / (seen[use] + 2)) - signs["popular"]
        reasons = ("it is selected, and not aggregated",) * (column in loose)
        kind = "grouping" if clause == "group_by" else "column"
        text = at.written(bound, column, qualified=False)
        candidate = Candidate(text, kind, fit, (column,), f"{clause}:{name}", (table,), reasons)
        at.weigh(candidate, clause, signs)
        if clause == "group_by":
            # The query is not valid without it, whatever others did.
            candidate.confidence = 0.85 * fit * (column in loose) + candidate.confidence * (
                0.14 if column in loose else 0.8
            )
        elif clause in ("where", "having") and (column, clause) in ours and at.cursor.before() != "OR":
            candidate.confidence *= 0.3
        yield key, candidate


def _of_subquery(at: CompletionContext, bound: Bound) -> Iterator[tuple[str, Candidate]]:
    fields, grouping = at.scope.fields(bound), at.cursor.place.clause == "group_by"
    loose = {at.cursor.tokens[end - 1].text.lower() for s, end in _expressions(at) if _is_plain(at, s, end)}
    for key, (name, column) in fields.items():
        if fit := _fit(at, bound, name.name if isinstance(name, Column) else unquoted(name)):
            likely = 0.95 if grouping and key in loose else min(2 / (len(fields) + 1), 0.5)
            reason = f"{bound.source.key or 'the subquery'} gives it"
            text, assets = at.written(bound, name, qualified=False), (column,) if column else ()
            yield (
                key,
                Candidate(
                    text, "grouping" if grouping else "column", fit * likely, assets, reasons=(reason,)
                ),
            )


def _expressions(at: CompletionContext) -> Iterator[tuple[int, int]]:
    """The items of the select list, without their aliases and the words before the first."""
    tokens = at.cursor.tokens
    for start, end in at.scope.block.outputs:
        if at.scope.alias_of(start, end):
            end -= 1 + (tokens[end - 2].tag == "AS")
        while start < end and tokens[start].tag in ("DISTINCT", "ALL", "TOP"):
            start += (
                1
                if tokens[start].tag != "TOP"
                else 4
                if start + 1 < end and tokens[start + 1].tag == "("
                else 2
            )
        if start < end:
            yield start, end


def _is_plain(at: CompletionContext, start: int, end: int) -> bool:
    return all(token.tag == "." for token in at.cursor.tokens[start + 1 : end : 2]) and (end - start) % 2 == 1


def _selected(at: CompletionContext, taken: set[tuple[str, str]]) -> Iterator[Candidate]:
    tokens, block = at.cursor.tokens, at.scope.block
    if at.cursor.place.clause == "order_by":
        for alias in at.scope.aliases():
            if ("", unquoted(alias).lower()) not in taken and (fit := at.fit(unquoted(alias))):
                yield Candidate(alias.text, "column", 0.45 * fit, reasons=("the select list defines it",))
        return
    group = max(index for index in range(at.cursor.place.start) if tokens[index].tag == "GROUP")
    grouped = " ".join(token.text.lower() for token in tokens[group:])
    for start, end in _expressions(at):
        names = [one for one in block.references if start <= one.start < end and not one.aggregated]
        uses = [use for use in at.scope.uses if use.reference in names]
        tags = {token.tag for token in tokens[start:end]}
        if _is_plain(at, start, end) or not names or CURSOR in tags:
            continue
        if tags & {"OVER", "SELECT"} or any(start <= i < end and f in AGGREGATES for f, _, i in block.calls):
            # It cannot be grouped by as a whole, but what it does not aggregate must be.
            offers = [(u.reference.start, u.reference.end, [u]) for u in uses]
            offers = [o for o in offers if (o[2][0].reference.qualifier, o[2][0].reference.name) not in taken]
        elif " ".join(token.text.lower() for token in tokens[start:end]) not in grouped:
            offers = [(start, end, uses)]
        else:
            continue
        for first, last, used in offers:
            text = at.sql[tokens[first].start : tokens[last - 1].end]
            if fit := at.fit(text, *(use.column.name for use in used)):
                assets = tuple(dict.fromkeys(use.column for use in used))
                yield Candidate(
                    text, "grouping", 0.9 * fit, assets, reasons=("it is selected, and not aggregated",)
                )

"""Which kinds of thing are valid at the cursor."""

from collections.abc import Iterator
from dataclasses import replace

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.proposals import predicates, words
from governance_assets.catalog.assist.proposals.bridges import bridged_joins
from governance_assets.catalog.assist.proposals.columns import columns
from governance_assets.catalog.assist.proposals.joins import joins
from governance_assets.catalog.assist.proposals.tables import tables
from governance_assets.sql.outline import CURSOR
from governance_assets.sql.tokens import DOUBLE_QUOTES_STRINGS

_BEGIN_A_CONDITION = ("WHERE", "ON", "AND", "OR", "NOT", "HAVING", "WHEN")


def propose(at: CompletionContext, literals: predicates.Literals) -> Iterator[Candidate]:
    cursor, place = at.cursor, at.cursor.place
    comparison = None if place.qualifiers else predicates.compared(at)
    in_string = cursor.quote == "'" or (cursor.quote == '"' and at.dialect in DOUBLE_QUOTES_STRINGS)
    if in_string or (cursor.typed[:1].isdigit() and not cursor.quote):
        yield from predicates.values(at, *comparison, literals) if comparison else ()
    elif place.wants_table:
        yield from tables(at)
    elif cursor.before() in ("AS", "::"):
        return
    elif (forced := words.completions(at)) is not None:
        yield from forced
    elif place.clause == "with":
        yield from [Candidate("SELECT", "keyword", 0.8)] * (cursor.before() == ")" and at.fit("SELECT") == 1)
    elif cursor.follows_value:
        yield from _after_value(at, literals)
    elif place.clause not in ("from", "limit"):
        if comparison:
            yield from predicates.values(at, *comparison, literals)
        yield from _operands(at, literals)


def _after_value(at: CompletionContext, literals: predicates.Literals) -> Iterator[Candidate]:
    place, tokens = at.cursor.place, at.cursor.tokens
    if place.clause in ("where", "having", "join"):
        last = next((r for r in at.scope.block.references if r.end == place.start), None)
        if last and tokens[last.start - 1].tag in (*_BEGIN_A_CONDITION, "("):
            yield from predicates.operators(at, literals)
            return
    written = [one.source.start for one in at.scope.bound if one.source.start < place.start]
    if place.clause == "from" and written and _needs_condition(at, written[-1]):
        if at.fit("ON") == 1:
            on = at.keyword("ON")
            found = list(joins(replace(at, cursor=replace(at.cursor, typed=""))))
            yield from (replace(one, text=f"{on} {one.text}") for one in found)
            yield from (bridged := list(bridged_joins(at)))
            yield Candidate(on, "keyword", 0.1 if found or bridged else 0.9)
    else:
        yield from words.continuations(at)


def _needs_condition(at: CompletionContext, source: int) -> bool:
    before = [token.tag for token in at.cursor.tokens[max(source - 2, 0) : source]]
    return before[-1:] == ["JOIN"] and before[0] not in ("CROSS", "NATURAL")


def _operands(at: CompletionContext, literals: predicates.Literals) -> Iterator[Candidate]:
    cursor, place = at.cursor, at.cursor.place
    found = list(columns(at))
    opens = cursor.before() in _BEGIN_A_CONDITION or (cursor.before(), cursor.before(2)) in (
        ("(", word) for word in _BEGIN_A_CONDITION
    )
    # An operator that is already there leaves room for a column only.
    following = next(i for i in range(place.start, len(cursor.tokens)) if cursor.tokens[i].tag == CURSOR) + 1
    whole = opens and all(
        token.tag not in ("=", "<", ">", "<=", ">=", "<>", "!=", "IN", "IS", "LIKE", "BETWEEN")
        for token in cursor.tokens[following : following + 1]
    )
    if place.clause in ("join", "where") and not cursor.quote:
        conditions = list(_conditions(at, whole=whole))
        conditions += bridged_joins(at) if whole and cursor.before() == "ON" and not place.qualifiers else ()
        yield from conditions
        if place.clause == "join" and conditions:
            left = 1 - max(one.confidence for one in conditions)
            found = [replace(one, confidence=one.confidence * min(left, 0.2)) for one in found]
    if whole and place.clause in ("where", "having"):
        yield from predicates.predicates(at, found, literals)
    if cursor.before() in ("=", "<>", "!=", "<", ">", "<=", ">=", "LIKE") or place.function == "IN":
        # A column is seldom compared with another, and never with itself.
        left_side = [use.column for use in at.scope.uses if use.reference.end == place.start - 1]
        found = [
            replace(one, confidence=one.confidence / 20)
            for one in found
            if [*one.assets] != left_side or not left_side
        ]
    yield from found
    if not place.qualifiers and not cursor.quote and place.clause != "into":
        fewer = 0.1 if place.clause in ("join", "group_by") or (not opens and place.clause == "where") else 1
        yield from (replace(one, confidence=one.confidence * fewer) for one in words.functions(at))
        yield from words.in_expressions(at)
        if cursor.before() == "SELECT" and not cursor.typed:
            yield Candidate("*", "keyword", 0.1)
        elif cursor.before() == "(" and cursor.before(2) in ("COUNT", "COUNT_BIG") and not cursor.typed:
            yield Candidate("*", "keyword", 0.9, reasons=("it counts the rows",))


def _conditions(at: CompletionContext, *, whole: bool) -> Iterator[Candidate]:
    """Join conditions, less the part that is written already, as after `ON o.` or `ON o.customer_id = `."""
    place, tokens = at.cursor.place, at.cursor.tokens
    left = next((r for r in at.scope.block.references if r.end == place.start - 1), None)
    if whole and not place.qualifiers:
        yield from joins(at)
    elif whole or (left and at.cursor.before() == "="):
        first = left.start if left and not whole else place.start
        done = "".join(
            token.text for token in tokens[first : place.start + 2 * len(place.qualifiers)]
        ).lower()
        for one in joins(replace(at, cursor=replace(at.cursor, typed=""))):
            sides = one.text.split(" = ")
            for a, b in (sides, sides[::-1]) if len(sides) == 2 else ():
                if whole and a.lower().startswith(done + at.cursor.typed):
                    yield replace(one, text=f"{a[len(done) :]} = {b}")
                elif not whole and f"{a}={b}".lower().startswith(done + at.cursor.typed):
                    yield replace(one, text=f"{a}={b}"[len(done) :])

"""Functions and keywords."""

from collections.abc import Iterator
from itertools import islice

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.validity import is_aggregating, lacks_grouping, made_ambiguous
from governance_assets.catalog.assist.votes import Votes
from governance_assets.sql.outline import AGGREGATES
from governance_assets.sql.tokens import TSQL

_STANDARD = ("COUNT", "SUM", "AVG", "MIN", "MAX", "COALESCE", "CAST", "LOWER", "UPPER", "ROUND", "NULLIF")
_ORDER = ("select", "from", "join", "where", "group_by", "having", "order_by", "limit")
_OPENERS = {"where": "WHERE", "group_by": "GROUP BY", "having": "HAVING", "order_by": "ORDER BY"}
_WITHIN = {
    "select": {"AS": 0.2},
    "join": {"AND": 0.15},
    "where": {"AND": 0.45, "OR": 0.08},
    "having": {"AND": 0.2},
    "order_by": {"DESC": 0.55, "ASC": 0.1},
}
_COMPLETIONS = {
    "GROUP": ("BY",), "ORDER": ("BY",), "PARTITION": ("BY",), "IS": ("NULL", "NOT NULL"),
    "UNION": ("ALL", "SELECT"), "INSERT": ("INTO",), "DELETE": ("FROM",),
    **dict.fromkeys(("LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS"), ("JOIN",)),
    **dict.fromkeys(("EXCEPT", "INTERSECT"), ("SELECT",)),
}  # fmt: skip
_IN_EXPRESSIONS = ("CASE", "NOT", "NULL", "EXISTS", "SELECT", "DISTINCT", "WHEN", "THEN", "ELSE", "END")


def functions(at: CompletionContext) -> Iterator[Candidate]:
    clause = at.cursor.place.clause
    aspect = f"function:{clause}"
    # An empty name is the vote of a query that has the clause and calls nothing in it.
    voters = (one for one in at.nearby_examples() if clause in one.traits["clauses"])
    votes = Votes(((one, one.traits.get(aspect, frozenset({""}))) for one in voters), at.likeness)
    logged = map(str, votes.items) if at.dialect in ("", at.history.dialect) else ()
    aggregates = clause in ("select", "having", "order_by") and at.cursor.place.function not in AGGREGATES
    aggregates = aggregates and (clause != "order_by" or is_aggregating(at))
    for name in dict.fromkeys((*logged, *_STANDARD)):
        if name.isidentifier() and (aggregates or name not in AGGREGATES) and (fit := at.fit(name)):
            label, among = f"{aspect}:{name}", tuple(at.scope.tables)
            candidate = Candidate(at.keyword(name) + "(", "function", fit, (), label, among)
            yield at.weigh(candidate, "other", votes.signs(name, 0.02))


def completions(at: CompletionContext) -> list[Candidate] | None:
    """The few words that can stand here, or None if the choice is wider."""
    words = _COMPLETIONS.get(at.cursor.before())
    if not words and not at.scope.block.verb and not at.cursor.place.clause:
        words = ("SELECT", "WITH", "INSERT INTO", "UPDATE", "DELETE FROM")
    if not words:
        return None
    shares = [0.2**order for order in range(len(words))]
    return list(_offer(at, {word: share / sum(shares) for word, share in zip(words, shares, strict=True)}))


def in_expressions(at: CompletionContext) -> Iterator[Candidate]:
    return _offer(at, dict.fromkeys(_IN_EXPRESSIONS if at.cursor.typed else (), 0.02))


def continuations(at: CompletionContext) -> Iterator[Candidate]:
    """What may follow a whole expression or source: a later clause, as often as similar queries have it."""
    clause, present = at.cursor.place.clause, at.scope.block.clauses
    words = dict(_WITHIN.get(clause, {}))
    if clause == "set" and "where" not in present:
        words["WHERE"] = 0.8
    elif clause == "select" and "from" not in present:
        words["FROM"] = 0.8
    elif clause == "from" and at.scope.block.verb == "UPDATE" and "set" not in present:
        words["SET"] = 0.9
    elif clause in _ORDER[1:] and not at.cursor.place.function:
        examples, left = at.nearby_examples(), 1 - sum(words.values())
        if clause in ("from", "join"):
            joining = sum(len(one.traits["sources"]) > len(at.scope.bound) for one in examples)
            share = left * (joining + 0.3) / (len(examples) + 1)
            linked = (other for table in at.scope.tables for other in at.schema.links.get(table, ()))
            share *= 0.05 if any(made_ambiguous(at, other) for other in islice(linked, 50)) else 1
            words |= {"JOIN": 0.7 * share, "LEFT JOIN": 0.3 * share}
            left -= share
        for later in _ORDER[max(_ORDER.index(clause) + 1, 3) :]:
            if later in present:
                break
            if later == "group_by" and lacks_grouping(at):
                words["GROUP BY"] = left
                break
            if later == "limit" and at.dialect not in TSQL:
                words["FETCH FIRST" if at.dialect == "oracle" else "LIMIT"] = 0.3 * left
            elif later != "limit" and (later != "having" or "group_by" in present):
                share = (sum(later in one.traits["clauses"] for one in examples) + 0.5) / (len(examples) + 1)
                words[_OPENERS[later]] = left * share
                left *= 1 - share
    yield from _offer(at, words)
    yield from in_expressions(at)


def _offer(at: CompletionContext, words: dict[str, float]) -> Iterator[Candidate]:
    return (
        Candidate(at.keyword(word), "keyword", share) for word, share in words.items() if at.fit(word) == 1
    )

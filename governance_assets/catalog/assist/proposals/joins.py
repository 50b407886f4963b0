"""Join conditions between the newest source and those before it."""

import re
from collections.abc import Hashable, Iterator

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.schema import Column, Table
from governance_assets.catalog.assist.scope import Bound, join_label, pair_of
from governance_assets.catalog.assist.votes import Votes
from governance_assets.sql.tokens import unquoted

_KEY_ENDING = re.compile(r"(?:id|key|code|no|number|sk)$", re.IGNORECASE)


def joins(at: CompletionContext) -> Iterator[Candidate]:
    scope, place = at.scope, at.cursor.place
    written = [one for one in scope.bound if one.source.start < place.start]
    if not written:
        return
    *earlier, newest = written
    present = {(a.bound, a.column, b.bound, b.column) for a, b in scope.joins}
    linked = {frozenset((a.bound, b.bound)) for a, b in scope.joins}
    for other in [*earlier, *scope.outer]:
        # In WHERE, only sources that nothing joins yet need a condition.
        joined = place.clause == "where" and (linked or "join" in scope.block.clauses)
        if newest.table and other.table and not joined:
            for theirs, ours, candidate in _between(at, other, other.table, newest, newest.table):
                if (other, theirs, newest, ours) not in present:
                    candidate.confidence *= 0.3 if frozenset((other, newest)) in linked else 1
                    yield candidate
        elif place.clause == "join":
            yield from _by_name(at, other, newest)


def _between(
    at: CompletionContext, other: Bound, there: Table, newest: Bound, here: Table
) -> Iterator[tuple[Column, Column, Candidate]]:
    def ours(item: Hashable) -> bool:
        return isinstance(item, tuple) and {item[0].table, item[1].table} == {here, there}

    rarer = min((here, there), key=lambda table: at.history.count(f"table:{table}"))
    examples = (one for one in at.history.examples(rarer) if {here, there} <= one.traits["table"])
    votes = Votes(
        ((one, frozenset(filter(ours, one.traits.get("pairs", ())))) for one in examples), at.likeness
    )
    voted = [item for item in votes.items if isinstance(item, tuple)]
    pairs = dict.fromkeys(((a, b) if a.table is there else (b, a) for a, b in voted), False)
    linked = set()
    for left, right, declared in at.schema.join_columns(there, here):
        pairs[left, right] = declared
        linked.add((left, right))
    named = named_alike(there, here)
    for a, b in (found := dict.fromkeys(named, False) | pairs):
        if not (fit := at.fit(a.name, b.name, other.source.key, newest.source.key)):
            continue
        sides = [at.written(newest, b, qualified=True), at.written(other, a, qualified=True)]
        if at.cursor.typed and not at.fit(newest.source.key, b.name):
            sides.reverse()
        reasons = ["it is a foreign key"] * found[a, b] or ["the names match"] * ((a, b) in named)
        reasons = reasons or ["the graph records this join"] * ((a, b) in linked and not voted)
        candidate = Candidate(
            " = ".join(sides), "join", fit, (b, a), join_label(a, b), (there, here), (*reasons,)
        )
        signs = votes.signs(pair_of(a, b), 1 / (len(found) + 1)) | {
            "foreign_key": found[a, b],
            "joined": (a, b) in linked,
            "named": named.get((a, b), 0),
            "key": a.is_key != b.is_key,
        }
        yield a, b, at.weigh(candidate, "join", signs)


def named_alike(there: Table, here: Table) -> dict[tuple[Column, Column], float]:
    """Pairs such as `customer_id` twice, or `customer_id` and `customers.id`, with how telling each is."""
    found: dict[tuple[Column, Column], float] = {}
    for key, column in there.columns.items():
        if (same := here.columns.get(key)) and here is not there and _KEY_ENDING.search(key) and key != "id":
            found[column, same] = 1 if column.is_key or same.is_key else 0.5
    for parent, child in ((there, here), (here, there)):
        stem = re.sub(r"(?:ies|es|s|y|e)$", "", parent.name.parts[-1].lower().replace("_", ""))
        if target := parent.columns.get("id"):
            ending = re.compile(rf"(?:{re.escape(stem)}{'|parent' * (here is there)})(?:e?s|ies|y|e)?id$")
            for key, column in child.columns.items():
                if match := ending.search(key.replace("_", "")):
                    found[(target, column) if parent is there else (column, target)] = (
                        0.7 if match.start() else 1
                    )
    return found


def _by_name(at: CompletionContext, other: Bound, newest: Bound) -> Iterator[Candidate]:
    """A subquery joins on a name that it shares, or on a column that the graph links to one it copies."""
    theirs, ours = at.scope.fields(other), at.scope.fields(newest)
    for key, (name, column) in ours.items():
        links = at.schema.links.get(column.table, {}) if column else {}
        for other_key, (other_name, copied) in theirs.items():
            linked = column and copied and (column.uid, copied.uid) in links.get(copied.table, ())
            spelled = name.name if isinstance(name, Column) else unquoted(name)
            if (linked or key == other_key) and (fit := at.fit(spelled, newest.source.key)):
                sides = (
                    at.written(newest, name, qualified=True),
                    at.written(other, other_name, qualified=True),
                )
                likely = 0.7 if linked else 0.5 if _KEY_ENDING.search(key) else 0.15
                reason = "the graph records this join" if linked else "the names match"
                assets = (column, copied) if column and copied else ()
                yield Candidate(" = ".join(sides), "join", fit * likely, assets, reasons=(reason,))

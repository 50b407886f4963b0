"""The table between two that are not, or seldom, joined directly, as in a many-to-many relation."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.proposals.joins import named_alike
from governance_assets.catalog.assist.quoting import column_text, table_text
from governance_assets.catalog.assist.schema import Column, Table
from governance_assets.catalog.assist.scope import Bound, join_label


def bridge_between(at: CompletionContext, there: Table, here: Table) -> Table | None:
    """The one that most queries join with both, or else whose foreign keys lead to both."""
    links = at.schema.links
    if here is there:
        return None
    found = [
        (at.history.having(f"table:{table}" for table in (there, between, here)).bit_count(), between)
        for between in links.get(there, {}).keys() & links.get(here, {}).keys() - {*at.scope.tables}
        if links[there][between] and links[here][between]
    ]
    count, best = max(found, key=lambda one: (one[0], -len(one[1].rows), one[1].uid), default=(0, None))
    if best and here in links[there]:
        through = _joining(at, there, best) & _joining(at, best, here)
        return best if through.bit_count() > _joining(at, there, here).bit_count() else None
    is_keyed = best and all(any(links[end][best].values()) for end in (there, here))
    return best if count or is_keyed else None


def bridged_joins(at: CompletionContext) -> Iterator[Candidate]:
    """After `JOIN tags ON`, it replaces all from `tags` on with both joins."""
    before = [one for one in at.scope.bound if one.source.start < at.cursor.place.start]
    if not before or not (here := before[-1].table) or at.cursor.typed:
        return
    *earlier, newest = before
    linked = [one for one in earlier if one.table and here in at.schema.links.get(one.table, ())]
    start = at.cursor.tokens[newest.source.start].start
    for other in linked or earlier:
        if other.table and (bridge := bridge_between(at, other.table, here)):
            first, second = (
                _condition(at, bridge, one, table) for one, table in ((other, other.table), (newest, here))
            )
            if first[1][0] is second[1][0]:
                if linked:
                    continue
                # Both refer to one key, so they join without its table.
                ours, theirs = second[1][1], first[1][1]
                sides = at.written(newest, ours, qualified=True), at.written(other, theirs, qualified=True)
                text = " = ".join(sides)
                text = text if at.cursor.before() == "ON" else f"{at.keyword('ON')} {text}"
                yield Candidate(text, "join", 0.6, (ours, theirs), reasons=(f"both refer to {first[1][0]}",))
                continue
            written = at.sql[
                start : at.cursor.tokens[at.cursor.place.start - 1 - (at.cursor.before() == "ON")].end
            ]
            on, join = at.keyword("ON"), at.keyword("JOIN")
            text = (
                f"{table_text(bridge, at.dialect, '', 0)} {on} {first[0]} {join} {written} {on} {second[0]}"
            )
            reason = f"{other.table} and {here} are {'mostly ' * bool(linked)}joined through {bridge}"
            # Whoever leaves the bridge out may well mean the direct join.
            likely = 0.3 if linked or named_alike(other.table, here) else 0.7
            yield Candidate(text, "join", likely, (*first[1], *second[1]), reasons=(reason,), start=start)


def _joining(at: CompletionContext, there: Table, here: Table) -> int:
    """The queries that join the two directly."""
    pairs = at.schema.join_columns(there, here)
    return reduce(or_, (at.history.having([join_label(a, b)]) for a, b, _ in pairs), 0)


def _condition(
    at: CompletionContext, bridge: Table, bound: Bound, table: Table
) -> tuple[str, tuple[Column, ...]]:
    pairs = at.schema.join_columns(bridge, table)
    a, b, _ = max(pairs, key=lambda pair: (at.history.count(join_label(*pair[:2])), pair[2]))
    own = f"{table_text(bridge, at.dialect, '', len(bridge.name.parts) - 1)}.{column_text(a, at.dialect, '')}"
    return f"{own} = {at.written(bound, b, qualified=True)}", (a, b)

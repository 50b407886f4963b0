"""Tables, after FROM or JOIN."""

from collections.abc import Iterator
from itertools import chain, islice

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.proposals.bridges import bridge_between
from governance_assets.catalog.assist.quoting import table_text
from governance_assets.catalog.assist.schema import Table
from governance_assets.catalog.assist.validity import made_ambiguous
from governance_assets.catalog.assist.votes import Votes, log_odds
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import TableName
from governance_assets.sql.tokens import unquoted

_MOST_SCANNED = 400


def tables(at: CompletionContext) -> Iterator[Candidate]:
    cursor, present = at.cursor, frozenset(at.scope.tables)
    qualifiers = [unquoted(part).lower() for part in cursor.place.qualifiers]
    if not qualifiers and cursor.place.clause == "from":
        yield from _ctes(at)
    votes = Votes(((one, one.traits["table"] - present) for one in at.nearby_examples()), at.likeness)
    most = at.top + 20

    def offered(table: Table) -> bool:
        is_new = table.is_current and table not in present
        return is_new and _skipped(table, qualifiers) is not None and bool(_fit(at, table))

    named = at.schema.starting_with(cursor.typed or "".join(qualifiers[-1:]))
    offers = (
        [item for item in votes.items if isinstance(item, Table)],
        chain.from_iterable(at.schema.links.get(table, ()) for table in at.scope.tables),
        at.history.popular,
        at.schema.starting_with(".".join([*qualifiers, cursor.typed])) if qualifiers else (),
        named if cursor.typed or qualifiers else (),
    )
    kept = (islice(filter(offered, islice(offer, _MOST_SCANNED + most)), most) for offer in offers)
    found = dict.fromkeys(chain.from_iterable(kept))
    # The select list may be written before its FROM.
    known = {"", *(one.source.key for one in at.scope.bound)}
    resolved = {use.reference for use in at.scope.uses}
    waiting = [r for r in at.scope.block.references if r.clause == "select" and r not in resolved]
    linked = sum(len(at.schema.links.get(table, ())) for table in present)
    for table in found:
        share = (at.history.count(f"table:{table}") + 1) / (at.history.everything.bit_length() + len(found))
        links = {
            other: at.schema.links[other].get(table) for other in at.scope.tables if other in at.schema.links
        }
        keyed = [other for other, pairs in links.items() if pairs and any(pairs.values())]
        supplied = [r for r in waiting if r.name in table.columns and _may_mean(at, r.qualifier, table)]
        text = table_text(table, at.dialect, cursor.quote, _skipped(table, qualifiers) or 0)
        alias = next((r for r in supplied if r.qualifier not in known | {table.name.keys[-1]}), None)
        if alias and not any(token.kind == "word" for token in cursor.tokens[cursor.place.start + 1 :][:1]):
            text += f" {cursor.tokens[alias.end - 3].text}"
        reasons = [f"a foreign key links it with {other}" for other in keyed]
        if supplied:
            reasons.append(f"it has {', '.join(dict.fromkeys(r.name for r in supplied))}, which you select")
        bridges = (bridge_between(at, other, table) for other in at.scope.tables if not any(links.values()))
        reasons += [f"it is joined through {bridge}" for bridge in bridges if bridge][:1]
        if clashes := made_ambiguous(at, table):
            reasons.append(f"it has {', '.join(clashes)} too, so qualify that")
        candidate = Candidate(text, "table", 1, (table,), f"table:{table}", (*at.scope.tables,), (*reasons,))
        joined = any(pairs is not None for pairs in links.values())
        # With few voters, a table that links to the query is far likelier than one that is only popular.
        prior = share if not present else 1 / (linked + 1) if joined else share / 10
        signs = votes.signs(table, prior) | {
            "anywhere": log_odds(share),
            "foreign_key": bool(keyed),
            "joined": joined,
        }
        at.weigh(candidate, "table" if present else "other", signs)
        if waiting:
            # The odds that a table which has the selected columns is the one meant.
            odds = candidate.confidence / (1 - candidate.confidence) * 200 ** (len(supplied) / len(waiting))
            candidate.confidence = odds / (odds + 4)
        candidate.confidence *= _fit(at, table)
        yield candidate


def _may_mean(at: CompletionContext, qualifier: str, table: Table) -> bool:
    """A qualifier that is some table's name is no alias of another."""
    named = qualifier and at.schema.table(TableName.parse(qualifier), Context(at.dialect))
    return not named or qualifier == table.name.last_part


def _ctes(at: CompletionContext) -> Iterator[Candidate]:
    present = {one.source.block for one in at.scope.bound}
    spelled = {
        unquoted(t).lower(): t.text for t in reversed(at.cursor.tokens) if t.kind in ("word", "quoted")
    }
    for order, (name, block) in enumerate(reversed(at.scope.block.ctes.items())):
        if block not in present and (fit := at.fit(name)):
            yield Candidate(
                spelled[name], "table", fit * 0.9 ** (order + 1), reasons=("this statement defines it",)
            )


def _fit(at: CompletionContext, table: Table) -> float:
    own = at.fit(table.name.parts[-1])
    return own if own == 1 or at.cursor.place.qualifiers else max(own, 0.5 * at.fit(str(table)))


def _skipped(table: Table, qualifiers: list[str]) -> int | None:
    """How many parts of its name the qualifiers stand for, or None if it is not under them."""
    parts = [part.lower() for part in table.name.parts[:-1]]
    if not qualifiers or parts[: len(qualifiers)] == qualifiers:
        return len(qualifiers)
    if not parts:
        return 0 if qualifiers[-1] in ("dbo", "public", "main") else None
    shared = min(len(parts), len(qualifiers))
    return len(parts) if parts[-shared:] == qualifiers[-shared:] else None

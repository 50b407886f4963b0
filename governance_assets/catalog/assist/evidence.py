"""Why a suggestion is made, in sentences whose numbers count Query nodes."""

from collections.abc import Iterator

from governance_assets.catalog.assist.completion_context import Candidate, CompletionContext
from governance_assets.catalog.assist.schema import Column

_PHRASES = {
    "table": "read {}", "select": "select {}", "where": "filter on {}", "join": "join on {}",
    "group_by": "group by {}", "order_by": "order by {}", "having": "test {} in HAVING", "set": "set {}",
    "predicate": "test {}", "role": "were run in the role {}",
}  # fmt: skip
_PLAIN_REASONS = {"keyword": "it is valid here", "function": "it is a standard function"}


def evidence(at: CompletionContext, candidate: Candidate) -> list[str]:
    found = [*candidate.reasons, *_counts(at, candidate)]
    if not found:
        asset = candidate.assets[0] if candidate.assets else None
        known = f"it is a column of {asset.table}" if isinstance(asset, Column) else "it is a known table"
        found = [known if asset else _PLAIN_REASONS.get(candidate.kind, "it is valid here")]
    return [*found, *_notes(at, candidate)]


def _counts(at: CompletionContext, candidate: Candidate) -> Iterator[str]:
    history = at.history
    if not candidate.label or not (having := history.having([candidate.label])):
        return
    given = frozenset(f"table:{table}".lower() for table in (*at.scope.tables, *candidate.among))
    # The narrowest set of queries in which it occurs at all.
    choices = (given, frozenset(f"table:{table}".lower() for table in candidate.among), frozenset[str]())
    given = next(one for one in choices if history.having(one) & having)
    rule = history.rule(candidate.label, at.labels)
    if rule:
        yield f"a frequent pattern: {_share(at, candidate.label, rule.given)}"
    if not rule or rule.given != given:
        yield _share(at, candidate.label, given)
    for group in at.peers:
        if count := (having & history.having(given) & group.queries).bit_count():
            yield f"{count:,} of those {'was' if count == 1 else 'were'} run by {group.who}"


def _share(at: CompletionContext, label: str, given: frozenset[str]) -> str:
    total, hits = at.history.having(given).bit_count(), at.history.having([*given, label]).bit_count()
    that = " and ".join(
        _phrase(at, one) for one in sorted(given, key=lambda x: (not x.startswith("table:"), x))
    )
    queries = f"{'query' if total == 1 else 'queries'}{f' that {that} also' if that else ''}"
    return f"{hits:,} of {total:,} {queries} {_phrase(at, label)}"


def _phrase(at: CompletionContext, label: str) -> str:
    kind, _, what = at.history.spelled[label.lower()].partition(":")
    if kind == "function":
        clause, _, name = what.partition(":")
        return f"call {name.upper()} in {clause.replace('_', ' ').upper()}"
    return _PHRASES.get(kind, "use {}").format(what.replace("=", " = ") if kind == "join" else what)


def _notes(at: CompletionContext, candidate: Candidate) -> Iterator[str]:
    for table in dict.fromkeys(one.table if isinstance(one, Column) else one for one in candidate.assets):
        if not table.catalogued:
            yield f"{table} is not in the catalogue"
        if candidate.kind == "table":
            for policy in sorted(at.schema.policies.get(table.uid, ())):
                yield f"{table} is under the policy {policy}"

"""A statement as a set of readable items, for frequent-pattern mining."""

from governance_assets.sql.usage import Usage


def labels(usage: Usage) -> dict[str, tuple[str, ...]]:
    """Each label, with the uids of the tables and columns that it mentions."""
    found: dict[str, tuple[str, ...]] = {}
    for table in usage.reads:
        found[f"table:{table}"] = (table.uid,)
    for table in usage.writes:
        found[f"writes:{table}"] = (table.uid,)
    for table in usage.stars:
        found[f"select:{table}.*"] = (table.uid,)
    for use in usage.columns:
        found[f"{use.clause}:{use.column}"] = (use.column.uid,)
    for join in usage.joins:
        found[f"join:{join.left}={join.right}"] = tuple(dict.fromkeys((join.left.uid, join.right.uid)))
    for predicate in usage.predicates:
        found[f"predicate:{predicate.column} {predicate.operator}"] = (predicate.column.uid,)
    for function in usage.functions:
        found[f"function:{function.clause}:{function.name}"] = ()
    return dict(sorted(found.items()))

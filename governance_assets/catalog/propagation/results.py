"""All that is inherited, as one table that a spec can persist."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from governance_assets.catalog.propagation.inputs import Inputs
from governance_assets.catalog.propagation.rules import Rules
from governance_assets.catalog.propagation.tags import inherited_tags
from governance_assets.catalog.propagation.through_gaps import possibly_sensitive
from governance_assets.catalog.propagation.values import inherited_values

COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("asset", "tag", "owner", "inherited_from"), pl.String()),
        "inherited": pl.Boolean(),
        "path": pl.List(pl.String),
        "heir": pl.String(),
        "inherited_properties": pl.List(pl.String),
    }
)


def inheritance(inputs: Inputs, rules: Rules, given: Sequence[tuple[str, str, str]]) -> pl.DataFrame:
    certain = inherited_tags(inputs, rules, given)
    tags = [(*one[:3], list(one.path)) for one in (*certain, *possibly_sensitive(inputs, certain))]
    owners = inherited_values(inputs, inputs.model.adjacency("OWNED_BY")) if rules.owners else {}
    owned = [(asset, owner, source) for asset in sorted(owners) for owner, source in owners[asset].items()]
    edges = [
        _frame(tags, "asset", "tag", "inherited_from", "path"),
        _frame(owned, "asset", "owner", "inherited_from"),
    ]
    parts = [COLUMNS.to_frame(), *(one.with_columns(inherited=True) for one in edges)]
    return pl.concat([*parts, _properties(inputs, rules)], how="diagonal")


def _frame(rows: Sequence[tuple[Any, ...]], *columns: str) -> pl.DataFrame:
    return pl.DataFrame(rows, {name: COLUMNS[name] for name in columns}, orient="row")


def _properties(inputs: Inputs, rules: Rules) -> pl.DataFrame:
    values: dict[str, dict[str, Any]] = {key: {} for key in rules.properties}
    evidence = defaultdict(list)
    for key, taken in values.items():
        own = inputs.values.get(key, {})
        typed = {str(value): value for value in own.values()}
        for asset, found in inherited_values(inputs, {uid: [str(v)] for uid, v in own.items()}).items():
            text = ", ".join(found)
            taken[asset] = typed.get(text, text)
            evidence[asset].append(f"{key} from {', '.join(dict.fromkeys(found.values()))}")
    heirs = sorted(evidence)
    table = _frame([(heir, evidence[heir]) for heir in heirs], "heir", "inherited_properties")
    return table.with_columns(_series(key, taken, heirs) for key, taken in values.items())


def _series(key: str, taken: dict[str, Any], heirs: Sequence[str]) -> pl.Series:
    """A column has one type, so values of several become text."""
    types = {type(value) for value in taken.values()}
    if types != {int, float} and (len(types) != 1 or list in types):
        return pl.Series(key, [str(taken[heir]) if heir in taken else None for heir in heirs], pl.String)
    return pl.Series(key, [taken.get(heir) for heir in heirs], strict=False)

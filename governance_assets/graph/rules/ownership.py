"""Who owns an asset."""

import polars as pl

from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.inheritance import spread

_CONTAINERS = r"^(database|schema|table|file|job):"


def ownership(model: ReadModel) -> pl.DataFrame:
    """A row for each `asset` and `owner`, with what the owner was `set_on`.

    An asset with no owner of its own has those of the nearest schema, database, folder or job that holds it.
    A column has only the owners that are named for it: otherwise its table's answer for it.
    """
    model.load("OWNED_BY", "PART_OF")
    own = model.pairs("OWNED_BY").select(asset="source", owner="target", set_on="source")
    subject = pl.col("subject")
    takes = ~subject.is_in(own["asset"].implode()) & ~subject.str.starts_with("column:")
    return spread(model, own, ("PART_OF",), takes & pl.col("object").str.contains(_CONTAINERS))


def owners_by_asset(model: ReadModel) -> dict[str, list[str]]:
    return dict(ownership(model).group_by("asset").agg(pl.col("owner").unique().sort()).iter_rows())

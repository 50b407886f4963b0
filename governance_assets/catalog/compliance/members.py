"""Who is in a role or an organisation."""

from collections.abc import Collection

import polars as pl

from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.inheritance import spread
from governance_assets.graph.schema import ANONYMOUS

_EVERYONE = "role:public"


def members_of(model: ReadModel, groups: Collection[str]) -> dict[str, set[str]]:
    """Each with itself, and all the roles, teams and people in it at any depth."""
    start = pl.DataFrame(
        {"group": list(groups), "asset": list(groups)}, dict.fromkeys(("group", "asset"), pl.String)
    )
    found = spread(model, start, ("MEMBER_OF", "PART_OF"), pl.lit(True))
    members = {group: set(uids) for group, uids in found.group_by("group").agg("asset").iter_rows()}
    for some in members.values():
        some.update(set(model.labelled("Person")) - {ANONYMOUS} if _EVERYONE in some else ())
    return members

"""Where a table or a column comes from and goes, and what becomes of its tags on the way."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from governance_assets.catalog.lineage.starts import starts
from governance_assets.catalog.lineage.trace import trace
from governance_assets.errors import GovernanceError
from governance_assets.graph.rules.sensitivity import sensitive_tags, tags_of
from governance_assets.web.cache import View
from governance_assets.web.pages.addresses import here
from governance_assets.web.pages.lineage_picture import Traced
from governance_assets.web.pages.paging import PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

_WAYS = {"both": (True, False), "upstream": (True,), "downstream": (False,)}
_MOST_OFFERED = 12

router = APIRouter()


@router.get("/lineage")
def lineage(
    request: Request,
    now: Now,
    name: str = "",
    way: Literal["both", "upstream", "downstream"] = "both",
    depth: Annotated[int, Query(ge=1, le=20)] = 3,
    open: Annotated[list[str] | None, Query()] = None,
    page: PageNumber = 1,
) -> Response:
    form = {"name": name, "way": way, "depth": depth, "ways": list(_WAYS)}
    if not name.strip():
        return render(request, "lineage_start", problem=None, **_places_to_start(now), **form)
    graph = now.lineage
    try:
        uids = starts(graph, [name.strip()])
    except GovernanceError as error:
        return render(request, "lineage_start", problem=error.without_flags, **_places_to_start(now), **form)
    hops = [hop for up in _WAYS[way] for hop in trace(graph, uids, upstream=up, depth=depth).hops]
    traced = Traced(graph, now.model, uids, hops, open or ())
    return render(
        request,
        "lineage",
        picture=traced.picture(partial(here, request)),
        steps=paged(traced.steps, page),
        uid=uids[0] if len(uids) == 1 and now.names.get(uids[0]) else None,
        **form | {"name": graph.name(uids[0]) if len(uids) == 1 else name},
    )


def _places_to_start(now: View) -> dict[str, object]:
    """The tables with the most lineage, and the sensitive columns that are copied most."""
    edges = now.model.pairs("DERIVED_FROM").rename({"source": "uid"})
    tagged = now.model.pairs("TAGGED", targets=sensitive_tags(now.model))["source"]

    def commonest(ends: pl.Series, label: str) -> Sequence[tuple[str, str, int]]:
        counts = ends.rename("uid").value_counts().join(now.names.nodes.filter(label=label), on="uid")
        best = counts.sort("count", "name", descending=[True, False]).head(_MOST_OFFERED)
        return best["uid", "name", "count"].rows()

    columns = commonest(edges.filter(pl.col("target").is_in(tagged.implode()))["target"], "Column")
    return {
        "tables": commonest(pl.concat([edges["uid"], edges["target"]]), "Table"),
        "columns": columns,
        "tags": tags_of(now.model, [uid for uid, _, _ in columns]),
    }

"""Where a table or a column comes from and goes, and what becomes of its tags on the way."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from governance_assets.catalog.assets.listing import named
from governance_assets.catalog.lineage.starts import starts
from governance_assets.errors import GovernanceError
from governance_assets.graph.rules.sensitivity import sensitive_tags, tags_of
from governance_assets.web.cache import View
from governance_assets.web.pages.addresses import here
from governance_assets.web.pages.lineage_picture import WAYS, Asked, Traced
from governance_assets.web.pages.paging import PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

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
    upstream: Annotated[list[str] | None, Query(max_length=50)] = None,
    downstream: Annotated[list[str] | None, Query(max_length=50)] = None,
    path: str = "",
    page: PageNumber = 1,
) -> Response:
    form = {"name": name, "way": way, "depth": depth, "ways": ["both", *WAYS]}
    if not (typed := name.strip()):
        return render(request, "lineage_start", problem=None, **_places_to_start(now), **form)
    graph = now.lineage
    try:
        uids = starts(graph, [typed])
    except GovernanceError as error:
        if (matches := _matches(now, typed)).is_empty():
            return render(
                request, "lineage_start", problem=error.without_flags, **_places_to_start(now), **form
            )
        return render(request, "lineage_matches", matches=paged(matches.rows(), page), **form)
    extended = {"upstream": upstream or (), "downstream": downstream or ()}
    asked = Asked(uids, WAYS if way == "both" else [way], depth, open or (), extended, path)
    traced = Traced(graph, now.model, now.gaps, asked)
    return render(
        request,
        "lineage",
        picture=traced.picture(partial(here, request)),
        steps=paged(traced.steps, page),
        gaps=[(gap, graph.name(gap.asset)) for gap, _ in traced.gaps],
        path=now.names.get(path),
        uid=uids[0] if len(uids) == 1 and now.names.get(uids[0]) else None,
        **form | {"name": graph.name(uids[0]) if len(uids) == 1 else name},
    )


def _matches(now: View, text: str) -> pl.DataFrame:
    """Each `uid`, `label`, `name` and count of `links`. Whole names come first, then the most linked."""
    found = named(now.model, ("Table", "Column", "File", "Job"), text)
    edges = now.model.pairs("DERIVED_FROM", sources=found["uid"], targets=found["uid"])
    links = pl.concat([edges["source"], edges["target"]]).rename("uid").value_counts(name="links")
    is_whole = pl.col("name").str.to_lowercase().str.ends_with(f".{text.lower()}")
    return (
        found.join(links, "uid", "left").fill_null(0).sort(~is_whole, -pl.col("links").cast(pl.Int64), "name")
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

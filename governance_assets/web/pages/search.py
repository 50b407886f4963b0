"""Search, with its filters and the reasons for each rank."""

import polars as pl
from fastapi import APIRouter, Request, Response

from governance_assets.catalog.search.finder import Page
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import node_uid
from governance_assets.graph.rules.sensitivity import tags_of
from governance_assets.web.pages.paging import SIZE, Paged, PageNumber
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Me, Now

_FILTERS = {"tag": ["Tag"], "term": ["Term"], "policy": ["Policy"], "owner": ["Person", "Organization"]}
_MOST_OFFERED = 300

router = APIRouter()


@router.get("/search")
def search(request: Request, now: Now, me: Me, q: str = "", kind: str = "", page: PageNumber = 1) -> Response:
    filters = {field: request.query_params.get(field, "").strip() for field in _FILTERS}
    found, problem = Page(), None
    try:
        found = now.finder.search(
            q.strip() or "*",
            user=me.name if now.names.get(node_uid("Person", me.name)) else None,
            kinds=[kind] if kind else (),
            filters={field: [value] for field, value in filters.items() if value},
            limit=SIZE,
            offset=(page - 1) * SIZE,
        )
    except GovernanceError as error:
        problem = error.without_flags
    nodes = now.names.nodes
    return render(
        request,
        "search",
        q=q,
        kind=kind,
        kinds=found.kinds,
        labels={label.lower(): label for label in nodes["label"].unique()},
        results=Paged(found.results, found.total, page),
        tags=tags_of(now.model, [one.uid for one in found.results]),
        filters=filters,
        offered={
            field: nodes.filter(pl.col("label").is_in(labels))["name"].sort().head(_MOST_OFFERED).to_list()
            for field, labels in _FILTERS.items()
        },
        problem=problem,
        is_empty=nodes.is_empty(),
    )

"""Lineage out, as a graph or as hops; and in, as OpenLineage events."""

from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel

from governance_assets.catalog.lineage.executions import Span
from governance_assets.catalog.lineage.flow import Flow, flow
from governance_assets.catalog.lineage.gaps import ListedGap, listed_gaps
from governance_assets.catalog.lineage.starts import starts
from governance_assets.catalog.lineage.trace import Hop, trace
from governance_assets.errors import GovernanceError
from governance_assets.ingest.received_events import receive
from governance_assets.web.api.shapes import Name, Page, Paged
from governance_assets.web.services import App, Me, Now

router = APIRouter(tags=["lineage"])
Hops = Annotated[int, Query(ge=0, le=50)]


class Rejected(BaseModel):
    index: int
    reason: str


class Receipt(BaseModel):
    accepted: int
    rejected: list[Rejected]


@router.get("/lineage/graph")
def graph(
    now: Now,
    name: Name,
    up: Hops = 2,
    down: Hops = 2,
    columns: bool = False,
    limit: Annotated[int, Query(ge=1, le=1000)] = 150,
) -> Flow:
    """The nearest assets with their tags, and edges that say which tags they carry or mask."""
    graph = now.lineage
    return flow(graph, now.model, starts(graph, [name]), up=up, down=down, columns=columns, limit=limit)


@router.get("/lineage/hops", response_model=Page[Hop])
def hops(
    now: Now,
    name: Name,
    direction: Literal["upstream", "downstream"],
    window: Paged,
    depth: Annotated[int, Query(ge=1, le=1000)] = 3,
    columns: bool = False,
    since: date | None = None,
    until: date | None = None,
) -> object:
    """Each hop with its expression, the query or job behind it, and who ran that when."""
    graph, span, upstream = now.lineage, Span.of_days(since, until), direction == "upstream"
    found = trace(graph, starts(graph, [name]), upstream=upstream, span=span, depth=depth, columns=columns)
    return window.page(found.hops)


@router.get("/gaps", response_model=Page[ListedGap])
def gaps(now: Now, window: Paged, name: str | None = None) -> object:
    """Where lineage could not be followed, first the places that sensitive data reaches."""
    return window.page(listed_gaps(now.model, name))


@router.post("/lineage", status_code=201)
def post_event(event: Annotated[dict[str, Any], Body()], app: App, me: Me) -> Receipt:
    """Takes one OpenLineage run, job or dataset event. It is on disk now, and in the graph shortly."""
    if (receipt := post_events([event], app, me)).rejected:
        raise GovernanceError(f"This is not an OpenLineage event: {receipt.rejected[0].reason}.")
    return receipt


@router.post("/lineage/batch")
def post_events(events: Annotated[list[Any], Body()], app: App, me: Me) -> Receipt:
    """Takes an array of them. A bad one does not stop the others."""
    rejects = receive(app.cache.home, events, me.name)
    app.stewarding.events_due.set()
    rejected = [Rejected(index=one.line, reason=one.reason) for one in rejects]
    return Receipt(accepted=len(events) - len(rejects), rejected=rejected)

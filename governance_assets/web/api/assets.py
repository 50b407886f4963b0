"""Finding assets, and what is known of each."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel

from governance_assets.catalog.assets import history as reading
from governance_assets.catalog.assets import learned
from governance_assets.catalog.assets.show import show
from governance_assets.catalog.assets.usage import DayOfUse
from governance_assets.catalog.search.finder import Result
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import Node
from governance_assets.web.api.shapes import Name, Page, Paged
from governance_assets.web.services import Now

router = APIRouter(tags=["assets"])


class Results(Page[Result]):
    kinds: dict[str, int]


class Assigned(BaseModel):
    inherited_from: str | None
    path: list[str]
    origin: str
    actor: str
    at: str
    reason: str


class Tag(Assigned):
    tag: str


class Owner(Assigned):
    owner: str


class Part(BaseModel):
    uid: str
    name: Any
    kind: str
    type: Any
    description: Any
    tags: list[Tag]
    terms: list[str]


class Usage(BaseModel):
    queries: int
    runs: int
    people: int
    last_day: str | None
    jobs: list[str]


class Links(BaseModel):
    type: str
    direction: Literal["in", "out"]
    count: int
    names: list[str]


class Asset(BaseModel, extra="allow"):
    name: str
    uid: str
    kind: str
    description: Any
    known_at: str
    properties: dict[str, Any]
    tags: list[Tag]
    refused_tags: list[str]
    owners: list[Owner]
    terms: list[str]
    policies: list[str]
    part_of: list[str]
    columns: list[Part]
    parts: list[Part]
    upstream: list[str]
    downstream: list[str]
    blocked: list[dict[str, str | None]]
    usage: Usage
    links: list[Links]


class Change(BaseModel):
    at: str
    actor: str
    origin: str
    change: str
    reason: str
    asset: str
    edit: str | None


@router.get("/search", response_model=Results)
def search(
    now: Now,
    window: Paged,
    q: Annotated[str, Query(description="As for `governance search`.")] = "*",
    kind: Annotated[list[str] | None, Query()] = None,
    filter: Annotated[list[str] | None, Query(description="FIELD:VALUE, such as tag:pii.")] = None,
    user: Annotated[str | None, Query(description="Rank for this person.")] = None,
) -> object:
    """Best first, each with the reasons for its place."""
    filters: dict[str, list[str]] = {}
    for field, colon, value in (text.partition(":") for text in filter or ()):
        if not (field and colon and value):
            raise GovernanceError("Write each `filter` as FIELD:VALUE, such as tag:pii.")
        filters.setdefault(field, []).append(value)
    found = now.finder.search(
        q, user=user, kinds=kind or (), filters=filters, limit=window.limit, offset=window.offset
    )
    return window.page(found.results, found.total, kinds=found.kinds)


@router.get("/search/fields")
def search_fields(now: Now) -> dict[str, int]:
    """Each field that a query can name, and how many assets have it."""
    return now.finder.fields()


@router.get("/asset", response_model=Asset)
def asset(now: Now, name: Name, as_of: str | None = None) -> object:
    """All that is known of it now, or was at a day, at a time or before an edit."""
    return show(now.model, name, as_of)


@router.get("/asset/history", response_model=Page[Change])
def history(now: Now, name: Name, window: Paged, everything: bool = False) -> object:
    """Who changed what of it and its parts, newest first. `everything` adds usage and learned edges."""
    return window.page(reading.history(now.model, name, everything=everything)[::-1])


@router.get("/asset/use")
def use(now: Now, name: Name) -> list[DayOfUse]:
    """A table's runs and people on each day that it was used."""
    return now.usage.of_table(now.names.find(name, ["Table"]).uid)


@router.get("/learned")
def learned_kinds(now: Now) -> list[learned.Kind]:
    """The kinds of clusters, topics and patterns, each with the spec and the run that made it."""
    return learned.kinds(now.model)


@router.get("/learned/groups", response_model=Page[learned.Group])
def learned_groups(now: Now, label: Annotated[str, Query(examples=["Topic"])], window: Paged) -> object:
    """Those of one kind, the largest first."""
    return window.page(*learned.groups(now.model, label, offset=window.offset, limit=window.limit))


@router.get("/learned/members", response_model=Page[Node])
def learned_members(now: Now, name: Name, window: Paged) -> object:
    """All that a spec linked to one of them."""
    uid = now.names.find(name).uid
    return window.page(*learned.members(now.model, uid, offset=window.offset, limit=window.limit))

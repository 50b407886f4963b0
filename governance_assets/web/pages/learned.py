"""The clusters, topics and patterns that specs have found."""

from fastapi import APIRouter, Request, Response

from governance_assets.catalog.assets import learned as found
from governance_assets.web.pages.paging import SIZE, Paged, PageNumber
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

router = APIRouter()


@router.get("/learned")
def learned(request: Request, now: Now, label: str = "", page: PageNumber = 1) -> Response:
    # Patterns are by far the most, and the hardest to take in at a glance.
    kinds = sorted(found.kinds(now.model), key=lambda kind: kind.label == "Pattern")
    label = label or (kinds[0].label if kinds else "")
    groups, total = found.groups(now.model, label, offset=(page - 1) * SIZE, limit=SIZE) if label else ([], 0)
    return render(request, "learned", kinds=kinds, label=label, groups=Paged(groups, total, page))


@router.get("/learned/members")
def members(request: Request, now: Now, name: str, page: PageNumber = 1) -> Response:
    group = now.names.find(name)
    some, total = found.members(now.model, group.uid, offset=(page - 1) * SIZE, limit=SIZE)
    return render(request, "members", group=group, members=Paged(some, total, page))

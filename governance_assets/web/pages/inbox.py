"""The overview, and the recommendations that wait for a steward."""

from fastapi import APIRouter, Request, Response

from governance_assets.catalog.recommend.listing import STATUSES
from governance_assets.catalog.recommend.recommendation import FOR_READERS
from governance_assets.web.pages.charts import coverage_chart
from governance_assets.web.pages.paging import PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

router = APIRouter()


@router.get("/")
def inbox(
    request: Request, now: Now, kind: str = "", status: str = "open", name: str = "", page: PageNumber = 1
) -> Response:
    selection = now.inbox.select(name.strip() or None, statuses=[status])
    findings = [one for one in selection.kinds if one not in FOR_READERS]
    kinds = [kind] if kind else findings
    tabs = {one: selection.kinds.get(one, 0) for one in (*sorted(findings), *kinds, *FOR_READERS)}
    return render(
        request,
        "inbox",
        overview=now.overview,
        trend=coverage_chart(now.overview.trend),
        listed=paged([one for one in selection.recommendations if one.kind in kinds], page),
        findings=sum(tabs[one] for one in findings),
        tabs=tabs,
        kinds=kinds,
        statuses=(*STATUSES, "all"),
        kind=kind,
        status=status,
        name=name,
    )

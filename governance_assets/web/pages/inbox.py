"""The overview, and the recommendations that wait for a steward."""

from fastapi import APIRouter, Request, Response

from governance_assets.catalog.recommend.inbox import Selection
from governance_assets.catalog.recommend.listing import STATUSES
from governance_assets.catalog.recommend.recommendation import FOR_READERS
from governance_assets.errors import GovernanceError
from governance_assets.graph.rules.sensitivity import sensitive_tags
from governance_assets.web.pages.charts import coverage_chart
from governance_assets.web.pages.paging import PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

router = APIRouter()


@router.get("/")
def inbox(
    request: Request, now: Now, kind: str = "", status: str = "open", name: str = "", page: PageNumber = 1
) -> Response:
    problem = None
    try:
        about = now.names.find(name.strip()).uid if name.strip() else None
    except GovernanceError as error:
        about, problem = None, error.without_flags
    selection = Selection([], {}, {}) if problem else now.inbox.select(about, statuses=[status])
    findings = [one for one in selection.kinds if one not in FOR_READERS]
    kinds = [kind] if kind else findings
    tabs = {one: selection.kinds.get(one, 0) for one in (*sorted(findings), *kinds, *FOR_READERS)}
    labels = now.model.labels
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
        problem=problem,
        lacks={
            "log": not now.overview.uses.total,
            "run": "Recommendation" not in labels,
            "tags": now.model.pairs("TAGGED", targets=sensitive_tags(now.model)).is_empty(),
            "policies": "Policy" not in labels,
        },
    )

"""All that is known of a table, a column or any other node, and its history."""

from itertools import groupby
from operator import itemgetter
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from governance_assets.catalog.assets.history import history
from governance_assets.catalog.assets.show import show
from governance_assets.catalog.recommend.recommendation import FOR_READERS
from governance_assets.graph.rules.sensitivity import known_tags
from governance_assets.quality.measurements import quality_by_zone
from governance_assets.web.pages.charts import use_chart
from governance_assets.web.pages.paging import PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

_PARTS_A_PAGE = 50

router = APIRouter()


@router.get("/asset")
def asset(
    request: Request,
    now: Now,
    name: str,
    label: Annotated[list[str] | None, Query()] = None,
    tab: Literal["overview", "history"] = "overview",
    page: PageNumber = 1,
) -> Response:
    node = now.names.find(name, label or ())
    known = show(now.model, node.uid)
    tags = known_tags(now.model).values()
    shared = {"asset": known, "tab": tab, "sensitive": {tag.name for tag in tags if tag.sensitive}}
    if tab == "history":
        together = groupby(history(now.model, node.uid), itemgetter("at", "origin", "edit"))
        newest_first = [one for some in reversed([list(some) for _, some in together]) for one in some]
        return render(request, "history", changes=paged(newest_first, page), **shared)
    about = now.inbox.select(node.uid, statuses=["open", "accepted", "resolved"]).recommendations
    own = [one for one in about if one.subject_uid == node.uid]
    return render(
        request,
        "asset",
        parts=paged(known["columns"] + known["parts"], page, _PARTS_A_PAGE),
        findings=[one for one in about if one.status == "open" and one.kind not in FOR_READERS],
        related=[one for one in own if one.kind == "related_table"],
        experts=[one for one in own if one.kind == "expert"],
        use=use_chart(now.usage.of_table(node.uid)),
        quality=quality_by_zone(now.model, node.uid) if node.label in ("Table", "File") else [],
        tag_names=[tag.name for tag in tags],
        **shared,
    )

"""The overview and the inbox."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from governance_assets.catalog.assets.usage import Overview
from governance_assets.catalog.recommend import rows
from governance_assets.catalog.recommend.inbox import Selection
from governance_assets.catalog.recommend.recommendation import Recommendation
from governance_assets.web.api.shapes import Body, Page, Paged, Text
from governance_assets.web.services import App, Me, Now
from governance_assets.web.stewarding import Edited, Verb

router = APIRouter(tags=["recommendations"])


class Recommended(BaseModel):
    id: str
    kind: str
    subject: str
    subject_uid: str
    object: str | None
    object_uid: str | None
    score: float
    evidence: list[str]
    status: str
    decided_by: str | None
    until: date | None = None
    """The last day of an exception."""


class InboxPage(Page[Recommended]):
    kinds: dict[str, int]
    statuses: dict[str, int]


class Decision(Body):
    ids: list[Text] = Field(min_length=1, max_length=5000)
    policy: Text | None = None
    """The policy or rule for the ungoverned tables among those accepted."""
    create: bool = False
    """Adds the policy if it is new."""
    reason: Text | None = None
    until: date | None = None
    """Makes a dismissal an exception, which ends after this day."""


@dataclass(frozen=True, kw_only=True)
class Decided(Edited):
    recommendations: list[Recommended]


def _told(one: Recommendation) -> Recommended:
    return Recommended(**rows.as_json(one), subject_uid=one.subject_uid, object_uid=one.object_uid)


def _selection(
    now: Now,
    name: Annotated[
        str | None, Query(description="An asset with its parts, a term, policy or person.")
    ] = None,
    kind: Annotated[list[str] | None, Query()] = None,
    status: Annotated[
        list[str] | None, Query(description="open (the default), accepted, dismissed, resolved or all.")
    ] = None,
) -> Selection:
    return now.inbox.select(name or None, kind or (), status or ("open",))


Selected = Annotated[Selection, Depends(_selection)]


@router.get("/overview")
def overview(now: Now) -> Overview:
    """How much of real use is catalogued and governed, in all and by day."""
    return now.overview


@router.get("/recommendations", response_model=InboxPage)
def recommendations(found: Selected, window: Paged) -> object:
    """Best first, with counts by kind and by status."""
    items = list(map(_told, window.of(found.recommendations)))
    return window.page(items, len(found.recommendations), kinds=found.kinds, statuses=found.statuses)


@router.get("/recommendations.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def recommendations_as_csv(found: Selected) -> Response:
    """All that match. A cell that a spreadsheet would run as a formula starts with an apostrophe."""
    saved_as = {"content-disposition": 'attachment; filename="recommendations.csv"'}
    # Without the mark, Excel reads UTF-8 as a local code page.
    return Response("\ufeff" + rows.as_csv(found.recommendations), media_type="text/csv", headers=saved_as)


@router.post("/recommendations/{verb}")
def decide(verb: Verb, decision: Decision, app: App, me: Me) -> Decided:
    """One edit for all the ids, or none if one is wrong. 409 means that a `policy` must be named."""
    edited, decided = app.stewarding.decide(
        me, verb, decision.ids, decision.policy, decision.reason, create=decision.create, until=decision.until
    )
    return Decided(**asdict(edited), recommendations=list(map(_told, decided)))

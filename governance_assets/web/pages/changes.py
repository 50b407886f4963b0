"""Where a steward's forms post. Each leads back to its page, which then offers to undo the edit."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from governance_assets.catalog.recommend.decisions import PolicyNeeded
from governance_assets.catalog.recommend.recommendation import UNGOVERNED
from governance_assets.catalog.stewardship import tags
from governance_assets.errors import GovernanceError
from governance_assets.web.pages.addresses import on_this_site
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import App, Me, Now
from governance_assets.web.stewarding import Edited, Verb

Text = Annotated[str, Form()]

router = APIRouter()


@router.post("/decide/{verb}")
def decide(
    request: Request,
    app: App,
    me: Me,
    now: Now,
    verb: Verb,
    id: Annotated[list[str] | None, Form()] = None,
    policy: Text = "",
    new_policy: Text = "",
    reason: Text = "",
    back: Text = "/",
) -> Response:
    if not id:
        raise GovernanceError("No recommendation was selected. Tick at least one.")
    new = new_policy.strip()
    if new and policy:
        raise GovernanceError("Choose a policy or name a new one, not both.")
    try:
        edited, _ = app.stewarding.decide(
            me, verb, id, new or policy, reason.strip() or None, create=bool(new)
        )
    except PolicyNeeded:
        ungoverned = now.inbox.select(kinds=[UNGOVERNED], statuses=["all"]).recommendations
        nodes = now.names.nodes.sort("name")
        return render(
            request,
            "policy",
            tables=[one for one in ungoverned if one.id in id],
            choices={label: nodes.filter(label=label)["uid", "name"].rows() for label in ("Policy", "Rule")},
            ids=id,
            reason=reason,
            back=on_this_site(back),
        )
    return _back(back, edited)


@router.post("/tag")
def tag(
    app: App, me: Me, now: Now, name: Text, tag: Text = "", reason: Text = "", back: Text = "/"
) -> Response:
    asset = now.names.find(name)
    what = f"tagged {asset.name} {tag}"
    return _back(back, app.stewarding.edit(me, what, reason, lambda draft: tags.tag(draft, asset, tag)))


@router.post("/untag")
def untag(app: App, me: Me, now: Now, name: Text, tag: Text, reason: Text = "", back: Text = "/") -> Response:
    asset, has_reason = now.names.find(name), bool(reason.strip())
    what = f"took {tag} off {asset.name}"
    edited = app.stewarding.edit(me, what, reason, lambda d: tags.untag(d, asset, tag, has_reason=has_reason))
    return _back(back, edited)


@router.post("/undo")
def undo(app: App, me: Me, edit: Text, back: Text = "/") -> Response:
    return _back(back, app.stewarding.undo(me, edit))


def _back(back: str, edited: Edited) -> Response:
    news = {"edit": edited.edit or "none"} | ({"unpropagated": "1"} if edited.warnings else {})
    back = on_this_site(back)
    return RedirectResponse(f"{back}{'&' if '?' in back else '?'}{urlencode(news)}", 303)

"""Where a steward's forms post. Each leads back to its page, which then offers to undo the edit."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from governance_assets.catalog.assets.history import changes_of
from governance_assets.catalog.recommend.decisions import PolicyNeeded
from governance_assets.catalog.recommend.recommendation import UNGOVERNED
from governance_assets.catalog.stewardship import edits, tags
from governance_assets.catalog.stewardship.draft import Draft
from governance_assets.catalog.stewardship.undo import EditLog
from governance_assets.errors import GovernanceError
from governance_assets.formatting import first_few
from governance_assets.graph.model import Node, UnknownName
from governance_assets.web.cache import View
from governance_assets.web.pages.addresses import address, on_this_site
from governance_assets.web.pages.forms import Back, Text, Texts, go
from governance_assets.web.pages.paging import PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import App, Me, Now
from governance_assets.web.stewarding import Verb

Field = Literal["tag", "term", "policy", "owner", "description"]

router = APIRouter()


@router.post("/decide/{verb}")
def decide(
    request: Request,
    app: App,
    me: Me,
    back: Back,
    verb: Verb,
    id: Texts = None,
    policy: Text = "",
    new_policy: Text = "",
    reason: Text = "",
    until: Annotated[date | None, Form()] = None,
    asked: Text = "",
) -> Response:
    if not id:
        raise GovernanceError("No recommendation was selected. Tick at least one.")
    new = new_policy.strip()
    if new and policy:
        raise GovernanceError("Choose a policy or name a new one, not both.")
    if until and verb != "dismiss":
        raise GovernanceError("Only an exception has a last day. Clear the day, or dismiss.")
    try:
        edited, _ = app.stewarding.decide(
            me, verb, id, new or policy, reason.strip() or None, create=bool(new), until=until
        )
    except PolicyNeeded:
        if asked:
            raise GovernanceError("Choose a policy, or name a new one.") from None
        return go(request, address("/choose-policy", id=id, reason=reason, back=back.address))
    return back.after(edited)


@router.get("/choose-policy")
def choose_policy(
    request: Request, now: Now, id: Annotated[list[str], Query()], reason: str = "", back: str = "/"
) -> Response:
    ungoverned = now.inbox.select(kinds=[UNGOVERNED], statuses=["all"]).recommendations
    nodes = now.names.nodes
    return render(
        request,
        "choose_policy",
        tables=[one for one in ungoverned if one.id in id],
        choices={
            one: nodes.filter(label=one).sort("name")["uid", "name"].rows() for one in ("Policy", "Rule")
        },
        ids=id,
        reason=reason,
        back=on_this_site(back),
    )


@router.post("/add")
def add(
    app: App,
    me: Me,
    now: Now,
    back: Back,
    field: Annotated[Field, Form()],
    name: Texts = None,
    value: Text = "",
    reason: Text = "",
    create: Text = "",
) -> Response:
    """Gives one or more assets a tag, a term, a policy, an owner or a description."""
    assets, value = _assets(now, name), value.strip().replace("\r\n", "\n")
    change: Callable[[Draft, Node], object]
    if field == "description":
        what = f"{'described' if value else 'cleared the description of'} {_listed(assets)}"
        change = lambda draft, asset: edits.set_properties(draft, asset, {"description": value})  # noqa: E731
    elif field == "tag":
        what = f"tagged {_listed(assets)} {_name(now, value)}"
        change = lambda draft, asset: tags.tag(draft, asset, value)  # noqa: E731
    else:
        if not value:
            raise GovernanceError(f"Name the {field}.")
        if not create:
            now.names.find(value, edits.RELATIONS[field].labels)
        what = f"gave {_listed(assets)} the {field} {_name(now, value)}"
        change = lambda draft, asset: edits.link(draft, asset, field, value, create=True)  # noqa: E731
    return back.after(app.stewarding.edit(me, what, reason, lambda draft: [change(draft, a) for a in assets]))


@router.post("/remove")
def remove(
    app: App,
    me: Me,
    now: Now,
    back: Back,
    field: Annotated[Literal["tag", "term", "policy", "owner"], Form()],
    value: Text,
    name: Texts = None,
    reason: Text = "",
) -> Response:
    """What is gone already is no failure, since a form may be sent twice."""
    assets, value = _assets(now, name), value.strip()
    other = now.names.find(value, ["Tag"] if field == "tag" else edits.RELATIONS[field].labels)

    def change(draft: Draft) -> None:
        for asset in assets:
            if field != "tag":
                draft.unlink(*edits.RELATIONS[field].edge(asset.uid, other.uid))
                continue
            said = [a for a in draft.model.assertions("TAGGED", sources=[asset.uid]) if a.target == other.uid]
            if any(reason.strip() or not one.is_inherited for one in said):
                tags.untag(draft, asset, other.uid, has_reason=True)

    def inherits(draft: Draft) -> Iterator[str]:
        for asset in assets if field == "tag" else ():
            for tag in tags.still_inherited(draft, asset, [other.uid.removeprefix("tag:")]):
                yield f"{asset.name} still inherits {tag}. To stop that too, refuse it with a reason."

    is_refusal = field == "tag" and all(_only_inherits(now, asset, other) for asset in assets)
    verb = "refused" if is_refusal else "removed"
    what = f"{verb} the {field} {other.name} {'on' if is_refusal else 'from'} {_listed(assets)}"
    return back.after(app.stewarding.edit(me, what, reason, change, inherits))


@router.post("/lift")
def lift(app: App, me: Me, now: Now, back: Back, name: Text, value: Text) -> Response:
    asset = now.names.find(name)
    what = f"let {asset.name} have the tag {_name(now, value)} again"
    return back.after(app.stewarding.edit(me, what, "", lambda draft: tags.lift_refusal(draft, asset, value)))


@router.post("/tag")
def tag(app: App, me: Me, now: Now, back: Back, name: Text, tag: Text = "", reason: Text = "") -> Response:
    return add(app, me, now, back, "tag", [name], tag, reason)


@router.post("/untag")
def untag(app: App, me: Me, now: Now, back: Back, name: Text, tag: Text, reason: Text = "") -> Response:
    return remove(app, me, now, back, "tag", tag, [name], reason)


@router.post("/undo")
def undo(app: App, me: Me, now: Now, back: Back, edit: Text, only: Text = "") -> Response:
    edited = app.stewarding.undo(me, edit, now.names.find(only) if only else None)
    # The page of what the edit had created is gone with it.
    return back.after(edited, lambda uid: bool(app.cache.now().names.get(uid)))


@router.get("/edit")
def edit_page(request: Request, now: Now, id: str, back: str = "/", page: PageNumber = 1) -> Response:
    """All that one edit changed, so that nobody undoes more than they meant to."""
    log = EditLog(now.model)
    edit = log.find(id)
    return render(
        request,
        "edit",
        edit=edit,
        id=id,
        changes=paged(changes_of(now.model, edit.position), page, 100),
        assets=len(log.subjects(edit.position)),
        can_undo=not log.is_undone(edit.position) and bool(log.reversal(edit.position)),
        back=on_this_site(back),
    )


def _assets(now: View, names: Sequence[str] | None) -> list[Node]:
    if not names:
        raise GovernanceError("Nothing was selected. Tick at least one.")
    try:
        return [now.names.get(name) or now.names.find(name) for name in dict.fromkeys(names)]
    except UnknownName as error:  # Only the value can be created, and a form offers that on a 404.
        raise GovernanceError(error.without_flags) from None


def _listed(assets: Sequence[Node]) -> str:
    return first_few([one.name for one in assets], 2)


def _name(now: View, value: str) -> str:
    return node.name if (node := now.names.get(value)) else value


def _only_inherits(now: View, asset: Node, tag: Node) -> bool:
    said = [one for one in now.model.assertions("TAGGED", sources=[asset.uid]) if one.target == tag.uid]
    return all(one.is_inherited for one in said)

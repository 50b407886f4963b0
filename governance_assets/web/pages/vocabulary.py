"""The forms that create, rename and delete terms, policies and rules, and that set a rule's check."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from governance_assets.catalog.stewardship import edits, people, vocabulary
from governance_assets.catalog.stewardship.draft import Draft
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import Node
from governance_assets.graph.rules.rule_checks import CYPHER, LISTS
from governance_assets.web.pages.addresses import address, asset
from governance_assets.web.pages.forms import Back, Text, go
from governance_assets.web.services import App, Me, Now

_LISTED_UNDER = {"Term": "terms", "Policy": "policies", "Rule": "policies"}

router = APIRouter()


@router.post("/create")
def create(
    app: App,
    me: Me,
    now: Now,
    back: Back,
    label: Annotated[Literal["Term", "Policy", "Rule", "Organization"], Form()],
    name: Text = "",
    description: Text = "",
    policy: Text = "",
) -> Response:
    if label == "Rule" and not policy:
        raise GovernanceError("A rule belongs to a policy. Add it on that policy's page.")
    parent, made = now.names.find(policy, ["Policy"]) if label == "Rule" else None, list[Node]()

    def change(draft: Draft) -> None:
        made.append(vocabulary.create(draft, label, name, parent))
        draft.set(made[0], description=description.strip() or None)

    noun = "team" if label == "Organization" else label.lower()
    edited = app.stewarding.edit(me, f"created the {noun} {name.strip()}", "", change)
    return back.to(asset(made[0].uid)).after(edited)


@router.post("/rename")
def rename(app: App, me: Me, now: Now, back: Back, name: Text, value: Text = "") -> Response:
    node = now.names.find(name)
    what = f"renamed the {node.label.lower()} {node.name} to {value.strip()}"
    edited = app.stewarding.edit(me, what, "", lambda draft: vocabulary.rename(draft, node, value))
    return back.to(asset(node.uid)).after(edited)


@router.post("/delete")
def delete(app: App, me: Me, now: Now, back: Back, name: Text, reason: Text = "") -> Response:
    node = now.names.find(name)
    what = f"deleted the {node.label.lower()} {node.name}"
    edited = app.stewarding.edit(me, what, reason, lambda draft: vocabulary.delete(draft, node))
    return back.to(address("/catalog", of=_LISTED_UNDER[node.label])).after(edited)


@router.post("/set-check")
def set_check(
    app: App, me: Me, now: Now, back: Back, name: Text, check: Text = "", allowed: Text = "", query: Text = ""
) -> Response:
    rule = now.names.find(name, ("Policy", "Rule"))
    # The closing line break makes a single name with a comma in it one name.
    listed = query.replace("\r\n", "\n") if check == CYPHER else f"{allowed}\n" if LISTS.get(check) else ""
    what = f"{'set' if check else 'removed'} the check of {rule.name}"
    values = {"check": check, "allowed": listed}
    return back.after(
        app.stewarding.edit(me, what, "", lambda draft: edits.set_properties(draft, rule, values))
    )


@router.post("/check-rules")
def check_rules(request: Request, app: App, back: Back) -> Response:
    app.stewarding.check_rules()
    return go(request, f"{back.address}{'&' if '?' in back.address else '?'}checked=1")


@router.post("/set-sensitive")
def set_sensitive(app: App, me: Me, now: Now, back: Back, name: Text, value: Text) -> Response:
    tag, values = now.names.find(name, ["Tag"]), {"sensitive": value}
    what = f"marked the tag {tag.name} as {'sensitive' if value == 'true' else 'not sensitive'}"
    return back.after(
        app.stewarding.edit(me, what, "", lambda draft: edits.set_properties(draft, tag, values))
    )


@router.post("/people/merge")
def merge(app: App, me: Me, now: Now, back: Back, name: Text, login: Text = "") -> Response:
    if not (login := login.strip()):
        raise GovernanceError("Name the login to merge.")
    what = f"merged {login.removeprefix('person:')} into {now.names.find(name).name}"
    return back.after(app.stewarding.edit(me, what, "", lambda draft: people.merge(draft, name, [login])))


@router.post("/people/unmerge")
def unmerge(app: App, me: Me, back: Back, login: Text) -> Response:
    what = f"made {login} a person of its own again"
    return back.after(app.stewarding.edit(me, what, "", lambda draft: people.unmerge(draft, login)))


@router.post("/people/mark")
def mark(
    app: App, me: Me, now: Now, back: Back, name: Text, kind: Annotated[Literal["service", "human"], Form()]
) -> Response:
    is_one = kind == "service"
    what = f"marked {now.names.find(name).name} as {'a service account' if is_one else 'a person'}"
    return back.after(
        app.stewarding.edit(me, what, "", lambda d: people.mark_service_account(d, name, is_one))
    )

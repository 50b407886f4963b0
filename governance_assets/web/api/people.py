"""People: their logins, and which of them are service accounts."""

from fastapi import APIRouter
from pydantic import Field

from governance_assets.catalog.stewardship import people
from governance_assets.catalog.stewardship.draft import Draft
from governance_assets.web.api.shapes import Body, Page, Paged, Text
from governance_assets.web.services import App, Me, Now
from governance_assets.web.stewarding import Edited

router = APIRouter(tags=["people"])


class OfPerson(Body):
    name: Text
    """A user name, or any of the person's logins."""
    reason: Text | None = None


class Merge(OfPerson):
    logins: list[Text] = Field([], max_length=100)
    alike: bool = False
    """Takes all the logins that differ only in a domain."""
    create: bool = False
    """Accepts names that no source has yet."""


class Mark(OfPerson):
    service_account: bool | None
    """Null leaves it to the name and the behaviour."""


@router.get("/people", response_model=Page[people.Person])
def list_people(now: Now, window: Paged, name: str = "", service_account: bool | None = None) -> object:
    """Everyone, or the person with this name or login."""
    found = [people.find(now.model, name)] if name else people.list_people(now.model)
    return window.page([one for one in found if service_account in (None, one.service_account)])


@router.post("/people/merge")
def merge(edit: Merge, app: App, me: Me) -> Edited:
    """Makes several logins one person."""

    def change(draft: Draft) -> None:
        people.merge(draft, edit.name, edit.logins, alike=edit.alike, create=edit.create)

    what = ", ".join(edit.logins) or "the logins that are alike"
    return app.stewarding.edit(me, f"merged {what} into {edit.name}", edit.reason, change)


@router.post("/people/unmerge")
def unmerge(edit: OfPerson, app: App, me: Me) -> Edited:
    """Makes the login `name` a person of its own again."""
    return app.stewarding.edit(
        me, f"unmerged {edit.name}", edit.reason, lambda draft: people.unmerge(draft, edit.name)
    )


@router.post("/people/mark")
def mark(edit: Mark, app: App, me: Me) -> Edited:
    """Says whether an account is a service account."""
    kind = {True: "service", False: "human", None: "auto"}[edit.service_account]
    return app.stewarding.edit(
        me,
        f"marked {edit.name} as {kind}",
        edit.reason,
        lambda draft: people.mark_service_account(draft, edit.name, edit.service_account),
    )

"""What stewards change. Each call is one edit, under the name of the request's user."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from governance_assets.catalog.stewardship import edits, tags, vocabulary
from governance_assets.catalog.stewardship.draft import Draft
from governance_assets.web.api.shapes import Body, Text
from governance_assets.web.services import App, Me, Now
from governance_assets.web.stewarding import Edited

router = APIRouter(tags=["edits"])


class Edit(Body):
    name: Text
    """A table, a table.column, or any node's uid."""
    reason: Text | None = None


class Tags(Edit):
    tags: list[Text] = Field(min_length=1, max_length=100)


class Values(Edit):
    values: dict[Text, Annotated[str, Field(max_length=20_000)]] = Field(min_length=1, max_length=100)
    """An empty value clears its key, and `owner` replaces the owners."""


class Renaming(Edit):
    to: Text


class Link(Edit):
    kind: Literal["owner", "term", "policy"]
    other: Text


class NewLink(Link):
    create: bool = False
    """Adds the owner, term or policy if it is new."""


@router.post("/asset/tag")
def tag(edit: Tags, app: App, me: Me) -> Edited:
    """Tags an asset, and all that is made from it."""

    def change(draft: Draft) -> None:
        asset = draft.names.find(edit.name)
        for one in edit.tags:
            tags.tag(draft, asset, one)

    return app.stewarding.edit(me, f"tagged {edit.name} {', '.join(edit.tags)}", edit.reason, change)


@router.post("/asset/untag")
def untag(edit: Tags, app: App, me: Me) -> Edited:
    """Takes tags off. To refuse an inherited one takes a `reason`."""

    def change(draft: Draft) -> None:
        asset = draft.names.find(edit.name)
        for one in dict.fromkeys(" ".join(text.lower().split()) for text in edit.tags):
            tags.untag(draft, asset, one, has_reason=bool(edit.reason and edit.reason.strip()))

    def warn(draft: Draft) -> list[str]:
        inherited = tags.still_inherited(draft, draft.names.find(edit.name), edit.tags)
        return [f"It still inherits {one}. To refuse that too, give a reason." for one in inherited]

    return app.stewarding.edit(me, f"took {', '.join(edit.tags)} off {edit.name}", edit.reason, change, warn)


@router.post("/asset/set")
def set_properties(edit: Values, app: App, me: Me) -> Edited:
    """Sets the description, the owner or any other property. It overrules the sources."""
    return app.stewarding.edit(
        me,
        f"set {', '.join(edit.values)} of {edit.name}",
        edit.reason,
        lambda draft: edits.set_properties(draft, draft.names.find(edit.name), edit.values),
    )


@router.post("/asset/link")
def link(edit: NewLink, app: App, me: Me) -> Edited:
    """Assigns an owner, a term or a policy."""

    def change(draft: Draft) -> None:
        edits.link(draft, draft.names.find(edit.name), edit.kind, edit.other, create=edit.create)

    return app.stewarding.edit(me, f"linked {edit.name} to {edit.other}", edit.reason, change)


@router.post("/asset/unlink")
def unlink(edit: Link, app: App, me: Me) -> Edited:
    """Takes one away, even if a source still assigns it."""

    def change(draft: Draft) -> None:
        edits.unlink(draft, draft.names.find(edit.name), edit.kind, edit.other)

    return app.stewarding.edit(me, f"unlinked {edit.name} from {edit.other}", edit.reason, change)


@router.post("/asset/rename")
def rename(edit: Renaming, app: App, me: Me) -> Edited:
    """Renames a term, a policy or a rule. Its uid and its links stay."""

    def change(draft: Draft) -> None:
        vocabulary.rename(draft, draft.names.find(edit.name), edit.to)

    return app.stewarding.edit(me, f"renamed {edit.name} to {edit.to}", edit.reason, change)


@router.post("/asset/delete")
def delete(edit: Edit, app: App, me: Me) -> Edited:
    """Deletes a term, a rule, or a policy with its rules, even if a source still lists it."""

    def change(draft: Draft) -> None:
        vocabulary.delete(draft, draft.names.find(edit.name))

    return app.stewarding.edit(me, f"deleted {edit.name}", edit.reason, change)


@router.post("/edits/{edit}/undo")
def undo(edit: str, app: App, me: Me, now: Now, only: str | None = None) -> Edited:
    """Takes back one edit, such as `edit-12`, or its part on the asset `only`. What was said later stays."""
    return app.stewarding.undo(me, edit, now.names.find(only) if only else None)

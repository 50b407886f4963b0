"""The commands that list people, merge their logins, and mark service accounts."""

from dataclasses import asdict
from typing import Annotated, Literal

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home
from governance_assets.cli.editing import edited
from governance_assets.cli.options import Actor, Reason

_Person = Annotated[str, Argument(metavar="PERSON", help="A user name, or any of the person's logins.")]
_NEXT = "Next: governance run, so that experts and clusters follow."


def people(name: Annotated[str | None, Argument(metavar="[PERSON]", help="By default, all.")] = None) -> None:
    """List people with their logins, who may be the same, and which are service accounts."""
    from governance_assets.catalog.stewardship.people import find, list_people
    from governance_assets.graph.model import ReadModel

    model = ReadModel.of(current_home())
    found = [find(model, name)] if name else list_people(model)
    output.result(list(map(asdict, found)))
    if not found:
        output.say("Nobody is known yet. Load a query log or a people file: governance ingest PATH")
        return
    output.table(
        ("name", "other logins", "may be the same as", "service account"),
        [
            (one.name, ", ".join(one.logins), ", ".join(one.alike), one.reason or "yes" * one.service_account)
            for one in found
        ],
    )
    if any(one.alike for one in found):
        output.hint("To make them one person: governance merge PERSON --alike")


def merge(
    name: _Person,
    logins: Annotated[
        list[str] | None, Argument(metavar="[LOGIN...]", help="Their other user names.")
    ] = None,
    alike: Annotated[bool, Option("--alike", help="Take all that differ only in a domain.")] = False,
    create: Annotated[bool, Option("--create", help="Accept names that no source has yet.")] = False,
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Make several logins one person."""
    from governance_assets.catalog.stewardship import people

    what = ", ".join([*(logins or ()), *["the logins that are alike"] * alike])
    with edited(f"merged {what} into {name}", reason, actor) as draft:
        people.merge(draft, name, logins or (), alike=alike, create=create)
    if draft.recorded:
        output.hint(_NEXT)


def unmerge(
    logins: Annotated[list[str], Argument(metavar="LOGIN...", help="Logins that were merged.")],
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Make a login a person of its own again, even if the people file merges it."""
    from governance_assets.catalog.stewardship import people

    with edited(f"unmerged {', '.join(logins)}", reason, actor) as draft:
        for login in logins:
            people.unmerge(draft, login)
    output.hint(_NEXT)


def mark(
    name: _Person,
    kind: Annotated[
        Literal["service", "human", "auto"], Argument(help="`auto` leaves it to the name and the behaviour.")
    ],
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Say that an account is a service account, or that it is a human's."""
    from governance_assets.catalog.stewardship.people import mark_service_account

    with edited(f"marked {name} as {kind}", reason, actor) as draft:
        mark_service_account(draft, name, {"service": True, "human": False, "auto": None}[kind])
    if draft.recorded:
        output.hint(_NEXT)

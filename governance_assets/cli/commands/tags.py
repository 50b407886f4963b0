"""The commands with which stewards tag assets, and stop tags from flowing."""

from typing import Annotated

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.editing import edited
from governance_assets.cli.options import Actor, Create, Name, Reason
from governance_assets.errors import GovernanceError

_Tags = Annotated[list[str], Argument(metavar="TAG...", help="Such as pii, in any letter case.")]
_Lift = Annotated[bool, Option("--lift", help="End it instead.")]


def tag(name: Name, tags: _Tags, create: Create = False, reason: Reason = None, actor: Actor = "") -> None:
    """Tag an asset, and all that is made from it."""
    from governance_assets.catalog.stewardship import tags as tagging
    from governance_assets.catalog.stewardship.entities import entity

    with edited(f"tagged {name} {', '.join(tags)}", reason, actor) as draft:
        asset = entity(draft, name, create=create)
        for one in tags:
            tagging.tag(draft, asset, one)


def untag(name: Name, tags: _Tags, reason: Reason = None, actor: Actor = "") -> None:
    """Take a tag off, even one that a source sets, and off all that inherited it."""
    from governance_assets.catalog.stewardship import tags as tagging

    with edited(f"took {', '.join(tags)} off {name}", reason, actor) as draft:
        asset = draft.names.find(name)
        for one in dict.fromkeys(" ".join(text.lower().split()) for text in tags):
            tagging.untag(draft, asset, one, has_reason=bool(reason and reason.strip()))
    for one in tagging.still_inherited(draft, asset, tags):
        output.warn(f"`{asset.name}` still inherits {one}. To refuse that too, repeat this with --reason.")


def block(
    source: Annotated[str, Argument(help="A column, table or file.")],
    target: Annotated[str, Argument(help="One that is made directly from it.")],
    lift: _Lift = False,
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Let nothing be inherited along one lineage edge. It needs --reason."""
    from governance_assets.catalog.stewardship import tags as tagging

    _demand(reason, unless=lift)
    with edited(f"{'un' * lift}blocked {source} to {target}", reason, actor) as draft:
        ends = draft.names.find(source), draft.names.find(target)
        (tagging.unblock if lift else tagging.block)(draft, *ends)


def override(
    name: Name,
    tags: Annotated[list[str] | None, Argument(metavar="[TAG]...", help="All that it shall have.")] = None,
    lift: _Lift = False,
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Give a column just these tags, whatever it would inherit. It needs --reason."""
    from governance_assets.catalog.stewardship import tags as tagging

    _demand(reason, unless=lift)
    if lift and tags:
        raise GovernanceError("--lift takes no tags. `governance untag` takes them off.")
    with edited(f"let {name} inherit again" if lift else f"overrode {name}", reason, actor) as draft:
        if lift:
            tagging.lift_override(draft, draft.names.find(name))
        else:
            tagging.override(draft, draft.names.find(name), tags or ())


def _demand(reason: str | None, *, unless: bool) -> None:
    if not unless and not (reason and reason.strip()):
        raise GovernanceError('This can take protection away, so say why: --reason "..."')

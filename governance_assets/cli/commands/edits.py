"""The commands with which stewards edit assets, and take edits back."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.editing import edited, graph_to_edit, propagate, report_decisions
from governance_assets.cli.options import Actor, Create, Name, Reason
from governance_assets.errors import GovernanceError

if TYPE_CHECKING:
    from governance_assets.catalog.stewardship.draft import Draft
    from governance_assets.graph.model import Node

_Other = Annotated[str | None, Argument(help="A person, term or policy: its name, or as in term=NAME.")]
_Owners = Annotated[list[str] | None, Option(help="A person or an organisation.")]
_Terms = Annotated[list[str] | None, Option(help="A business term.")]
_Policies = Annotated[list[str] | None, Option(help="A policy or a rule.")]


def set_(
    name: Name,
    pairs: Annotated[list[str], Argument(metavar="KEY=VALUE...", help="An empty value clears the key.")],
    create: Create = False,
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Set the description, the owner or any other property. It overrules the sources."""
    from governance_assets.catalog.stewardship.edits import set_properties
    from governance_assets.catalog.stewardship.entities import entity

    for pair in pairs:
        if "=" not in pair:
            raise GovernanceError(f'`{pair}` has no `=`. Write it like description="One row for each order".')
    values = {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in pairs)}
    with edited(f"set {', '.join(values)} of {name}", reason, actor) as draft:
        set_properties(draft, entity(draft, name, create=create), values)


def link(
    name: Name,
    other: _Other = None,
    owner: _Owners = None,
    term: _Terms = None,
    policy: _Policies = None,
    create: Annotated[bool, Option("--create", help="Add the owner, term or policy if it is new.")] = False,
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Assign an owner, a term or a policy."""
    from governance_assets.catalog.stewardship import edits

    given = {"": [other] if other else None, "owner": owner, "term": term, "policy": policy}
    with edited(f"linked {name} to {_listed(given)}", reason, actor) as draft:
        for asset, kind, text in _links(draft, name, given):
            edits.link(draft, asset, kind, text, create=create)


def unlink(
    name: Name,
    other: _Other = None,
    owner: _Owners = None,
    term: _Terms = None,
    policy: _Policies = None,
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Take an owner, a term or a policy away, even if a source still assigns it."""
    from governance_assets.catalog.stewardship import edits

    given = {"": [other] if other else None, "owner": owner, "term": term, "policy": policy}
    with edited(f"unlinked {name} from {_listed(given)}", reason, actor) as draft:
        for asset, kind, text in _links(draft, name, given):
            edits.unlink(draft, asset, kind, text)


def _listed(given: dict[str, list[str] | None]) -> str:
    if not (names := [text for texts in given.values() for text in texts or ()]):
        raise GovernanceError("Say with what: --owner NAME, --term NAME or --policy NAME.")
    return ", ".join(names)


def _links(
    draft: "Draft", name: str, given: dict[str, list[str] | None]
) -> Iterator[tuple["Node", str, str]]:
    from governance_assets.catalog.stewardship.edits import RELATIONS, relation_to

    asset, labels = draft.names.find(name), [label for r in RELATIONS.values() for label in r.labels]
    for kind, texts in given.items():
        for text in texts or ():
            key, equals, value = text.partition("=")
            if not kind and equals and key in RELATIONS:
                yield asset, key, value
            else:
                yield asset, kind or relation_to(draft.names.find(text, labels)), text


def undo(
    ids: Annotated[
        list[str], Argument(metavar="ID...", help="An edit's id, such as edit-12; or recommendations' ids.")
    ],
    actor: Actor = "",
) -> None:
    """Take back a steward's edit, or their decisions on recommendations."""
    from governance_assets.catalog.recommend.decisions import reopen
    from governance_assets.catalog.stewardship import undo as undoing

    if not any(id.startswith("edit") for id in ids):
        with graph_to_edit() as graph:
            outcome = reopen(graph, ids, actor)
        report_decisions(outcome)
        return
    if len(ids) > 1:
        raise GovernanceError("Edits can build on each other, so undo them one at a time, the latest first.")
    with graph_to_edit() as graph:
        undone, done = undoing.undo(graph, ids[0], actor)
    output.say(f"Took back what {undone.actor} did: {undone.reason}.")
    named = {"edit": undoing.edit_id(done), "undid": undoing.edit_id(undone)}
    output.result(named | {"written": done.size, "propagated": propagate()})

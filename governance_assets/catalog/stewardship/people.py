"""Lists people, merges one person's logins, and marks service accounts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from governance_assets.catalog.stewardship.draft import Draft, by_identity
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import ANNOTATION, FACTS, encode, node_uid
from governance_assets.graph.model import Node, ReadModel, UnknownName
from governance_assets.graph.rules import service_accounts
from governance_assets.graph.rules.people import LOGIN_OF, people, person_named
from governance_assets.graph.schema import ANONYMOUS
from governance_assets.ingest.resolution.people import with_people_merged


@dataclass(frozen=True)
class Person:
    name: str
    uid: str
    logins: list[str]
    """The others that were merged into this one."""
    alike: list[str]
    """Other people whose names differ only in a domain, and who may be the same."""
    service_account: bool
    reason: str | None
    """Why it is taken for a service account, unless someone declared that."""


def list_people(model: ReadModel) -> list[Person]:
    everyone = people(model).filter(~pl.col("anonymous")).sort("person").rows(named=True)
    stems = {
        row["person"]: set(map(service_accounts.bare_login, [row["name"], *row["logins"]]))
        for row in everyone
    }
    by_stem = defaultdict(set)
    for row in everyone:
        for stem in stems[row["person"]]:
            by_stem[stem].add(row["name"])
    return [
        Person(
            row["name"],
            row["person"],
            row["logins"],
            sorted({name for stem in stems[row["person"]] for name in by_stem[stem]} - {row["name"]}),
            row["service_account"],
            row["reason"],
        )
        for row in everyone
    ]


def find(model: ReadModel, name: str) -> Person:
    uid = _person(model, name).uid
    return next(person for person in list_people(model) if person.uid == uid)


def merge(
    draft: Draft, name: str, logins: Sequence[str], *, alike: bool = False, create: bool = False
) -> None:
    """All that is known of the logins becomes the person's. With `create`, names may be new."""

    def known(text: str) -> Node:
        try:
            return _person(draft.model, text)
        except UnknownName as error:
            if not create or not (text := " ".join(text.removeprefix("person:").split())):
                raise UnknownName(
                    f"{error} --create adds a new one.", without_flags=f"{error} Set `create` to add it."
                ) from None
            return Node(node_uid("Person", text), "Person", text)

    person = known(name)
    if alike:
        stem = service_accounts.bare_login(person.name)
        listed = list_people(draft.model)
        logins = [*logins, *(one.uid for one in listed if service_accounts.bare_login(one.name) == stem)]
    elif not logins:
        raise GovernanceError(
            "Name the logins to merge, or pass --alike.", without_flags="Give `logins`, or set `alike`."
        )
    others = {}
    for text in logins:
        if (other := known(text)).uid != person.uid:
            if draft.names.get(_login_uid(text)):
                raise GovernanceError(f"`{text}` is a login of `{other.name}`. Unmerge it first.")
            others[other.uid] = other
    if not others:
        return
    # What stewards said of a login moves in this same edit, so that undoing it moves that back.
    said = pl.DataFrame([(*identity, text) for identity, text in draft.facts.items()], FACTS, orient="row")
    draft.facts = by_identity(with_people_merged(said, dict.fromkeys(others, person.name)))
    draft.create("Person", person.name)
    for other in others.values():
        uid = _login_uid(other.uid)
        draft.facts.pop(("Login", uid, "", ANNOTATION), None)
        draft.facts["Login", uid, "", ""] = encode({"name": other.name, LOGIN_OF: person.name})


def unmerge(draft: Draft, login: str) -> None:
    """The login is a person again, even if the people file says otherwise."""
    if not (node := draft.names.get(_login_uid(login))):
        person = find(draft.model, login)
        advice = f" Name one of its logins: {', '.join(person.logins)}." * bool(person.logins)
        raise GovernanceError(f"`{person.name}` was not merged into anyone.{advice}")
    draft.facts.pop(("Login", node.uid, "", ""), None)
    draft.set(node, **{LOGIN_OF: ""})


def mark_service_account(draft: Draft, name: str, is_one: bool | None) -> None:
    """None leaves it to the people file and the rules again."""
    draft.set(_person(draft.model, name), **{service_accounts.PROPERTY: is_one})


def _person(model: ReadModel, name: str) -> Node:
    if (node := person_named(model, name)).uid == ANONYMOUS:
        raise GovernanceError("`anonymous` stands for all whom a log does not name. Name one person.")
    return node


def _login_uid(name: str) -> str:
    return node_uid("Login", name.removeprefix("person:").removeprefix("login:"))

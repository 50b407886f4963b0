"""Who the people are, under which logins, and who their peers are."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from governance_assets.graph.facts import node_uid
from governance_assets.graph.model import Node, ReadModel, prop
from governance_assets.graph.rules import service_accounts
from governance_assets.graph.schema import Label

LOGIN_OF = "login_of"
"""The property of a `Login` that names its person. Name resolution turns it into the edge `LOGIN_OF`."""
_NAME = prop("name").fill_null(pl.col("uid"))


@dataclass(frozen=True)
class PeerGroup:
    kind: Literal["followed", "team", "role"]
    name: str
    members: frozenset[str]


def people(model: ReadModel) -> pl.DataFrame:
    """Each `person` with their `name` and other `logins`, and whether `anonymous` or a `service_account`.

    The property decides, which a steward, the people file or name resolution has set. `reason` is why it was
    inferred. A person whom only a steward or an import has named is judged here, by name.
    """
    roles = peer_groups(model).filter(kind="role").group_by("person").agg(roles="group_name")
    logins = model.pairs("LOGIN_OF").join(model.nodes("Login"), left_on="source", right_on="uid")
    logins = logins.group_by(person="target").agg(logins=prop("name").sort())
    found = model.nodes("Person").select(
        person="uid",
        name=_NAME,
        anonymous=prop("anonymous").is_not_null(),
        said=prop(service_accounts.PROPERTY),
        reason=prop(service_accounts.REASON),
    )
    found = found.join(roles, "person", "left").join(logins, "person", "left")
    verdicts = [_judged(*row) for row in found["name", "roles", "said", "reason"].iter_rows()]
    judged = pl.DataFrame(verdicts, {"service_account": pl.Boolean, "reason": pl.String}, orient="row")
    return found.select("person", "name", "anonymous", *judged, pl.col("logins").fill_null([]))


def service_account_uids(model: ReadModel) -> list[str]:
    return people(model).filter("service_account")["person"].to_list()


def _judged(
    name: str, roles: list[str] | None, said: str | None, reason: str | None
) -> tuple[bool, str | None]:
    if (declared := service_accounts.declared(said)) is not None:
        return declared, reason if declared else None
    reason = service_accounts.by_name(name, roles or ())
    return bool(reason), reason


def person_of_login(model: ReadModel, login: str) -> Node | None:
    """The person into whom a login was merged, if it was."""
    uid = node_uid("Login", login.removeprefix("person:").removeprefix("login:"))
    found = model.pairs("LOGIN_OF", sources=[uid])["target"].to_list() if model.names.get(uid) else []
    return model.names.get(found[0]) if found else None


def person_named(model: ReadModel, name: str, *others: Label) -> Node:
    """By uid, by user name, or by any of their logins. Failing that, a node with one of the other labels."""
    return (
        person_of_login(model, name)
        or model.names.get(node_uid("Person", name.removeprefix("person:")))
        or model.names.find(name, ["Person", *others])
    )


def peer_groups(model: ReadModel) -> pl.DataFrame:
    """A row for each `person` in each `group`, with its `kind` and `group_name`.

    A group is a `role`, a `team`, or all who are `followed` by one person, whose uid is then the `group`.
    """
    model.load("Person", "Role", "Organization", "MEMBER_OF", "FOLLOWS")
    kinds = {"Role": "role", "Organization": "team", "Person": "followed"}
    groups = model.nodes("Person", "Role", "Organization").select(
        group="uid", kind=pl.col("label").replace(kinds), group_name=_NAME
    )
    members = model.pairs("MEMBER_OF").select(group="target", person="source").join(groups, "group")
    members = members.filter(~pl.col("person").str.starts_with("role:"))  # A warehouse nests its roles.
    followed = model.pairs("FOLLOWS").select(group="source", person="target").join(groups, "group")
    is_followed = pl.col("kind") == "followed"
    return pl.concat([followed.filter(is_followed), members.filter(~is_followed)]).sort("group", "person")


def find_person(everyone: pl.DataFrame, user: str) -> str | None:
    """By uid, user name or login, in the table that `people` gives."""
    theirs = everyone.filter(
        pl.col("logins").list.eval(pl.element().str.to_lowercase() == user.lower()).list.any()
    )
    uids = (user, node_uid("Person", user), *theirs["person"])
    return next((uid for uid in uids if uid in everyone["person"]), None)


def peers_of(groups: pl.DataFrame, person: str) -> list[PeerGroup]:
    """From the table that `peer_groups` gives: whom the person follows, then their roles and teams."""
    is_in = (pl.col("person") == person).any().over("group")
    theirs = groups.filter(pl.when(kind="followed").then(pl.col("group") == person).otherwise(is_in))
    listed = theirs.group_by("kind", "group", "group_name").agg("person").sort("kind", "group")
    return [PeerGroup(kind, name, frozenset(members)) for kind, _, name, members in listed.iter_rows()]

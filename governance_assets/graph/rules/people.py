"""Which accounts are service accounts, and who a person's peers are."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from governance_assets.graph.facts import node_uid
from governance_assets.graph.model import ReadModel, prop

_SERVICE_ROLES = "(?i)service|robot|system account"
_SERVICE_NAMES = (
    "(?i)^(svc|etl|bot)[_.-]|[_.-](svc|etl|bot)$|^(airflow|dagster|dbt|fivetran|postgres|root|sa)$"
)
_NAME = prop("name").fill_null(pl.col("uid"))


@dataclass(frozen=True)
class PeerGroup:
    kind: Literal["followed", "team", "role"]
    name: str
    members: frozenset[str]


def people(model: ReadModel) -> pl.DataFrame:
    """Each `person` with their `name`, and whether they are `anonymous` or a `service_account`.

    A person's own `service_account` property decides. Without one, their name and their roles' names do.
    """
    in_role = peer_groups(model).filter(pl.col("group_name").str.contains(_SERVICE_ROLES), kind="role")
    by_name = _NAME.str.contains(_SERVICE_NAMES) | pl.col("uid").is_in(in_role["person"].implode())
    declared = prop("service_account").str.to_lowercase().is_in(["true", "yes", "1"])
    return model.nodes("Person").select(
        person="uid",
        name=_NAME,
        anonymous=prop("anonymous").is_not_null(),
        service_account=pl.coalesce(declared, by_name),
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
    """By uid or user name, in the table that `people` gives."""
    return next((uid for uid in (user, node_uid("Person", user)) if uid in everyone["person"]), None)


def peers_of(groups: pl.DataFrame, person: str) -> list[PeerGroup]:
    """From the table that `peer_groups` gives: whom the person follows, then their roles and teams."""
    is_in = (pl.col("person") == person).any().over("group")
    theirs = groups.filter(pl.when(kind="followed").then(pl.col("group") == person).otherwise(is_in))
    listed = theirs.group_by("kind", "group", "group_name").agg("person").sort("kind", "group")
    return [PeerGroup(kind, name, frozenset(members)) for kind, _, name, members in listed.iter_rows()]

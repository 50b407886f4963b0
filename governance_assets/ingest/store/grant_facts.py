"""What a run of GRANT and REVOKE statements leaves, as facts with names that are still to be resolved."""

from collections.abc import Iterable
from dataclasses import replace

from governance_assets.graph.facts import Facts, node_uid
from governance_assets.sql.ddl.grants import MEMBER, Grant

GRANTEE = "Grantee"
"""Stands for a person or a role, until name resolution finds out which."""


def standing(grants: Iterable[Grant]) -> list[Grant]:
    """The last word on each privilege. Revoking on a table also revokes on its columns."""
    last: dict[object, dict[object, Grant]] = {}
    for one in grants:
        on = last.setdefault((one.grantee.lower(), one.privilege, one.level, one.on), {})
        if one.revoked and not one.column:
            on.update((column, replace(other, revoked=True)) for column, other in on.items())
        on[one.column] = one
    return [one for on in last.values() for one in on.values()]


def add_grant(facts: Facts, grant: Grant) -> None:
    """A REVOKE is kept too, since another source may hold the GRANT."""
    label = {"user": "Person", "role": "Role", "": GRANTEE}[grant.grantee_kind]
    grantee = facts.node(label, node_uid(label, grant.grantee), name=grant.grantee)
    if grant.privilege != MEMBER:
        on = grant.column.uid if grant.column else f"{grant.level}:{'.'.join(grant.on.keys)}"
        facts.edge(grantee, "GRANTED", on, {"privilege": grant.privilege}, revoked=grant.revoked or None)
    elif not grant.revoked:
        facts.edge(grantee, "MEMBER_OF", facts.named("Role", str(grant.on)))

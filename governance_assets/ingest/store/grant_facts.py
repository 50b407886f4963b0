"""What a run of GRANT and REVOKE statements leaves, as facts with names that are still to be resolved."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from governance_assets.graph.facts import Facts, node_uid
from governance_assets.sql.ddl.grants import MEMBER, Grant
from governance_assets.sql.names import TableName

GRANTEE = "Grantee"
"""Stands for a person or a role, until name resolution finds out which."""
REVOKED_ROLE = "REVOKED_ROLE"
"""An edge that never reaches the graph: name resolution takes back the membership that a script granted."""


def standing(grants: Iterable[Grant]) -> list[Grant]:
    """The last word on each privilege. That on a schema or a table also counts for its parts."""
    last: dict[object, dict[tuple[str, TableName], dict[object, Grant]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    for one in grants:
        held = last[one.grantee.lower(), one.privilege]
        own = held[one.level, one.on]
        inside = [own] if one.revoked and not one.column else []
        if one.level in ("schema", "database"):
            inside += [some for (level, on), some in held.items() if level == "table" and one.reaches(on)]
        for some in inside:
            for column, other in list(some.items()):
                if one.revoked:
                    some[column] = replace(other, revoked=True)
                elif other.revoked:
                    del some[column]
        own[one.column] = one
    return [one for held in last.values() for some in held.values() for one in some.values()]


def add_grant(facts: Facts, grant: Grant, *, is_logged: bool = False) -> None:
    """A REVOKE is kept too, since another source may hold the GRANT."""
    label = {"user": "Person", "role": "Role", "": GRANTEE}[grant.grantee_kind]
    grantee = facts.node(label, node_uid(label, grant.grantee), name=grant.grantee)
    if grant.privilege != MEMBER:
        on = grant.column.uid if grant.column else f"{grant.level}:{'.'.join(grant.on.keys)}"
        logged = {"in_log": "revoked" if grant.revoked else "granted"}
        said = logged if is_logged else {"revoked": grant.revoked or None}
        facts.edge(grantee, "GRANTED", on, {"privilege": grant.privilege}, **said)
    elif grant.revoked:
        facts.edge(grantee, REVOKED_ROLE, node_uid("Role", str(grant.on)))
    else:
        role = facts.named("Role", str(grant.on))
        facts.edge(grantee, "MEMBER_OF", role, in_script=None if is_logged else True)

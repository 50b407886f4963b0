"""The grants in logs, and whom and what the names in all grants mean."""

import re
from collections.abc import Collection
from contextlib import suppress

import polars as pl

from governance_assets.graph.facts import IS_NODE, Facts, merged
from governance_assets.ingest.resolution.log import Log
from governance_assets.ingest.resolution.sessions import times_of
from governance_assets.ingest.resolution.source_facts import Names
from governance_assets.ingest.store.grant_facts import GRANTEE, REVOKED_ROLE, add_grant, standing
from governance_assets.ingest.store.suppression import Erased
from governance_assets.sql.ddl.cursor import Unreadable
from governance_assets.sql.ddl.grants import grants_in
from governance_assets.sql.script import split

_GRANTS = re.compile(r"(?i)(?:\A|;)\s*(?:GRANT|REVOKE|ALTER\s+(?:ROLE|GROUP))\s")
_LABEL, _UID, _TARGET = map(pl.col, ("label", "uid", "target"))
_OF_GRANTS = (GRANTEE, REVOKED_ROLE, "GRANTED")


def logged_grants(log: Log, names: Names, erased: Erased) -> pl.DataFrame:
    granting = [i for i, one in enumerate(log.issued) if _GRANTS.search(one.text)]
    times, grants, facts = times_of(log, granting), [], Facts()
    for index in sorted(times, key=lambda i: (times[i], i)):
        one = log.issued[index]
        for statement in split(one.text, one.context.dialect):
            # A name that was written as a string has not been stored.
            with suppress(Unreadable):
                grants += grants_in(statement.text, one.context)
    for grant in standing(one for one in grants if not erased.is_one(one.grantee)):
        add_grant(facts, grant, is_logged=True)
    frame = facts.frame()
    return merged(frame.with_columns(_TARGET.replace({uid: names.uid(uid) for uid in frame["target"]})))


def with_grantees(facts: dict[str, pl.DataFrame], logins: Collection[str]) -> dict[str, pl.DataFrame]:
    """A grantee is a person if any source knows one of that name, and else a role. Schemas get full names."""
    granting = [origin for origin, frame in facts.items() if frame["label"].is_in(_OF_GRANTS).any()]
    if not granting:
        return facts
    known = pl.concat(
        f.filter(IS_NODE, _LABEL.is_in(["Person", "Schema", "Database"])) for f in facts.values()
    )
    uids = {*known["uid"], *logins}
    resolved = dict(facts)
    for origin in granting:
        frame = facts[origin]
        meant = {uid: _person_or_role(uid, uids) for uid in frame.filter(label=GRANTEE)["uid"]}
        containers = frame.filter(_LABEL == "GRANTED", _TARGET.str.contains("^(schema|database):"))["target"]
        meant |= {uid: _container(uid, uids) for uid in containers.unique()}
        is_grantee = _LABEL == GRANTEE
        frame = frame.with_columns(pl.col("uid", "target").replace(meant))
        frame = frame.filter(~(is_grantee & _UID.str.starts_with("person:")))
        resolved[origin] = merged(frame.with_columns(_LABEL.replace(GRANTEE, "Role")))
    return _without_revoked_roles(resolved, granting)


def _without_revoked_roles(facts: dict[str, pl.DataFrame], granting: list[str]) -> dict[str, pl.DataFrame]:
    revoked = pl.concat(facts[origin].filter(label=REVOKED_ROLE)["uid", "target"] for origin in granting)
    if revoked.is_empty():
        return facts
    is_scripted = (_LABEL == "MEMBER_OF") & pl.col("properties").str.contains('"in_script":', literal=True)
    kept = {}
    for origin, frame in facts.items():
        standing_roles = frame.filter(is_scripted).join(revoked, ["uid", "target"], "anti")
        kept[origin] = pl.concat([frame.filter(~is_scripted, _LABEL != REVOKED_ROLE), standing_roles])
    return kept


def _person_or_role(grantee: str, known: set[str]) -> str:
    name = grantee.partition(":")[2]
    return f"person:{name}" if f"person:{name}" in known else f"role:{name}"


def _container(uid: str, known: set[str]) -> str:
    """MySQL's and Spark's databases are schemas here."""
    name = uid.partition(":")[2]
    alike = [
        one
        for one in known
        if one.startswith("schema:")
        and (one == f"schema:{name}" or one.endswith(f".{name}") or name.endswith(f".{one[7:]}"))
    ]
    return uid if uid in known or len(alike) != 1 else alike[0]

"""Resolves logins to people, and infers which of them are service accounts."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping

import polars as pl

from governance_assets.graph.facts import FACTS, IDENTITY, IS_NODE, Facts, canonical, digest, merged, node_uid
from governance_assets.graph.journal import Journal
from governance_assets.graph.rules import service_accounts
from governance_assets.graph.rules.people import LOGIN_OF
from governance_assets.graph.schema import ANONYMOUS, STEWARDS

_LABEL, _UID, _TARGET = pl.col("label"), pl.col("uid"), pl.col("target")
_IS_ABOUT_PEOPLE = _LABEL.is_in(["Login", "Person", "Role", "MEMBER_OF"])


def stewards_say(journal: Journal) -> pl.DataFrame:
    """Their edits on which the resolution of people depends."""
    marks = (_LABEL == "Person") & pl.col("properties").str.contains(f'"{service_accounts.PROPERTY}":')
    said = journal.asserted((pl.col("origin") == STEWARDS) & ((_LABEL == "Login") | marks))
    return said.select(*FACTS).sort(IDENTITY)


def version_of(said: pl.DataFrame) -> str:
    return digest(*said.iter_rows()) if len(said) else ""


def with_people_merged(facts: pl.DataFrame, people: Mapping[str, str]) -> pl.DataFrame:
    """Moves facts to the people whose names are given by the uids of their logins. The person's own win."""
    uids = {uid: node_uid("Person", name) for uid, name in people.items()}
    near = _UID.is_in([*uids, *uids.values()]) | _TARGET.is_in([*uids, *uids.values()])
    if not uids or (theirs := facts.filter(near).select(*FACTS)).is_empty():
        return facts.select(*FACTS)
    rows = []
    is_own = ~(_UID.is_in(list(uids)) | _TARGET.is_in(list(uids)))
    for label, uid, target, key, text in theirs.sort(is_own, *IDENTITY).iter_rows():
        if not target and uid in people and "name" in (said := json.loads(text)):
            text = canonical(said | {"name": people[uid]})
        rows.append((label, uids.get(uid, uid), uids.get(target, target), key, text))
    moved = pl.DataFrame(rows, FACTS, orient="row").filter(_UID != _TARGET)
    edges = moved.filter(~IS_NODE).unique(IDENTITY, keep="last")
    return pl.concat([facts.filter(~near).select(*FACTS), merged(moved.filter(IS_NODE)), edges])


class People:
    def __init__(self, said: Iterable[pl.DataFrame], executions: pl.LazyFrame) -> None:
        """`said` holds the facts of each source, and last those of the stewards."""
        about = pl.concat([FACTS.to_frame(), *(one.filter(_IS_ABOUT_PEOPLE).select(*FACTS) for one in said)])
        logins = merged(about.filter(_LABEL == "Login").with_columns(key=pl.lit("")))
        owners = {
            uid: json.loads(text).get(LOGIN_OF) for uid, text in logins["uid", "properties"].iter_rows()
        }
        self.merged = _roots({_as_person(uid): str(name) for uid, name in owners.items() if name})
        """For the uid that a login would have as a person, the name of its person."""
        self._separate = [uid for uid in owners if _as_person(uid) not in self.merged]
        self._said = with_people_merged(about, self.merged)
        self._in_logs = executions.select("user", "role").unique().sort("user", "role").collect().rows()
        named = executions.select("user", "named_user").drop_nulls().unique().collect()
        self._uids = {
            name: node_uid("Person", self._name(name))
            for name in (*(user for user, _ in self._in_logs), *named["named_user"])
            if name is not None
        }
        self.service_accounts = self._service_accounts(executions)
        """By uid, the reason that was inferred, or None where someone declared it."""
        # Anyone can write a comment, so only a service account can say for whom it runs a query.
        agents = [user for user in named["user"].unique() if self._uids[user] in self.service_accounts]
        self._agents = sorted(agents)
        self._served = sorted(set(named.filter(pl.col("user").is_in(agents))["named_user"]))
        self.version = digest(sorted(self.merged.items()), self._agents) if self.merged or agents else ""
        """Differs whenever the same executions may have other issuers."""

    @property
    def is_for_another(self) -> pl.Expr:
        return pl.col("user").is_in(self._agents).fill_null(False) & pl.col("named_user").is_not_null()

    @property
    def issuer(self) -> pl.Expr:
        """The uid of the person behind an execution."""
        return self._uid(pl.when(self.is_for_another).then("named_user").otherwise("user"))

    def of_logs(self) -> pl.DataFrame:
        """The logs' people and their roles."""
        facts = Facts()
        for user, role in (*((name, None) for name in self._served), *self._in_logs):
            if user is None:
                person = facts.node("Person", ANONYMOUS, name="anonymous", anonymous=True)
            else:
                person = facts.named("Person", self._name(user))
            if role is not None:
                facts.edge(person, "MEMBER_OF", facts.named("Role", role))
        return facts.frame()

    def resolved(self, facts: pl.DataFrame) -> pl.DataFrame:
        """What a source said, with each login's person in its place."""
        facts = facts.filter(~_UID.is_in(self._separate)) if self._separate else facts
        return with_people_merged(facts, self.merged)

    def inferred(self) -> pl.DataFrame:
        facts = Facts()
        for login, name in self.merged.items():
            facts.edge(f"login:{login.removeprefix('person:')}", "LOGIN_OF", node_uid("Person", name))
        for person, reason in self.service_accounts.items():
            if reason:
                said = {service_accounts.PROPERTY: True, service_accounts.REASON: reason}
                facts.annotation("Person", person, **said)
        return facts.frame()

    def _name(self, login: str) -> str:
        return self.merged.get(node_uid("Person", login), login)

    def _uid(self, login: pl.Expr) -> pl.Expr:
        return login.replace_strict(self._uids, default=ANONYMOUS, return_dtype=pl.String)

    def _service_accounts(self, executions: pl.LazyFrame) -> dict[str, str | None]:
        roles: dict[str, set[str]] = defaultdict(set)
        for user, role in self._in_logs:
            if user is not None:
                roles[self._uids[user]].update(filter(None, [role]))
        for person, group in self._said.filter(_LABEL == "MEMBER_OF")["uid", "target"].iter_rows():
            if person.startswith("person:") and group.startswith("role:"):
                roles[person].add(group.removeprefix("role:"))
        nodes = merged(self._said.filter(_LABEL == "Person").with_columns(key=pl.lit("")))
        declared = {
            uid: service_accounts.declared(json.loads(text).get(service_accounts.PROPERTY))
            for uid, text in nodes["uid", "properties"].iter_rows()
        }
        # A running total covers an unknown number of days.
        timed = executions.filter(pl.col("user").is_not_null(), pl.col("counter").is_null())
        behaviour = service_accounts.by_behaviour(timed.with_columns(person=self._uid(pl.col("user"))))
        found: dict[str, str | None] = {uid: None for uid, is_one in declared.items() if is_one}
        for uid in sorted({*roles, *declared}):
            reason = service_accounts.by_name(uid.removeprefix("person:"), roles[uid]) or behaviour.get(uid)
            if reason and declared.get(uid) is None:
                found[uid] = reason
        return found


def _as_person(login: str) -> str:
    return f"person:{login.removeprefix('login:')}"


def _roots(owners: Mapping[str, str]) -> dict[str, str]:
    """Follows logins of logins to their person. Where sources say so in a circle, the first name is it."""
    found = {}
    for login in owners:
        path, name = {login: ""}, owners[login]
        while (uid := node_uid("Person", name)) in owners and uid not in path:
            path[uid], name = name, owners[uid]
        if uid in path:
            path[uid] = name
            name = path[min(list(path)[list(path).index(uid) :])]
        if node_uid("Person", name) != login:
            found[login] = name
    return found

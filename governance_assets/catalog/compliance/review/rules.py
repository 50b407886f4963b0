"""Errors for what a change would do against a checked rule."""

from collections.abc import Iterator, Mapping, Sequence

from governance_assets.catalog.compliance.access import who_can_read
from governance_assets.catalog.compliance.checks.check import Check
from governance_assets.catalog.compliance.checks.never_with import NeverWith
from governance_assets.catalog.compliance.checks.readers import Readers
from governance_assets.catalog.compliance.checks.stays_in import StaysIn
from governance_assets.catalog.compliance.data import some_names
from governance_assets.catalog.compliance.members import members_of
from governance_assets.catalog.compliance.review.finding import Finding
from governance_assets.catalog.compliance.review.holders import Holders, not_with
from governance_assets.catalog.compliance.review.proposals import Proposal
from governance_assets.formatting import first_few
from governance_assets.graph.facts import node_uid
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.column_reads import column_reads
from governance_assets.graph.rules.people import person_of_login
from governance_assets.sql.ddl.cursor import Unreadable
from governance_assets.sql.ddl.grants import MEMBER, Grant, grants_in
from governance_assets.sql.names import ColumnName
from governance_assets.sql.usage import Usage


class Rules:
    def __init__(self, model: ReadModel, checks: Mapping[str, Check], holders: Holders) -> None:
        self._model, self._holders = model, holders
        self._readers = {uid: one for uid, one in checks.items() if isinstance(one, Readers)}
        self._stays_in = {uid: one for uid, one in checks.items() if isinstance(one, StaysIn)}
        self._never_with = {uid: one for uid, one in checks.items() if isinstance(one, NeverWith)}

    def of_copies(self) -> Iterator[Finding]:
        for uid, check in self._stays_in.items():
            for column, roots, source, one in self._holders.new_copies(uid):
                if column.table != source.table and not check.holds(self._model, column.table.uid):
                    what, places = some_names(self._model, roots), ", ".join(check.allowed)
                    message = f"{column} would copy {what} unmasked, but it must stay in {places}"
                    yield one.error("violation", column, f"{message}: {check.title}.", source.name)

    def of_reads(self, one: Proposal, usage: Usage, user: str | None) -> Iterator[Finding]:
        read = {use.column for use in usage.columns if use.clause != "set"}
        read |= {step.source for step in usage.lineage}

        def holding(key: str) -> list[ColumnName]:
            return sorted(column for column in read if self._holders.roots(key, column))

        for uid, apart in self._never_with.items():
            governed = holding(uid)
            others = [column for column in holding(not_with(uid)) if [column] != governed]
            if governed and others and not self._already_reads(usage, governed, others):
                both = f"{first_few(governed, 3)} together with {first_few(others, 3)}"
                message = f"It reads {both}, against {apart.title}."
                yield one.error("violation", governed[0], message, governed[0].name)
        for uid, check in self._readers.items():
            if user and (governed := holding(uid)) and user not in check.may_read(self._model):
                who = some_names(self._model, [user])
                message = f"{who} may not read {first_few(governed, 3)}: {check.title}."
                yield one.error("violation", governed[0], message, governed[0].name)

    def of_grants(self, one: Proposal) -> Iterator[Finding]:
        try:
            grants = grants_in(one.sql, one.context) if one.parsed.kind in ("grant", "alter") else []
        except Unreadable as reason:
            yield one.warning("unchecked", one.path, f"This could not be checked: {reason}.")
            return
        for grant in (grant for grant in grants if not grant.revoked):
            for uid, check in self._readers.items():
                opened = {
                    root for held in self._opened(grant, uid) for root in self._holders.roots(uid, held)
                }
                if opened and not self._is_allowed(grant, check):
                    what = some_names(self._model, opened)
                    message = f"It lets {grant.grantee} read {what}, against {check.title}."
                    yield one.error("violation", what, message)

    def _already_reads(self, usage: Usage, some: Sequence[ColumnName], others: Sequence[ColumnName]) -> bool:
        """Whether what fills its table today reads them all. That is a violation, but not this change's."""
        writers = self._model.pairs("WRITES", targets=[table.uid for table in usage.writes])["source"]
        wanted = {column.uid for column in (*some, *others)}
        reads = column_reads(self._model, wanted).join(writers.to_frame("query"), "query")
        return wanted <= set(reads["column"])

    def _opened(self, grant: Grant, rule: str) -> list[ColumnName]:
        """A role opens what it is granted, and what the roles that it is in are."""
        held = self._holders.columns(rule)
        if grant.privilege != MEMBER:
            return [column for column in held if grant.opens(column)]
        accesses = who_can_read(self._model, [column.uid for column in held])
        members = members_of(self._model, {access.grantee_uid for access in accesses})
        role = node_uid("Role", str(grant.on))
        opened = {
            (access.table_uid, name.lower())
            for access in accesses
            if role in members[access.grantee_uid]
            for name in access.columns
        }
        return [column for column in held if (column.table.uid, column.name.lower()) in opened]

    def _is_allowed(self, grant: Grant, check: Readers) -> bool:
        """Also a role that is not listed, if all its people are, and whoever is given a listed role."""
        allowed, role = check.may_read(self._model), node_uid("Role", grant.grantee)
        person = person_of_login(self._model, grant.grantee)
        names = {role, person.uid if person else node_uid("Person", grant.grantee)}
        names |= {node_uid("Role", str(grant.on))} if grant.privilege == MEMBER else set()
        people = {uid for uid in members_of(self._model, [role])[role] if uid.startswith("person:")}
        return not allowed.isdisjoint(names) or (bool(people) and people <= allowed)

"""The REVOKEs for the `unused_grant` findings that stewards have accepted."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import polars as pl

from governance_assets.catalog.compliance.access import grants_to_read
from governance_assets.catalog.compliance.reads import succeeded
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.recommend.recommendation import Recommendation
from governance_assets.exchange.write_back.dialects import Asset, Dialect, remark
from governance_assets.exchange.write_back.metadata import is_within
from governance_assets.formatting import first_few
from governance_assets.graph.model import ReadModel
from governance_assets.graph.model.tables import among
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.sensitivity import sensitive_assets
from governance_assets.graph.schema import ANONYMOUS


class Revokes:
    def __init__(self, model: ReadModel, dialect: Dialect, asset: Callable[[str], Asset]) -> None:
        self._model, self._dialect, self._asset = model, dialect, asset

    def all(self, only: Sequence[str]) -> Iterator[str]:
        accepted = recommendations(self._model, kinds=["unused_grant"], statuses=["accepted"])
        chosen = [one for one in accepted if one.object_uid and is_within(one.subject_uid, only)]
        for one in sorted(chosen, key=lambda one: (one.subject, one.object or "")):
            if lines := list(dict.fromkeys(self._revoke(one))):
                yield remark(f"Unused grant {one.id}: {'; '.join(one.evidence)}.")
                yield from lines

    def _principal(self, uid: str) -> str:
        return self._dialect.principal(self._model.short_name(uid), uid.startswith("person:"))

    def _revoke(self, finding: Recommendation) -> Iterator[str]:
        """Nothing once the grant is gone. What would take away more than the finding names is a remark."""
        model, table, who = self._model, finding.subject_uid, finding.object_uid or ""
        opening = [row for row in self._grants if model.dataset(row[3]) == table]
        for grantee, privilege, on, _ in opening:
            if grantee == who:
                yield from self._revoke_grant(privilege, on, table, who)
            elif grantee in (roles := self._roles_of(who)):
                yield self._revoke_role(roles[grantee], who)
            elif grantee == "role:public":
                yield remark(f"Left out: {model.name(table)} is granted to everyone.")

    def _revoke_grant(self, privilege: str, on: str, table: str, who: str) -> Iterator[str]:
        model, dialect = self._model, self._dialect
        if privilege.startswith("OWNER"):
            yield remark(f"Left out: {model.name(who)} owns it. Give it another owner.")
        elif model.dataset(on) != table and dialect.passes_grants_down:
            yield remark(f"Left out: the grant is on all of {model.name(on)}. Grant its tables one by one.")
        elif model.label(on) != "Column" or on in self._sensitive:
            asset = self._asset(on if model.label(on) == "Column" else table)
            yield dialect.revoke(privilege if "/" in privilege else "SELECT", asset, self._principal(who))

    @cached_property
    def _sensitive(self) -> set[str]:
        return sensitive_assets(self._model)

    @cached_property
    def _grants(self) -> list[tuple[str, str, str, str]]:
        return grants_to_read(self._model).rows()

    def _roles_of(self, who: str) -> dict[str, str]:
        """Each role at any depth, with the one of their own that leads to it."""
        found = {role: role for role in self._model.targets(who, "MEMBER_OF")}
        for role in (waiting := list(found)):
            for wider in self._model.targets(role, "MEMBER_OF"):
                waiting += [wider] * (wider not in found)
                found.setdefault(wider, found[role])
        return found

    def _revoke_role(self, role: str, who: str) -> str:
        model, roles = self._model, {role, *self._roles_of(role)}
        statement = self._dialect.revoke_role(model.short_name(role), self._principal(who))
        if not statement or model.label(role) != "Role":
            return remark(
                f"Left out: take {model.name(who)} out of {model.name(role)} where groups are kept."
            )
        tables = {model.dataset(asset) for grantee, _, _, asset in self._grants if grantee in roles}
        queries = model.pairs("READS", "WRITES", targets=tables)
        runs = succeeded(issued(model, queries["source"]))
        for person, users in ((who, "they use"), (ANONYMOUS, "statements that name no user use")):
            theirs = queries.filter(among(pl.col("source"), runs.filter(person=person)["query"]))
            if used := first_few(sorted({model.name(uid) for uid in theirs["target"]}), 3):
                return remark(f"Left out, since it would also close {used}, which {users}: {statement};")
        return statement

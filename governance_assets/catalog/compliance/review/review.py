"""What proposed statements would break or violate."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from governance_assets.catalog.compliance.checks.never_with import NeverWith
from governance_assets.catalog.compliance.checks.readers import Readers
from governance_assets.catalog.compliance.checks.stays_in import StaysIn
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.data import sensitive_data
from governance_assets.catalog.compliance.impact import impact_of
from governance_assets.catalog.compliance.review.finding import Finding
from governance_assets.catalog.compliance.review.proposals import Proposal
from governance_assets.catalog.compliance.review.warehouse import Warehouse
from governance_assets.catalog.compliance.violations import checked_rules
from governance_assets.errors import GovernanceError
from governance_assets.formatting import first_few
from governance_assets.graph.facts import node_uid
from governance_assets.graph.rules.people import person_named, person_of_login
from governance_assets.ingest.personal.judgement import Column, judge_table
from governance_assets.sql.ddl.cursor import Unreadable
from governance_assets.sql.ddl.grants import grants_in
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.resolve import status_of
from governance_assets.sql.usage import Usage

_NO_SUCH_COLUMN = re.compile(r"nothing that it reads has a column `(.*)`")
Holders = dict[str, set[str]]
"""For each column that holds some data unmasked, the assets whose data that is."""


class Reviewer:
    """It keeps what it has read of the graph, so that further reviews are quick."""

    def __init__(self, copies: Copies) -> None:
        if copies.model.names.nodes.is_empty():
            raise GovernanceError("Nothing is loaded to compare with. Start with `governance ingest PATH`.")
        self.copies, self.model = copies, copies.model
        self.rules = checked_rules(self.model)

    def review(self, proposals: Sequence[Proposal], user: str | None = None) -> list[Finding]:
        """In the order of files and lines. With a `user`, rules about readers are checked for them."""
        change = _Change(self, proposals, user and person_named(self.model, user).uid)
        places = {path: place for place, path in enumerate(dict.fromkeys(one.path for one in proposals))}
        found = dict.fromkeys(change.findings())
        return sorted(found, key=lambda one: (places[one.path], one.line, one.severity, one.subject))

    @cached_property
    def holders(self) -> dict[str, Holders]:
        """Of the sensitive data under the empty key, and of what each rule governs under its uid."""
        roots = {"": sensitive_data(self.model)} | {
            uid: one.governed for uid, one in self.rules.checks.items()
        }
        copies = {key: self.copies.of(uids) for key, uids in roots.items()}
        for uid, check in self.rules.checks.items():
            copies[f"not with {uid}"] = check.other_data(self.copies) if isinstance(check, NeverWith) else []
        found: dict[str, Holders] = {key: {} for key in copies}
        for key, some in copies.items():
            for copy in some:
                found[key].setdefault(copy.uid, set()).add(copy.root)
        return found


class _Change:
    def __init__(self, reviewer: Reviewer, proposals: Sequence[Proposal], user: str | None) -> None:
        self._reviewer, self._model, self._proposals, self._user = reviewer, reviewer.model, proposals, user
        self._warehouse = Warehouse(self._model, proposals)
        self._new: dict[str, Holders] = defaultdict(dict)
        """The copies that earlier statements make."""
        self._last: dict[TableName | ColumnName, Proposal] = {}
        """The statement that took each away, or that added it."""
        self._definitions: dict[TableName, tuple[Proposal, Usage]] = {}

    def findings(self) -> Iterator[Finding]:
        warehouse = self._warehouse
        for one in self._proposals:
            had = (
                {table: dict(columns) for table, columns in warehouse.after.items()} if not one.table else {}
            )
            usage = warehouse.run(one)
            self._note(one, usage, had)
            yield from self._unknowns(one, usage)
            yield from self._copies(one, usage)
            yield from self._reads(one, usage)
            yield from self._grants(one)
        yield from self._losses()
        yield from self._personal_columns()
        for one in self._proposals[:1]:
            yield from (
                _warning(one, "unchecked", uid, why) for uid, why in self._reviewer.rules.problems.items()
            )

    def _note(self, one: Proposal, usage: Usage, had: dict[TableName, dict[str, ColumnName]]) -> None:
        after = self._warehouse.after
        for table in (*usage.writes, *(had.keys() - after.keys())):
            old, new = had.get(table, self._warehouse.before.get(table, {})), after.get(table, {})
            self._last.update(((old | new)[name], one) for name in old.keys() ^ new.keys())
            if table not in after:
                self._last[table] = one
                self._definitions.pop(table, None)
            elif one.table or (usage.reads and one.parsed.kind == "create"):
                self._definitions[table] = one, usage

    def _unknowns(self, one: Proposal, usage: Usage) -> Iterator[Finding]:
        subject = str(next(iter((*usage.writes, *usage.reads)), one.path))
        missing = sorted({found[1] for gap in usage.gaps if (found := _NO_SUCH_COLUMN.match(gap.reason))})
        missing += sorted({use.column.name for use in usage.columns if self._warehouse.lacks(use.column)})
        read = first_few(usage.reads, 3)
        gone = [
            table
            for table in usage.reads
            if table in self._last and self._last[table] is not one and table not in self._warehouse.after
        ]
        for table in gone:
            yield _error(one, "break", subject, f"It reads {table}, which this change drops or renames.")
        if missing and usage.reads and one.parsed.status == "whole" and one.parsed.kind != "alter":
            yield _error(
                one, "break", subject, f"It uses {first_few(missing, 5)}, but {read} has no such column."
            )
        elif (
            not gone
            and one.parsed.kind not in ("alter", "rename")
            and (reason := status_of(one.parsed, usage)[1])
        ):
            yield _warning(one, "unchecked", subject, f"This could not be checked in full: {reason}.")

    def _roots(self, key: str, column: ColumnName) -> set[str]:
        known = self._reviewer.holders[key]
        return known.get(column.uid) or self._new[key].get(column.uid) or known.get(column.table.uid, set())

    def _copies(self, one: Proposal, usage: Usage) -> Iterator[Finding]:
        reviewer = self._reviewer
        for step in usage.lineage:
            if not isinstance(target := step.target, ColumnName) or not reviewer.copies.is_plain(
                step.functions
            ):
                continue
            for key, known in reviewer.holders.items():
                roots = (
                    self._roots(key, step.source)
                    - known.get(target.uid, set())
                    - self._new[key].get(target.uid, set())
                )
                if not roots:
                    continue
                self._new[key].setdefault(target.uid, set()).update(roots)
                check, what = reviewer.rules.checks.get(key), self._names(roots)
                if (
                    isinstance(check, StaysIn)
                    and not check.holds(self._model, target.table.uid)
                    and target.table != step.source.table
                ):
                    places = ", ".join(check.allowed)
                    message = (
                        f"{target} would copy {what} unmasked, but it must stay in {places}: {check.title}."
                    )
                    yield _error(one, "violation", str(target), message, step.source.name)
                elif not key and target.uid not in known:
                    message = f"{target} would be a new unmasked copy of {what}, which is sensitive."
                    yield _warning(one, "sensitive_copy", str(target), message, step.source.name)

    def _reads(self, one: Proposal, usage: Usage) -> Iterator[Finding]:
        read = {use.column for use in usage.columns if use.clause != "set"} | {
            step.source for step in usage.lineage
        }
        for uid, check in self._reviewer.rules.checks.items():
            if not (governed := sorted(column for column in read if self._roots(uid, column))):
                continue
            others = sorted(
                column for column in read if self._roots(f"not with {uid}", column) and [column] != governed
            )
            if isinstance(check, NeverWith) and others:
                both = f"{first_few(governed, 3)} together with {first_few(others, 3)}"
                message = f"It reads {both}, against {check.title}."
                yield _error(one, "violation", str(governed[0]), message, governed[0].name)
            if isinstance(check, Readers) and self._user and self._user not in check.may_read(self._model):
                message = f"{self._names({self._user})} may not read {first_few(governed, 3)}: {check.title}."
                yield _error(one, "violation", str(governed[0]), message, governed[0].name)

    def _grants(self, one: Proposal) -> Iterator[Finding]:
        try:
            grants = grants_in(one.sql, one.context) if one.parsed.kind == "grant" else []
        except Unreadable as reason:
            yield _warning(one, "unchecked", one.path, f"This could not be checked: {reason}.")
            return
        for uid, check in self._reviewer.rules.checks.items():
            for grant in (
                grant for grant in grants if grant.privilege == "SELECT" and isinstance(check, Readers)
            ):
                uids = {node_uid(label, grant.grantee) for label in ("Person", "Role")}
                uids |= {person.uid for person in [person_of_login(self._model, grant.grantee)] if person}
                opened = {root for column, roots in self._held(uid) if grant.opens(column) for root in roots}
                if opened and isinstance(check, Readers) and uids.isdisjoint(check.may_read(self._model)):
                    message = f"It lets {grant.grantee} read {self._names(opened)}, against {check.title}."
                    yield _error(one, "violation", self._names(opened), message)

    def _held(self, key: str) -> Iterator[tuple[ColumnName, set[str]]]:
        held = (*self._reviewer.holders[key].items(), *self._new[key].items())
        return ((ColumnName.from_uid(uid), roots) for uid, roots in held if uid.startswith("column:"))

    def _losses(self) -> Iterator[Finding]:
        lost = list(self._warehouse.lost())
        spared = {one.uid for one in (*lost, *self._definitions)}
        for asset in lost:
            one = self._last.get(asset) or self._proposals[-1]
            found = impact_of(self._model, asset.uid, spared)
            broken = [
                f"{b.name} ({b.kind}{', owned by ' * bool(b.owners)}{first_few(b.owners, 2)})"
                for b in found.breaks
            ]
            broken += [
                f"{table} (as this change defines it)"
                for table, (_, usage) in self._definitions.items()
                if asset in usage.reads or any(use.column == asset for use in usage.columns)
                if self._proposals.index(self._definitions[table][0]) < self._proposals.index(one)
            ]
            name = asset.name if isinstance(asset, ColumnName) else ""
            users = first_few([person.name for person in found.people], 5)
            if broken:
                message = (
                    f"Without {asset}, these break: {first_few(broken, 10)}."
                    + f" Tell {users}." * bool(users)
                )
                yield _error(one, "break", str(asset), message, name)
            elif users:
                yield _warning(
                    one, "in_use", str(asset), f"{asset} would go, and is queried by {users}.", name
                )
            if found.gaps:
                message = f"These may depend on {asset} unseen: {first_few(found.gaps, 5)}."
                yield _warning(one, "unchecked", str(asset), message, name)

    def _personal_columns(self) -> Iterator[Finding]:
        warehouse, sensitive = self._warehouse, self._reviewer.holders[""].keys() | self._new[""].keys()
        for table, columns in warehouse.after.items():
            new = {column for name, column in columns.items() if name not in warehouse.before.get(table, ())}
            new -= {
                step.target
                for _, usage in filter(None, [self._definitions.get(table)])
                for step in usage.lineage
                if not self._reviewer.copies.is_plain(step.functions)
            }
            described = [Column(column.name, warehouse.types.get(column)) for column in columns.values()]
            for column, judged in (
                zip(columns.values(), judge_table(str(table), described), strict=True) if new else ()
            ):
                if (
                    column in new
                    and judged.is_personal
                    and column.uid not in sensitive
                    and column in self._last
                ):
                    message = f"The new column {column} looks personal: {'; '.join(judged.reasons)}."
                    yield _warning(self._last[column], "personal_column", str(column), message, column.name)

    def _names(self, uids: set[str]) -> str:
        return first_few(sorted(self._model.names.of(uids).values()), 3)


def _error(one: Proposal, kind: str, subject: str, message: str, word: str = "") -> Finding:
    return Finding("error", kind, subject, message, one.path, _line(one, word))


def _warning(one: Proposal, kind: str, subject: str, message: str, word: str = "") -> Finding:
    return Finding("warning", kind, subject, message, one.path, _line(one, word))


def _line(one: Proposal, word: str) -> int:
    """That of the word in the statement, if it is there. A dbt model's file differs from its compiled SQL."""
    found = re.search(rf"(?i)\b{re.escape(word)}\b", one.sql) if word and not one.table else None
    return one.line + (one.sql.count("\n", 0, found.start()) if found else 0)

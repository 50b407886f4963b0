"""Which columns hold sensitive or governed data unmasked, before a change and as it goes on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from governance_assets.catalog.compliance.checks.check import Check
from governance_assets.catalog.compliance.checks.never_with import NeverWith
from governance_assets.catalog.compliance.copies import Copies, Copy
from governance_assets.catalog.compliance.data import sensitive_data
from governance_assets.catalog.compliance.review.proposals import Proposal
from governance_assets.catalog.compliance.review.warehouse import Warehouse
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.usage import Usage

SENSITIVE = "sensitive"
KnownHolders = dict[str, dict[str, list[Copy]]]
"""By the key of some data, and by the uid of what holds it. A rule's uid is the key of what it governs."""


def not_with(rule: str) -> str:
    """The key of the data that a `never_with` rule lists."""
    return f"not with {rule}"


def known_holders(copies: Copies, checks: Mapping[str, Check]) -> KnownHolders:
    data = {SENSITIVE: copies.of(sensitive_data(copies.model))}
    for uid, check in checks.items():
        data[uid] = copies.of(check.governed)
        if isinstance(check, NeverWith):
            data[not_with(uid)] = check.other_data(copies)
    found: KnownHolders = {key: {} for key in data}
    for key, some in data.items():
        for copy in some:
            found[key].setdefault(copy.uid, []).append(copy)
    return found


class NewCopy(NamedTuple):
    column: ColumnName
    roots: set[str]
    """The assets whose data it gets."""
    source: ColumnName
    made_by: Proposal


class Holders:
    def __init__(self, copies: Copies, known: KnownHolders, warehouse: Warehouse) -> None:
        self._copies, self._known, self._warehouse = copies, known, warehouse
        self._filled: dict[str, dict[TableName, dict[ColumnName, NewCopy]]] = {key: {} for key in known}
        """What the statements so far have put into each table."""
        self._replaced: set[TableName] = set()

    def roots(self, key: str, column: ColumnName) -> set[str]:
        """The assets whose data the column holds now."""
        known = self._known[key].get(column.uid) or self._known[key].get(column.table.uid, [])
        is_replaced = column.table in self._replaced
        roots = {copy.root for copy in known if not is_replaced or len(copy.path) == 1}
        filled = self._filled[key].get(column.table, {}).get(column)
        return roots | filled.roots if filled else roots

    def columns(self, key: str) -> set[ColumnName]:
        """All that may hold this data."""
        known = {ColumnName.from_uid(uid) for uid in self._known[key] if uid.startswith("column:")}
        return known.union(*self._filled[key].values())

    def follow(self, one: Proposal, usage: Usage) -> None:
        """Takes in what a statement copies. A table that it makes anew loses the copies that it held."""
        plain = [
            (step.source, step.target)
            for step in usage.lineage
            if isinstance(step.target, ColumnName) and self._copies.is_plain(step.functions)
        ]
        flows = [
            (key, NewCopy(target, roots, source, one))
            for key in self._known
            for source, target in plain
            if (roots := self.roots(key, source))
        ]
        self._replaced |= self._warehouse.just_replaced
        for filled in self._filled.values():
            for table in self._warehouse.just_replaced:
                filled.pop(table, None)
        for key, flow in flows:
            of_table = self._filled[key].setdefault(flow.column.table, {})
            of_table.setdefault(flow.column, flow).roots.update(flow.roots)

    def new_copies(self, key: str) -> Iterator[NewCopy]:
        """Those that the whole change leaves, and those that existing views and jobs will make of them."""
        found = {}
        for of_table in self._filled[key].values():
            for column, copy in of_table.items():
                if not self._warehouse.is_gone(column) and (roots := copy.roots - self._had(key, column)):
                    found[column.uid] = copy._replace(roots=roots)
        yield from found.values()
        existing = [uid for uid, copy in found.items() if copy.column.table in self._warehouse.before]
        onward = defaultdict(list)
        for step in self._copies.of(existing) if existing else ():
            if step.uid not in found and all(map(self._is_untouched, step.path[1:])):
                onward[step.uid].append(found[step.root])
        for uid, sources in onward.items():
            column = ColumnName.from_uid(uid)
            if roots := {root for copy in sources for root in copy.roots} - self._had(key, column):
                yield sources[0]._replace(column=column, roots=roots)

    def was_holder(self, key: str, column: ColumnName) -> bool:
        return column.uid in self._known[key]

    def _had(self, key: str, column: ColumnName) -> set[str]:
        known = self._known[key]
        own = (copy for copy in known.get(column.table.uid, ()) if len(copy.path) == 1)
        return {copy.root for copy in (*known.get(column.uid, ()), *own)}

    def _is_untouched(self, uid: str) -> bool:
        if not uid.startswith("column:"):
            return False
        column = ColumnName.from_uid(uid)
        return column.table not in self._replaced and not self._warehouse.is_gone(column)

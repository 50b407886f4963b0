"""Tables, columns and the links between them, in the form that each keystroke looks them up in."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.policy_coverage import PolicyCoverage
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.names import TableName


@dataclass(eq=False)
class Column:
    uid: str
    name: str
    table: "Table"
    type: str
    position: int
    is_key: bool

    def __str__(self) -> str:
        return f"{self.table}.{self.name}"


@dataclass(eq=False)
class Table:
    uid: str
    name: TableName
    catalogued: bool
    is_current: bool = True
    rows: list[tuple[str, str]] = field(default_factory=list, repr=False)
    """The uid and properties of each column, decoded when they are first needed."""

    @cached_property
    def columns(self) -> dict[str, Column]:
        """By name in lower case, in the table's order."""
        found = []
        for uid, text in self.rows:
            one = json.loads(text)
            kind, is_key = str(one.get("type", "")).lower(), bool(one.get("primary_key"))
            position = one["position"] if isinstance(one.get("position"), int) else len(self.rows)
            found.append(Column(uid, str(one.get("name", "")), self, kind, position, is_key))
        return {one.name.lower(): one for one in sorted(found, key=lambda one: (one.position, one.uid))}

    def __str__(self) -> str:
        return str(self.name)


class Schema:
    def __init__(self, model: ReadModel) -> None:
        self.tables: dict[str, Table] = {}
        for uid, _, text in model.nodes("Table").sort("uid").iter_rows():
            one = json.loads(text)
            name = TableName.from_uid(uid, str(one.get("name", "")))
            if name.keys:
                self.tables[uid] = Table(
                    uid, name, bool(one.get("catalogued")), one.get("current") is not False
                )
        parts = model.pairs("PART_OF").sort("target")["source", "target"].iter_rows()
        self._owners = {uid: self.tables[to] for uid, to in parts if to in self.tables}
        for uid, _, text in model.nodes("Column").iter_rows():
            if table := self._owners.get(uid):
                table.rows.append((uid, text))
        self._catalogue = Catalogue({t.name: () for t in self.tables.values() if t.catalogued})
        self._others = Catalogue({t.name: () for t in self.tables.values() if not t.catalogued})
        self._words = sorted(
            {
                (word.lower(), uid)
                for uid, table in self.tables.items()
                for word in (str(table), *table.name.parts[-2:])
            }
        )
        self.links: dict[Table, dict[Table, dict[tuple[str, str], bool]]] = defaultdict(dict)
        """For two tables, the uids of columns that join them, and whether that is a foreign key."""
        for type, left, right in model.pairs("JOINS", "REFERENCES").sort("type", "source", "target").rows():
            self._link(left, right, declared=type == "REFERENCES")
            self._link(right, left, declared=type == "REFERENCES")
        self.policies = policies_by_table(model)

    def table(self, name: TableName, context: Context) -> Table | None:
        """A name that is not in the usual schema may be in another: the writer's search path is unknown."""
        places = (context, Context(context.dialect))
        tries = (
            among.candidates(name, place) for place in places for among in (self._catalogue, self._others)
        )
        found = next(filter(None, tries), [])
        return self.tables[found[0].uid] if len(found) == 1 else None

    def column(self, uid: str) -> Column | None:
        return next((column for column in self._owners[uid].columns.values() if column.uid == uid), None)

    def join_columns(self, here: Table, there: Table) -> Iterator[tuple[Column, Column, bool]]:
        """Each pair that links them, and whether it is a foreign key."""
        for uids, declared in self.links.get(here, {}).get(there, {}).items():
            left, right = map(self.column, uids)
            if left and right:
                yield left, right, declared

    def starting_with(self, prefix: str) -> Iterator[Table]:
        """By their own name, their schema's or their full name. A table may come more than once."""
        for index in range(bisect_left(self._words, (prefix, "")), len(self._words)):
            word, uid = self._words[index]
            if not word.startswith(prefix):
                return
            yield self.tables[uid]

    def _link(self, left: str, right: str, *, declared: bool) -> None:
        here, there = (self._owners.get(uid) or self.tables.get(uid) for uid in (left, right))
        if here and there:
            pairs = self.links[here].setdefault(there, {})
            if left in self._owners and right in self._owners:
                pairs[left, right] = declared


def policies_by_table(model: ReadModel) -> dict[str, set[str]]:
    """The names of those that govern each table."""
    coverage = PolicyCoverage(model)
    policies = {table: coverage.implemented(over) for table, over in coverage.governed_tables.items()}
    names = model.names.of(set().union(*policies.values()))
    return {table: {names[uid] for uid in own} for table, own in policies.items()}

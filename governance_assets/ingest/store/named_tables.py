"""The tables that a statement names, stored beside its IR so that they can be read without it."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed, TableChange


def _name(stored: list[list[str]]) -> TableName:
    return TableName(*map(tuple, stored))


@dataclass(frozen=True)
class NamedTables:
    tables: tuple[TableName, ...]
    creates_temporary: tuple[TableName, ...]
    changes: tuple[TableChange, ...] = ()

    @classmethod
    def of(cls, parsed: Parsed) -> Self:
        # To define a routine is not to run it, but the tables that it would create are worth knowing.
        changes = (c._replace(mode="routine") if parsed.routine else c for c in parsed.changes)
        return cls(parsed.tables, parsed.creates_temporary, tuple(changes))

    @classmethod
    def from_json(cls, text: str) -> Self:
        tables, temporary, changes = json.loads(text)
        return cls(
            tuple(map(_name, tables)),
            tuple(map(_name, temporary)),
            tuple(
                TableChange(mode, _name(table), source and _name(source)) for mode, table, source in changes
            ),
        )

    def to_json(self) -> str:
        return json.dumps(
            [self.tables, self.creates_temporary, self.changes], default=lambda n: (n.keys, n.parts)
        )

    @cached_property
    def last_parts(self) -> list[str]:
        return sorted({name.last_part for name in (*self.tables, *self.creates_temporary)})

"""The tables that a statement names, stored beside its IR so that they can be read without it."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed


@dataclass(frozen=True)
class NamedTables:
    tables: tuple[TableName, ...]
    creates_temporary: tuple[TableName, ...]

    @classmethod
    def of(cls, parsed: Parsed) -> Self:
        return cls(parsed.tables, parsed.creates_temporary)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(*(tuple(TableName(*map(tuple, name)) for name in names) for names in json.loads(text)))

    def to_json(self) -> str:
        both = (self.tables, self.creates_temporary)
        return json.dumps([[(name.keys, name.parts) for name in names] for names in both])

    @cached_property
    def last_parts(self) -> list[str]:
        return sorted({name.last_part for name in (*self.tables, *self.creates_temporary)})

"""Physical tables that count as one by their names: date shards, and the tables that dbt builds in."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from governance_assets.sql.names import TableName, shard_prefix

_BUILT_BY_DBT = re.compile(r"(.+?)__dbt_(?:tmp|backup|new_data|exists)\w*", re.IGNORECASE)


class LogicalNames:
    """A lone table with a date in its name is left as it is, unless a wildcard reads it."""

    def __init__(self, listed: Collection[TableName], used: Iterable[TableName], *, enabled: bool) -> None:
        self._enabled = enabled
        self._listed = {name.last_part for name in listed}
        parts = self._listed | {name.last_part for name in used} if enabled else self._listed
        self._rebuilt = {
            built[1] for part in parts - self._listed if (built := _BUILT_BY_DBT.fullmatch(part))
        }
        alike = defaultdict(set)
        for part in parts:
            if prefix := shard_prefix(part):
                alike[prefix + "*"].add(part)
        self._shards = {
            wildcard: {part for part in found if not part.endswith("*")}
            for wildcard, found in alike.items()
            if (enabled and len(found) > 1) or wildcard in self._listed
        }

    def last_part(self, part: str) -> str:
        """Of the table that one with this last part counts as. The letter case stays."""
        built = self._enabled and "__" in part and _BUILT_BY_DBT.fullmatch(part)
        if built and part.lower() not in self._listed:
            part = built[1]
        prefix = self._shards and shard_prefix(part)
        return f"{prefix}*" if prefix and f"{prefix.lower()}*" in self._shards else part

    def of(self, name: TableName) -> TableName:
        if not name.keys or (part := self.last_part(name.parts[-1])) == name.parts[-1]:
            return name
        key = f'"{part}"' if name.keys[-1].startswith('"') else part.lower()
        return TableName((*name.keys[:-1], key), (*name.parts[:-1], part))

    def has_shards(self, last_part: str) -> bool:
        return bool(self._shards.get(last_part))

    def merges(self, table: TableName) -> bool:
        return self.has_shards(table.last_part) or table.last_part in self._rebuilt

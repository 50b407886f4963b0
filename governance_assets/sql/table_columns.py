"""What is known of one table's columns, from catalogues, from descriptions and from statements."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from governance_assets.sql.names import ColumnName, enclosing, loosely
from governance_assets.sql.relation import Field, of_columns


@dataclass(frozen=True)
class TableColumns:
    listed: tuple[ColumnName, ...] = ()
    documented: tuple[ColumnName, ...] = ()
    """Those with no position: the fields of structs, and the columns that someone chose to describe."""
    learned: tuple[ColumnName, ...] = ()
    is_complete: bool = False
    """Whether the learned columns are all that the table has."""

    @cached_property
    def by_key(self) -> dict[str, ColumnName]:
        """All its columns in order, and their fields. Empty unless they are all known."""
        if not (self.listed or self.is_complete):
            return {}
        columns = {column.key: column for column in self.listed}
        names = set(map(loosely, columns))
        columns |= {c.key: c for c in self.learned if loosely(c.key) not in names}
        names = set(map(loosely, columns))
        fields = (
            c
            for c in self.documented
            if loosely(c.key) not in names and names.intersection(enclosing(loosely(c.key)))
        )
        return columns | {column.key: column for column in fields}

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """Of `by_key`, or else of the columns that it is known to have."""
        if self.by_key:
            return of_columns(self.by_key.values())
        some = {loosely(column.key): column for column in (*self.learned, *self.documented)}
        structs = (c.table.column(name) for c in some.values() for name in enclosing(c.name))
        return of_columns(({loosely(struct.key): struct for struct in structs} | some).values())

    @cached_property
    def listed_keys(self) -> frozenset[str]:
        return frozenset(column.key for column in self.listed)

    def find(self, key: str) -> ColumnName | None:
        alike = self._by_loose_key.get(loosely(key), ())
        return self.by_key.get(key) or (alike[0] if len(alike) == 1 else None)

    def summary(self) -> object:
        parts = (self.listed, self.documented, self.learned)
        return [[(column.key, column.name) for column in part] for part in parts], self.is_complete

    @cached_property
    def _by_loose_key(self) -> dict[str, list[ColumnName]]:
        found = defaultdict(list)
        for key, column in self.by_key.items():
            found[loosely(key)].append(column)
        return found

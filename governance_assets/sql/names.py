"""Names of tables and columns: how they are spelled, and when two spellings are the same name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

# Dialects in which quotes make letter case matter, with the case that they give an unquoted name.
_FOLDS = {
    "postgres": str.lower,
    "materialize": str.lower,
    "risingwave": str.lower,
    "snowflake": str.upper,
    "oracle": str.upper,
    "exasol": str.upper,
}
_TABLE_CASE_ALWAYS_MATTERS = frozenset({"bigquery", "clickhouse"})
_DATE = r"(?:19|20)\d\d(?P<gap>[_-]?)(?:0[1-9]|1[0-2])(?P=gap)(?:0[1-9]|[12]\d|3[01])(?:_?[012]\d)?"
_SHARD = re.compile(rf"(.*?[^\d*])(?:{_DATE}|(?:[12][\d_]{{0,9}})?\*)")
_PART = re.compile(r'"((?:[^"]|"")*)"|\[([^\]]*)\]|`([^`]*)`|([^.]+)')


def name_key(name: str, *, quoted: bool = False, dialect: str = "", of_table: bool = False) -> str:
    """The identity of one part of a name: lower case, or in double quotes where its case matters."""
    if dialect in _FOLDS:
        exact = quoted and _FOLDS[dialect](name) != name
    else:
        exact = of_table and dialect in _TABLE_CASE_ALWAYS_MATTERS and name != name.lower()
    key = name if exact else name.lower()
    return '"' + key.replace('"', '""') + '"' if exact or re.search(r'[."]|^[\[`]', key) else key


def enclosing(name: str) -> list[str]:
    """The structs that a column of this name may be a field of, the innermost first."""
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(len(parts) - 1, 0, -1)]


def shard_prefix(name: str) -> str | None:
    """`events_` for `events_20260131`, and for the wildcards `events_*` and `events_2026*`."""
    found = _SHARD.fullmatch(name) if name[-1:] in "0123456789*" else None
    return found[1] if found else None


def loosely(key: str) -> str:
    """A key without regard to letter case."""
    return _unquoted(key).lower()


def _unquoted(key: str) -> str:
    return key[1:-1].replace('""', '"') if key.startswith('"') else key


@dataclass(frozen=True, order=True)
class TableName:
    """A table's name, qualified as far as it is known. Spelling plays no part in equality."""

    keys: tuple[str, ...]
    parts: tuple[str, ...] = field(compare=False)

    @classmethod
    def of(cls, parts: Iterable[tuple[str, bool]], dialect: str = "") -> Self:
        """From (spelling, was it quoted) pairs, outermost first."""
        pairs = list(parts)
        keys = (name_key(name, quoted=quoted, dialect=dialect, of_table=True) for name, quoted in pairs)
        return cls(tuple(keys), tuple(name for name, _ in pairs))

    @classmethod
    def parse(cls, text: str, dialect: str = "") -> Self:
        """From dotted text as a person types it, with any of SQL's quotes."""
        parts = []
        for double, square, back, bare in _PART.findall(text.strip()):
            parts.append(
                (bare.strip(), False) if bare else (double.replace('""', '"') or square or back, True)
            )
        return cls.of(parts, dialect)

    @classmethod
    def from_uid(cls, uid: str, spelled: str = "") -> Self:
        """From a uid, taking the spelling from the node's name where that fits."""
        keys = tuple(match.group() for match in _PART.finditer(uid.partition(":")[2]))
        parts = tuple(spelled.split("."))
        fits = [part.lower() for part in parts] == [loosely(key) for key in keys]
        return cls(keys, parts if fits else tuple(map(_unquoted, keys)))

    @property
    def uid(self) -> str:
        return "table:" + ".".join(self.keys)

    @property
    def last_part(self) -> str:
        """In lower case. Only names that share it can mean the same table."""
        return loosely(self.keys[-1])

    def agrees_with(self, other: "TableName") -> bool:
        """Whether both have parts, and are the same as far as both are qualified."""
        pairs = list(zip(self.keys[::-1], other.keys[::-1], strict=False))
        return bool(pairs) and all(loosely(own) == loosely(theirs) for own, theirs in pairs)

    def column(self, name: str, *, quoted: bool = False, dialect: str = "") -> "ColumnName":
        return ColumnName(self, name_key(name, quoted=quoted, dialect=dialect), name)

    def __str__(self) -> str:
        return ".".join(self.parts)


@dataclass(frozen=True, order=True)
class ColumnName:
    table: TableName
    key: str
    name: str = field(compare=False)

    @classmethod
    def from_uid(cls, uid: str, spelled: str = "") -> Self:
        whole = TableName.from_uid(uid)
        table = TableName(whole.keys[:-1], whole.parts[:-1])
        return cls(table, whole.keys[-1], spelled or whole.parts[-1])

    @property
    def uid(self) -> str:
        return "column:" + ".".join((*self.table.keys, self.key))

    def field(self, name: str) -> "ColumnName":
        """A field of a struct is a column of its own, named `column.field`."""
        return self.table.column(f"{self.name}.{name}")

    def __str__(self) -> str:
        return f"{self.table}.{self.name}"

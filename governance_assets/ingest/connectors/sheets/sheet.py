"""Tables that people keep by hand: one record for each row, with lists in cells."""

import re
import unicodedata
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from governance_assets.graph.facts import node_uid
from governance_assets.ingest.connectors.connector import Input, Options
from governance_assets.ingest.connectors.tabular import NO_VALUE, Tabular, batches_of
from governance_assets.ingest.files.headers import UNNAMED
from governance_assets.ingest.files.table import as_text
from governance_assets.ingest.files.text import STRAY
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record, Reject, asset_uid

ASSET_HEADERS = {
    "schema": "schema_name table_schema",
    "table": "tables table_name",
    "column": "columns column_name field fields",
}
"""The fields that `Row.assets` reads, with their other headers."""

_QUOTED = r'"[^"\n]*"|\[[^\]\n]*\]|`[^`\n]*`'
_LISTED = re.compile(r"""\[\s*(?:(?:"[^"]*"|'[^']*')\s*,?\s*)*\]""")
_BULLET = re.compile(r"^[-*\u2022]\s+")


class BadRow(ValueError):
    """The reason why a row does not load."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]

    def text(self, field: str) -> str | None:
        return self.cells.get(field)

    def name(self, field: str) -> str | None:
        return " ".join(self.cells.get(field, "").split()) or None

    def names(self, field: str) -> list[str]:
        """A list. Commas part it only if nothing else does."""
        cell = self.cells.get(field, "")
        return _items(cell, ";|\n" if re.search(r"[;|\n]", cell) else ",")

    def titles(self, field: str) -> list[str]:
        """A list of names in which commas are common, such as `Risk, Audit and Compliance`."""
        return _items(self.cells.get(field, ""), ";|\n")

    def assets(self, field: str) -> list[str]:
        """The uids of what a list names, and of what the fields `schema`, `table` and `column` name."""
        # A term may have a comma in it, but a list of dotted names never means one.
        names = [
            name
            for item in self.names(field)
            for name in (_items(item, ",") if re.search(r"\w\.\w", item) else [item])
        ]
        prefix = f"{self.name('schema')}." if self.name("schema") else ""
        tables, columns = [prefix + table for table in self.names("table")], self.names("column")
        names += [f"{t}.{c}" for t in tables for c in columns] or tables or columns
        return [asset_uid(name) for name in names]


def _tidied(cell: str) -> str:
    return (
        unicodedata.normalize("NFC", re.sub(rf"{STRAY}|[\u200b\ufeff]", "", cell))
        .replace("\xa0", " ")
        .strip()
    )


def _items(cell: str, separators: str) -> list[str]:
    if _LISTED.fullmatch(cell):
        items = [item[1:-1] for item in re.findall(r""""[^"]*"|'[^']*'""", cell)]
    else:
        items = re.findall(rf"(?:{_QUOTED}|[^{separators}])+", cell)
    tidy = (_BULLET.sub("", " ".join(item.split())) for item in items)
    return list(dict.fromkeys(item for item in tidy if item))


class Names:
    """Gives every mention of a node the spelling of its own row, or else of its first mention."""

    def __init__(self, label: str, defined: Iterable[str | None] = ()) -> None:
        self._label = label
        self._spellings: dict[str, str] = {}
        for name in filter(None, defined):
            self.spelled(name)
        self._defined = frozenset(self._spellings)

    def is_defined(self, name: str) -> bool:
        return _likeness(name) in self._defined

    def spelled(self, name: str) -> str:
        return self._spellings.setdefault(_likeness(name), name)

    def node(self, record: Record, name: str, **properties: object) -> str:
        return record.named(self._label, self.spelled(name), **properties)


def _likeness(name: str) -> str:
    return unicodedata.normalize("NFKC", name).lower().removesuffix(".")


class Hierarchy:
    """Refuses the row that would close a circle of parents."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._parents: dict[str, set[str]] = defaultdict(set)

    def add(self, child: str, parents: Sequence[str]) -> None:
        uid, uids = node_uid(self._label, child), {node_uid(self._label, parent) for parent in parents}
        above, level = set(uids), uids
        while level := {parent for node in level for parent in self._parents[node]} - above:
            above |= level
        if uid in above:
            raise BadRow(f"`{child}` would be its own ancestor: correct its parent")
        self._parents[uid] |= uids


class Sheet(Tabular):
    @abstractmethod
    def recorder(self, rows: Sequence[Row]) -> Callable[[Row], Record]:
        """What turns one of these rows into a record. It raises `BadRow` for a row that makes no sense."""

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        layout, output, rows = self.layout(source, options), ConnectorOutput(self.type), []
        used = layout.columns.values()
        # A JSON key may first appear late in the file, so every batch is matched again.
        for batch in batches_of(layout.table, output):
            found = self.match(batch.rows.columns, options)
            columns = [as_text(batch.rows[column]) for column in found.values()]
            for line, *cells in zip(batch.lines, *columns, strict=True):
                filled = {field: _tidied(cell or "") for field, cell in zip(found, cells, strict=True)}
                rows.append(Row(line, {f: c for f, c in filled.items() if self._is_value(f, c)}))
        record = self.recorder(rows)
        for row in rows:
            try:
                output.records.append(record(row))
            except BadRow as reason:
                output.rejects.append(Reject(row.line, str(reason)))
        if unused := [c for c in layout.table.columns if c not in used and not UNNAMED.fullmatch(c)]:
            output.notes.append(
                f"Left out the columns {', '.join(f'`{c}`' for c in unused[:12])}. To use one, pass "
                f"--column FIELD=HEADER with one of: {', '.join(self.synonyms)}."
            )
        return output

    def _is_value(self, field: str, cell: str) -> bool:
        """A glossary may well define the term `Null`."""
        return bool(cell) if field == self.keys[0] == "term" else cell not in NO_VALUE

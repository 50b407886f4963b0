"""What the YAML beside a SQL file says of its table: columns, descriptions, tags and owners."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import yaml

from governance_assets.ingest.connectors.dbt.nodes import people_in
from governance_assets.ingest.files.limits import MAX_COLUMNS
from governance_assets.ingest.store.connector_output import Record
from governance_assets.sql.ddl.column_types import spelled_type
from governance_assets.sql.names import ColumnName, TableName

_MOST_LEVELS = 15


class NotDescribing(ValueError):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


class Descriptions:
    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self.unread: Counter[str] = Counter()
        """How often each YAML tag, such as `!include`, hid a value."""

        class Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
            """Every scalar stays text, so that a column may be called `on` or `007`."""

        Loader.add_multi_constructor("!", lambda _, tag, __: self.unread.update([f"!{tag}"]))
        self._loader = Loader

    def add(self, record: Record, table: TableName, text: str, *, is_shared: bool) -> None:
        """A shared file lists several tables under `models`, as dbt's does."""
        try:
            said = yaml.load(text, self._loader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            raise NotDescribing(
                mark.line + 1 if mark else 1, "this is not valid YAML: check its indentation and quotes"
            ) from None
        said = {"fields": said} if isinstance(said, list) else said or {}
        if not isinstance(said, dict):
            raise NotDescribing(1, "it has no keys, such as `description` or `columns`")
        if "models" in said or is_shared:
            named = (
                m for m in _entries(said.get("models")) if _text(m.get("name")).lower() == table.last_part
            )
            said = next(named, {})
        uid = record.table(
            table,
            description=_text(said.get("description")) or None,
            title=_text(said.get("friendly_name")) or None,
        )
        self._tag(record, uid, said)
        meta = said.get("meta") if isinstance(said.get("meta"), dict) else {}
        for owner in people_in([one.get(key) for one in (said, meta or {}) for key in ("owner", "owners")]):
            record.edge(uid, "OWNED_BY", record.named("Person", owner))
        # A schema's `fields` are all of the table's. `columns` may be just those that someone described.
        fields = said.get("fields")
        is_whole = isinstance(fields, list) and all(
            isinstance(one, dict) and one.get("name") for one in fields
        )
        columns = list(islice(self._columns(table, None, fields or said.get("columns")), MAX_COLUMNS + 1))
        if len(columns) > MAX_COLUMNS:
            raise NotDescribing(1, f"it lists more than {MAX_COLUMNS:,} columns")
        position = 0
        for order, (column, entry, is_field) in enumerate(columns, 1):
            position += not is_field
            kind = spelled_type(_text(entry.get("type") or entry.get("data_type")), self._dialect)
            uid = record.column(
                column,
                position=position if is_whole and not is_field else None,
                field_position=order if is_field else None,
                type=f"array<{kind}>" if kind and _text(entry.get("mode")).upper() == "REPEATED" else kind,
                description=_text(entry.get("description")) or None,
            )
            self._tag(record, uid, entry)

    def _columns(
        self, table: TableName, struct: ColumnName | None, listed: object
    ) -> Iterator[tuple[ColumnName, dict[str, Any], bool]]:
        for entry in _entries(listed):
            if name := _text(entry.get("name")):
                column = struct.field(name) if struct else table.column(name, dialect=self._dialect)
                yield column, entry, struct is not None
                if column.name.count(".") < _MOST_LEVELS:
                    yield from self._columns(table, column, entry.get("fields"))

    def _tag(self, record: Record, uid: str, said: dict[str, Any]) -> None:
        tags = said.get("tags")
        names = [*map(_text, tags)] if isinstance(tags, list) else [_text(tags)]
        for name in filter(
            None, (*names, "deprecated" * (_text(said.get("deprecated")).lower() in ("true", "yes")))
        ):
            record.edge(uid, "TAGGED", record.named("Tag", name))


def _entries(listed: object) -> Iterator[dict[str, Any]]:
    """Of a list of objects or of names, or of an object whose keys are the names."""
    if isinstance(listed, dict):
        for name, entry in listed.items():
            yield {**(entry if isinstance(entry, dict) else {"description": entry}), "name": name}
    for entry in listed if isinstance(listed, list) else ():
        yield entry if isinstance(entry, dict) else {"name": entry}


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) and value not in ("null", "~") else ""

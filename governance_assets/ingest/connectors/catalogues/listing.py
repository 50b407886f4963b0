"""The base of the connectors that read a warehouse's system views, one object on each row."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from governance_assets.ingest.connectors.connector import NO, Input, Options
from governance_assets.ingest.connectors.tabular import Tabular, batches_of, headers
from governance_assets.ingest.databases.catalogue_rows import Row
from governance_assets.ingest.files.headers import header_key
from governance_assets.ingest.files.table import Table, as_text
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record
from governance_assets.ingest.store.scope import OUT_OF_SCOPE, Scope
from governance_assets.sql.names import TableName

PLACE = headers(
    table_catalog="object_database object_catalog catalog_name database_name database catalog",
    table_schema="object_schema schema_name namespace_name schemaname schema",
    table_name="object_name relation_name tablename view_name viewname table",
    column_name="column",
    deleted="deleted_on object_deleted",
)
_SYSTEM = re.compile(
    r"(?i)information_schema|pg_(catalog|toast|internal|automv|temp_\d+)|performance_schema|sys|mysql"
)
_NULLS = ("", "\\N", "\\\\N", "NULL", "null", "(null)", "<null>", "[NULL]")
# Above a glossary and the like, which take columns such as `name`, `table` and `column` too.
_SURE = 0.9


class Listing(Tabular):
    foreign: ClassVar[str] = "term business_term glossary_term policy policy_name rule sql query query_text"
    """Headers that show a table to be of another kind."""

    @abstractmethod
    def fits(self, fields: set[str], columns: set[str]) -> bool:
        """`columns` are the keys of all the headers."""

    @abstractmethod
    def records(
        self, rows: Iterable[tuple[int, Row]], options: Options, output: ConnectorOutput
    ) -> Iterator[Record]: ...

    def recognises(self, source: Input, options: Options) -> float:
        layout = self.find_layout(source, options)
        if layout is None or not set(options.columns) <= set(self.synonyms):
            return NO
        columns = set(map(header_key, layout.table.columns))
        is_other = not columns.isdisjoint(map(header_key, self.foreign.split()))
        return _SURE if not is_other and self.fits(set(layout.columns), columns) else NO

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        output = ConnectorOutput(self.type, scope=options.scope)
        rows = self.rows(self.layout(source, options).table, options, output)
        output.records += self.records(rows, options, output)
        return output

    def rows(self, table: Table, options: Options, output: ConnectorOutput) -> Iterator[tuple[int, Row]]:
        """With their lines, and without the objects that are the system's, gone or left out."""
        found = self.match(table.columns, options)
        for batch in batches_of(table, output, set(found.values()).__contains__):
            columns = [as_text(batch.rows[column]).str.strip_chars() for column in found.values()]
            for line, *cells in zip(batch.lines, *columns, strict=True):
                row = {f: None if cell in _NULLS else cell for f, cell in zip(found, cells, strict=True)}
                if row.get("table_catalog") == "def":  # MySQL's one catalog.
                    row["table_catalog"] = None
                if reason := _why_skipped(row, output.scope):
                    output.skip(reason)
                else:
                    yield line, row


def _why_skipped(row: Row, scope: Scope) -> str | None:
    database, schema = row.get("table_catalog"), row.get("table_schema")
    if _SYSTEM.fullmatch(schema or database or "") or (database or schema) == "system":
        return "objects of the system's own schemas"
    if row.get("deleted") not in (None, "false", "FALSE", "0"):
        return "rows of what was dropped or revoked"
    if "table_schema" not in row:  # ClickHouse has no schemas.
        database, schema = "", database
    is_placed = database or schema
    return OUT_OF_SCOPE if is_placed and not scope.holds(database or "", schema) else None


def subject_of(row: Row, record: Record, options: Options) -> str | None:
    """The uid of the column, table, schema or database that a row is about."""
    dialect = options.dialect or ""
    parts = [row.get(field) for field in ("table_catalog", "table_schema", "table_name")]
    kind = (row.get("object_type") or "").upper()
    if kind in ("DATABASE", "CATALOG"):  # Snowflake has the name of every object in the same column.
        parts = [parts[0] or parts[2], None, None]
    elif kind == "SCHEMA":
        parts = [parts[0], parts[1] or parts[2], None]
    if not any(parts):
        return None
    name = TableName.of([(part, True) for part in parts if part], dialect)
    if not parts[2]:
        is_schema = parts[1] or ("table_schema" not in row and kind not in ("DATABASE", "CATALOG"))
        return f"{'schema' if is_schema else 'database'}:{'.'.join(name.keys)}"
    table = options.context().qualify(name)
    uid = record.table(table)
    column = row.get("column_name")
    return record.column(table.column(column, quoted=True, dialect=dialect)) if column else uid


def is_about_data(row: Row) -> bool:
    """Warehouses also tag and grant their functions, stages, users and much else."""
    kind = row.get("object_type")
    return not kind or re.search(r"(?i)(table|view|column|schema|database|catalog)$", kind) is not None

"""dbt's catalog.json: the tables as the warehouse has them, with every column and its type."""

import re
from collections import Counter
from collections.abc import Iterable

from pydantic import Field

from governance_assets.ingest.connectors.connector import Connector, Input, Options
from governance_assets.ingest.connectors.dbt.artifact import Artifact, Entry, schema_of
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.column_types import spelled_type
from governance_assets.sql.names import TableName

# A catalog does not name its warehouse, and the types tell those in which letter case matters.
_TYPES = {
    "bigquery": r"INT64|FLOAT64|STRING|BOOL|BYTES|NUMERIC|(?:ARRAY|STRUCT)<.*",
    "snowflake": r"NUMBER|TEXT|VARIANT|TIMESTAMP_[NL]?TZ",
    "postgres": r"integer|text|character varying.*|timestamp with.*|double precision|jsonb|uuid",
    "clickhouse": r"String|U?Int\d+|Nullable\(.*",
    "": r"VARCHAR|INTEGER|BIGINT|DOUBLE|n?varchar.*|int|string|datetime2?",
}


class _Metadata(Entry):
    name: str = Field(min_length=1)
    schema_name: str = Field("", alias="schema")
    database: str = ""
    type: str = ""
    comment: str = ""


class _Column(Entry):
    name: str = Field(min_length=1)
    index: int = 0
    type: str = ""
    comment: str = ""


class _Table(Entry):
    metadata: _Metadata
    columns: dict[str, _Column] = Field(default_factory=dict)


class DbtCatalog(Connector):
    """The columns, types and comments that dbt found in the warehouse."""

    type: str = "dbt_catalog"

    def recognises(self, source: Input, options: Options) -> float:
        return schema_of(source)[0] == "catalog"

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        output = ConnectorOutput(self.type)
        artifact = Artifact(source, "catalog", range(1, 2), output)
        tables = [table for name in ("sources", "nodes") for _, table in artifact.entries(name, _Table)]
        context = options.context(_dialect(c.type for table in tables for c in table.columns.values()))
        output.records = [_record(table, context) for table in tables]
        if artifact.content.get("errors"):
            output.notes.append("dbt met errors while it wrote this catalog, so tables may be missing.")
        return output


def _dialect(types: Iterable[str]) -> str:
    counts = Counter(types)
    votes = {name: sum(n for t, n in counts.items() if re.fullmatch(_TYPES[name], t)) for name in _TYPES}
    return max(sorted(votes), key=votes.__getitem__)


def _record(table: _Table, context: Context) -> Record:
    record, about, dialect = Record(), table.metadata, context.dialect
    parts = [(part, True) for part in (about.database, about.schema_name, about.name) if part]
    name = context.qualify(TableName.of(parts, dialect))
    written = about.type.lower()
    kind = "table" if "view" not in written else "materialized view" if "material" in written else "view"
    record.table(name, catalogued=True, kind=kind, description=about.comment.strip() or None)
    names, position = {column.name for column in table.columns.values()}, 0
    for column in sorted(table.columns.values(), key=lambda column: column.index):
        # BigQuery lists a struct's fields beside it, and `*` does not give them.
        is_field = "." in column.name and column.name.partition(".")[0] in names
        position += not is_field
        record.column(
            name.column(column.name, quoted=True, dialect=dialect),
            position=None if is_field else position,
            type=spelled_type(column.type, dialect),
            description=column.comment.strip() or None,
        )
    return record

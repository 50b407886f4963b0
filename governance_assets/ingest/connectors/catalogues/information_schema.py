"""INFORMATION_SCHEMA's COLUMNS, TABLES and VIEWS, and their like in ClickHouse, Redshift and Oracle."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar

from governance_assets.ingest.connectors.catalogues.listing import PLACE, Listing
from governance_assets.ingest.connectors.catalogues.table_records import (
    column_records,
    complete_from_ddl,
    table_record,
)
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.tabular import headers, match_fields
from governance_assets.ingest.databases.catalogue_rows import Row, tables_of
from governance_assets.ingest.databases.database import Table
from governance_assets.ingest.files.headers import Synonyms, header_key
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record, Reject
from governance_assets.sql.dialects import detect_dialect

_CREATES = re.compile(r"(?is)(?:\s|--[^\n]*|/\*.*?\*/)*+CREATE\s")
_BARE_COLUMNS = {"table", "name", "type"}


class InformationSchema(Listing):
    """Tables, views, columns, keys and comments, as a warehouse's system views list them."""

    type: str = "information_schema"
    keys: ClassVar[tuple[str, ...]] = ("table_name",)
    foreign: ClassVar[str] = f"{Listing.foreign} grantee grantee_name identity_name tag_name"
    synonyms: ClassVar[Synonyms] = PLACE | headers(
        column_name="field_path column_name column",
        ordinal_position="position column_id",
        data_type="full_data_type column_type data_type system_type_name type_name type",
        comment="column_comment table_comment remarks comments description",
        table_type="engine",
        view_definition="as_select definition",
        ddl="create_table_query",
        is_hidden="hidden_column",
        constraint_name="",
        constraint_type="",
        referenced_table_schema="",
        referenced_table_name="",
        referenced_column_name="",
    )

    def match(self, columns: Iterable[str], options: Options) -> dict[str, str]:
        columns = list(columns)
        found, keys = match_fields(columns, self.synonyms, options), set(map(header_key, columns))
        others = {}
        if "name" in keys and "database" in keys:  # ClickHouse calls a row's subject `name`.
            others["column_name" if "table_name" in found else "table_name"] = ["name"]
        elif "table_name" in found and ("ordinal_position" in found or keys - {"comment"} == _BARE_COLUMNS):
            others["column_name"] = ["name"]  # So does SQL Server's sys.columns.
        if "table_schema" not in found and not keys.isdisjoint({"columnid", "tablespacename", "textlength"}):
            others |= {"table_schema": ["owner"], "view_definition": ["text"]}  # Oracle.
        return match_fields(columns, others, options) | found

    def fits(self, fields: set[str], columns: set[str]) -> bool:
        if "column_name" in fields:
            is_typed = not fields.isdisjoint({"data_type", "ordinal_position"})
            # Beside a column's own header, `name` is a glossary's term.
            return (is_typed or "tableschema" in columns) and not {"name", "column"} <= columns
        is_placed = not fields.isdisjoint({"table_catalog", "table_schema"})
        is_described = not fields.isdisjoint({"table_type", "ddl"}) or "viewdefinition" in columns
        return is_placed and (
            is_described or not columns.isdisjoint({"tableschema", "schemaname", "textlength"})
        )

    def records(
        self, rows: Iterable[tuple[int, Row]], options: Options, output: ConnectorOutput
    ) -> Iterator[Record]:
        """One for each row of a list of columns, and otherwise one for each table."""
        tables, dialect = self.tables(rows, options, output)
        context = replace(options.context(), dialect=dialect)
        for table in tables:
            # Columns and views come in separate files, whose names must agree though their dialects may not.
            if table.columns and not table.kind:
                yield from column_records(table, options.context())
            else:
                yield table_record(table, context, options.dialect or "")

    def tables(
        self, rows: Iterable[tuple[int, Row]], options: Options, output: ConnectorOutput
    ) -> tuple[list[Table], str]:
        """With the dialect of their definitions."""
        statements: dict[tuple[str | None, ...], str] = {}

        def usable() -> Iterator[Row]:
            for line, row in rows:
                if not row.get("table_name") or not row.get("column_name", "none is needed"):
                    output.rejects.append(Reject(line, "the row lacks the name of its table or column"))
                elif "TEMPORARY" in (row.get("table_type") or "").upper():
                    output.skip("temporary tables")
                elif row.get("is_hidden") == "YES":
                    output.skip("pseudocolumns, such as _PARTITIONTIME")
                else:
                    # The list of columns in a CREATE VIEW may rename those of its query.
                    definition = row.get("view_definition") or ""
                    if ddl := row.get("ddl") or (_CREATES.match(definition) and definition):
                        place = ("table_catalog", "table_schema", "table_name")
                        statements[tuple(row.get(field) or "" for field in place)] = ddl
                    yield row

        tables = tables_of(usable())
        texts = [*statements.values(), *(table.definition for table in tables if table.definition)]
        dialect = options.dialect if options.dialect is not None else _dialect(texts)
        for table in tables:
            if ddl := statements.get((table.database, table.schema, table.name)):
                complete_from_ddl(table, ddl, dialect)
        return tables, dialect


def _dialect(texts: list[str]) -> str:
    if any("MergeTree" in text for text in texts):
        return "clickhouse"
    return detect_dialect(texts) if texts else ""

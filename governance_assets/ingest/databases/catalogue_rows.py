"""Gathers tables from rows with the column names of INFORMATION_SCHEMA, in any order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from governance_assets.ingest.databases.database import Column, ForeignKey, Table

Row = Mapping[str, str | None]
"""It describes a key's column if it has `constraint_name`, else a column if it names one, else a table."""


def tables_of(rows: Iterable[Row]) -> list[Table]:
    tables: dict[tuple[str, ...], Table] = {}
    keys: dict[tuple[tuple[str, ...], str], list[Row]] = defaultdict(list)
    for row in rows:
        place = tuple(row.get(field) or "" for field in ("table_catalog", "table_schema", "table_name"))
        table = tables.setdefault(place, Table(place[0], place[1], place[2], ""))
        if constraint := row.get("constraint_name"):
            keys[place, constraint].append(row)
        elif name := row.get("column_name"):
            table.columns.append(Column(name, row.get("data_type"), row.get("comment"), _position(row)))
        else:
            table.definition = row.get("view_definition") or table.definition
            table.kind = _kind(row) or table.kind
            # MySQL gives every view the comment VIEW.
            table.comment = (row.get("comment") != "VIEW" and row.get("comment")) or table.comment
    for table in tables.values():
        table.columns.sort(key=lambda column: (column.position is None, column.position))
    for (place, constraint), parts in keys.items():
        _add_key(tables[place], constraint, sorted(parts, key=lambda row: _position(row) or 0))
    return [tables[place] for place in sorted(tables)]


def _position(row: Row) -> int | None:
    number = re.fullmatch(r"\s*([0-9]{1,9})([.,]0*)?\s*", row.get("ordinal_position") or "")
    return int(number[1]) if number else None


def _kind(row: Row) -> str:
    written = (row.get("table_type") or "").upper()
    if "VIEW" in written:
        return "materialized view" if "MATERIALIZED" in written else "view"
    return "table" if written else "view" if "view_definition" in row else ""


def _add_key(table: Table, constraint: str, parts: list[Row]) -> None:
    columns, first = [row.get("column_name") or "" for row in parts], parts[0]
    kind = (first.get("constraint_type") or constraint).upper()
    if not all(columns):
        return
    if target := first.get("referenced_table_name"):
        targets = [name for row in parts if (name := row.get("referenced_column_name"))]
        schema = first.get("referenced_table_schema") or table.schema
        table.foreign_keys.append(ForeignKey(columns, schema, target, targets))
    elif kind in ("PRIMARY KEY", "PRIMARY"):
        table.primary_key = columns
    elif kind == "UNIQUE":
        table.unique_keys.append(columns)

"""Records as the rows that are stored, with the queries that define tables parsed and rid of literals."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass

import polars as pl

from governance_assets.graph.facts import digest
from governance_assets.ingest.store.connector_output import Definition, Record
from governance_assets.ingest.store.source_store import RECORDS
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import Parsed, as_partial, parse, tables_only
from governance_assets.sql.script import MAX_CHARACTERS
from governance_assets.sql.shape import shape

# A definition is stored as a row beside the facts, under a label that no fact can have.
_DEFINITION, _ROUTINE = "(definition)", "routine:"
IS_DEFINITION = pl.col("label") == _DEFINITION


@dataclass(frozen=True)
class StoredDefinition:
    table: TableName
    columns: tuple[ColumnName, ...]
    context: Context
    text: str
    fingerprint: str
    parsed: Parsed
    is_routine: bool = False


def record_rows(records: Iterable[Record]) -> tuple[pl.DataFrame, list[str]]:
    """The rows to store, and each record's hash."""
    rows, hashes = [], []
    for record in records:
        facts = sorted([*record.rows(), *map(_definition_row, record.definitions)])
        marks = filter(None, (record.id, record.removes))
        parts = (part for fact in facts for part in fact)
        hashes.append(digest(record.at and record.at.timestamp(), *marks, *parts))
        rows += [(hashes[-1], record.at, *fact[:-1], None if record.removes else fact[-1]) for fact in facts]
    return pl.DataFrame(rows, schema=RECORDS, orient="row").unique(maintain_order=True), hashes


def _definition_row(definition: Definition) -> tuple[str, str, str, str, str]:
    sql, dialect, problem = definition.sql, definition.context.dialect, definition.problem
    shaped = shape(sql if len(sql) <= MAX_CHARACTERS else "", dialect)
    parsed = tables_only(sql, dialect, problem) if definition.only_tables else parse(sql, dialect)
    parsed = as_partial(parsed, problem) if problem and not definition.only_tables else parsed
    content = {
        "name": str(definition.table),
        "columns": [(column.key, column.name) for column in definition.columns],
        "context": astuple(definition.context),
        "text": shaped.text,
        "fingerprint": shaped.fingerprint,
        "parsed": parsed.to_json(),
    }
    # Routines can share a name with each other and with a table.
    uid = f"{_ROUTINE}{shaped.fingerprint}" if definition.is_routine else definition.table.uid
    return _DEFINITION, uid, "", shaped.fingerprint if definition.is_one_of_many else "", json.dumps(content)


def definitions_in(records: pl.DataFrame) -> Iterator[StoredDefinition]:
    latest = records.filter(IS_DEFINITION).unique(["uid", "key"], keep="last").sort("uid", "key")
    for uid, text in latest.select("uid", "properties").iter_rows():
        content = json.loads(text)
        is_routine = uid.startswith(_ROUTINE)
        table = TableName.parse(content["name"]) if is_routine else TableName.from_uid(uid, content["name"])
        yield StoredDefinition(
            table,
            tuple(ColumnName(table, key, name) for key, name in content["columns"]),
            Context(*content["context"]),
            content["text"],
            content["fingerprint"],
            Parsed.from_json(content["parsed"]),
            is_routine,
        )

"""Turns the schema objects that one DDL statement touched into a record, as they stand at the end."""

from collections.abc import Iterable

from governance_assets.ingest.store.connector_output import Definition, Record
from governance_assets.sql.ddl.schema import (
    Column,
    Comment,
    ForeignKey,
    PrimaryKey,
    SchemaObject,
    Table,
    UniqueKey,
)
from governance_assets.sql.tokens import RESERVED


def record_of(objects: Iterable[SchemaObject]) -> Record:
    record = Record()
    for one in objects:
        match one:
            case Table() if not one.gone:
                _add_table(record, one)
            case Column() if not one.gone:
                _node(record, one, type=one.type)
                record.definitions += [_computing(one)] if one.computed else []
            case Comment(subject, str(text)) if text.strip() and not subject.gone:
                _node(record, subject, description=text.strip())
            case PrimaryKey(table, columns) if not one.gone:
                _node(record, table, primary_key=[column.name for column in columns])
                for column in columns:
                    _node(record, column, primary_key=True)
            case UniqueKey(table) if one.text:
                # One property holds them all. The id keeps a second key from counting as a duplicate.
                _node(record, table, unique_keys=sorted({key.text for key in table.unique_keys if key.text}))
                record.id += one.text
            case ForeignKey():
                for column, end in one.references():
                    record.edge(_node(record, column), "REFERENCES", _node(record, end))
    return record


def _add_table(record: Record, table: Table) -> None:
    _node(record, table, catalogued=True if table.kind else None, kind=table.kind)
    for position, column in enumerate(table.columns.values() if table.kind else (), 1):
        _node(record, column, position=position, type=column.type)
    if table.query:
        names = tuple(column.full_name for column in table.columns.values())
        record.definitions.append(Definition(table.name, table.query, table.context, names))


def _computing(column: Column) -> Definition:
    table = column.table
    name = ".".join(map(_written, table.name.keys, table.name.parts))
    text = f"UPDATE {name} SET {_written(column.key, column.name)} = {column.computed}"
    return Definition(table.name, text, table.context, is_routine=True)


def _written(key: str, name: str) -> str:
    is_plain = key.isidentifier() and name.upper() not in RESERVED
    return name if is_plain else f"`{name.replace('`', '``')}`"


def _node(record: Record, asset: Table | Column, **properties: object) -> str:
    if isinstance(asset, Table):
        return record.table(asset.name, **properties)
    record.table(asset.table.name)
    for path, text in asset.field_comments.items():
        record.column(asset.full_name.field(path), description=text.strip() or None)
    return record.column(asset.full_name, **properties)

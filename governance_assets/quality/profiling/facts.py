"""A profile as the records of a source. They hold counts, and never a value."""

from collections.abc import Sequence

from governance_assets.graph.facts import node_uid
from governance_assets.ingest.datasets import Dataset
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record, Reject
from governance_assets.ingest.store.profile_file import KIND
from governance_assets.quality.profiling.join_paths import CrossSourceJoin
from governance_assets.quality.profiling.names import column_name, table_name
from governance_assets.quality.profiling.report import Profile, TableProfile
from governance_assets.sql.names import ColumnName


def connector_output_of(
    profile: Profile, dataset: Dataset, cross_source_joins: Sequence[CrossSourceJoin]
) -> ConnectorOutput:
    dialect = dataset.engine or ""
    tables = {table.name: table for table in profile.tables}
    records = {name: _record(table, profile, dialect) for name, table in tables.items()}

    def join(table: str, column: str, other: ColumnName, **said: object) -> None:
        own = column_name(tables[table], column, dialect)
        records[table].edge(own.uid, "JOINS", other.uid, discovered=True, **said)
        records[table].edge(own.table.uid, "JOINS", other.table.uid, discovered=True)

    for key in profile.foreign_keys:
        for column, target in zip(key.columns, key.ref_columns, strict=True):
            other = column_name(tables[key.ref_table], target, dialect)
            join(key.table, column, other, confidence=key.confidence, containment=key.containment)
    for one in cross_source_joins:
        if one.is_join:
            other = ColumnName.from_uid(one.other_uid)
            join(one.path.table, one.path.column, other, resemblance=one.path.resemblance)
    rejects = [
        Reject(r.line, f"{r.file.name}: {r.reason}") for table in dataset.tables for r in table.rejects
    ]
    return ConnectorOutput(
        KIND, records=list(records.values()), rejects=rejects, skipped=len(dataset.left_out)
    )


def _record(table: TableProfile, profile: Profile, dialect: str) -> Record:
    """Its properties have names of their own, so that they never contradict what a catalogue declares."""
    record = Record()
    record.table(
        table_name(table),
        catalogued=bool(dialect) or None,
        profiled_on=profile.profiled_at.date(),
        rows=table.rows,
        likely_key=table.primary_key or None,
    )
    for position, column in enumerate(table.columns, 1):
        record.column(
            column_name(table, column.name, dialect),
            position=position if dialect else None,
            profiled_type=column.type,
            nulls=column.nulls,
            distinct_values=column.distinct,
            default_rows=column.default_rows,
            looks_like=column.looks_like,
            suggested_tag=column.suggested_tag,
        )
        if tag := column.suggested_tag:
            record.mention("Tag", node_uid("Tag", tag), tag)
    return record

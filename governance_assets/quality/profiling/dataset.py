"""Profiles a dataset. Nothing here touches the home."""

from dataclasses import asdict, replace
from datetime import UTC, datetime

from governance_assets.graph.writer import Progress
from governance_assets.ingest.datasets import Dataset, DataTable
from governance_assets.quality.profiling.columns import profile_columns
from governance_assets.quality.profiling.join_paths import as_path
from governance_assets.quality.profiling.names import table_uid
from governance_assets.quality.profiling.options import StructureOptions
from governance_assets.quality.profiling.report import Profile, TableProfile
from governance_assets.quality.profiling.structure.discovery import discover
from governance_assets.quality.profiling.structure.results import TableStructure
from governance_assets.quality.profiling.structure.sketches import Sketch
from governance_assets.quality.profiling.totals import total_rows
from governance_assets.sql.catalogue import NOWHERE, Context

_REJECTS_SHOWN = 5


def profile_dataset(
    dataset: Dataset, source: str, options: StructureOptions | None, place: Context, progress: Progress
) -> tuple[Profile, tuple[Sketch, ...]]:
    """With no options, only the columns are profiled."""
    tables = []
    for done, table in enumerate(dataset.tables):
        progress("Profiling columns", done, len(dataset.tables))
        tables.append(profile_table(dataset, table, place))
    notes = dataset.notes + [f"Left out {reason}" for reason in dataset.left_out]
    for table in dataset.tables:
        notes += total_rows(dataset.connection, table)
        notes += [f"Left out {r.file}, line {r.line}: {r.reason}." for r in table.rejects[:_REJECTS_SHOWN]]
        if (more := len(table.rejects) - _REJECTS_SHOWN) > 0:
            notes.append(f"Left out {more:,} more rows of {table.name}.")
    profile = Profile(source, dataset.label, datetime.now(UTC), tables, notes=notes)
    if not options:
        return profile, ()
    progress("Looking for keys and joins", 0, 0)
    found = discover(dataset, options)
    profile = replace(
        profile,
        tables=[_with_structure(table, found.tables[table.name]) for table in tables],
        foreign_keys=list(found.foreign_keys),
        join_paths=[as_path(overlap, source, overlap.right.table) for overlap in found.overlaps],
        similar_text=list(found.similar_text),
    )
    return profile, found.sketches


def profile_table(dataset: Dataset, table: DataTable, place: Context = NOWHERE) -> TableProfile:
    rows = dataset.connection.execute(f"SELECT count(*) FROM {table.relation}").fetchall()[0][0]
    columns = profile_columns(dataset.connection, table, rows)
    uid = table_uid(table, dataset.engine, place)
    return TableProfile(table.name, uid, rows, columns, empty=not rows, rejected=len(table.rejects))


def _with_structure(table: TableProfile, found: TableStructure) -> TableProfile:
    return replace(
        table,
        primary_key=list(found.primary_key),
        keys=[list(key.columns) for key in found.keys if not key.error],
        dependencies=[{"lhs": list(one.lhs), "rhs": one.rhs} for one in found.dependencies if not one.error],
        approximate_keys=[asdict(key) for key in found.keys if key.error],
        approximate_dependencies=[asdict(one) for one in found.dependencies if one.error],
        cut_short=found.cut_short,
        sampled_rows=found.sampled_rows,
    )

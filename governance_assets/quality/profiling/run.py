"""Profiles files and databases, stores the profiles, and loads what they show into the graph."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance, login_name
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import digest, node_uid
from governance_assets.ingest.datasets import Dataset, opened
from governance_assets.ingest.datasets.opening import database_at
from governance_assets.ingest.resolution.resolve import resolve_sources
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record, Reject
from governance_assets.ingest.store.load_history import manifest_of
from governance_assets.ingest.store.profile_file import KIND, ProfileFile
from governance_assets.ingest.store.purging import purge_sensitive, withheld_among
from governance_assets.ingest.store.source_store import Manifest, Store
from governance_assets.ingest.store.writer import StoreWriter
from governance_assets.quality.profiling import store
from governance_assets.quality.profiling.changes import changes
from governance_assets.quality.profiling.dataset import profile_dataset
from governance_assets.quality.profiling.join_paths import CrossSourceJoin, cross_source_joins
from governance_assets.quality.profiling.names import column_name, table_name
from governance_assets.quality.profiling.namesakes import kept_apart
from governance_assets.quality.profiling.options import ProfileOptions
from governance_assets.quality.profiling.report import Profile, TableProfile
from governance_assets.sql.catalogue import NOWHERE, Context
from governance_assets.sql.names import ColumnName


@dataclass(frozen=True)
class Request:
    locations: Sequence[str] = field(repr=False)
    """Files, folders, globs, and URLs that may hold a password."""
    options: ProfileOptions = field(default_factory=ProfileOptions)
    place: Context = NOWHERE
    """The database and schema of files and of SQLite's tables."""
    source: str | None = None
    force: bool = False
    dry_run: bool = False
    sample: bool = False
    keep_sample: bool = False
    actor: str = field(default_factory=login_name)
    encoding: str | None = None


class Outcome(NamedTuple):
    profiles: list[Profile]
    written: int
    errors: list[str]


def profile(graph: ContextGraph, request: Request) -> Outcome:
    """Each database has a profile. The files have one together, so that joins between them are verified."""
    profiles, written, errors = [], 0, []
    databases, files = list[str](), list[str]()
    for location in dict.fromkeys(request.locations):
        try:
            (databases if database_at(location) else files).append(location)
        except GovernanceError as error:
            errors.append(str(error))
    groups = [*([one] for one in databases), *([files] if files else [])]
    for places in groups:
        try:
            found, changed = _profile(graph, request, places, is_alone=len(request.locations) == len(places))
        except GovernanceError as error:
            errors.append(str(error))
        else:
            profiles.append(found)
            written += changed
    return Outcome(profiles, written, errors)


def _profile(graph: ContextGraph, request: Request, places: list[str], is_alone: bool) -> tuple[Profile, int]:
    """Writers wait only while the result is stored."""
    options, file = request.options, ProfileFile(graph.home)
    graph.progress("Reading the data", 0, 0)
    with opened(places, options.header, encoding=request.encoding) as dataset:
        key = dataset.label if "://" in places[0] else _key_of(places)
        manifest = manifest_of(graph.home)
        source = _name_for(manifest, key)
        if request.source:
            source = request.source if is_alone else f"{request.source}:{source.removeprefix(f'{KIND}:')}"
        searching = None if options.columns_only else options
        found, sketches = profile_dataset(dataset, source, searching, request.place, graph.progress)
    found = replace(found, location=key)
    with file.reading() as connection:
        # Whoever names a schema says which tables these are.
        if request.place == NOWHERE:
            found = kept_apart(connection, found, is_database=bool(dataset.engine))
        across = list(cross_source_joins(connection, found, sketches))
        earlier = [store.load(connection, source, at) for at in store.times_of(connection, source)[:1]]
    found = replace(
        found,
        join_paths=[*found.join_paths, *(one.path for one in across)],
        changes=[sentence for old in earlier for _, sentence in changes(old, found)],
    )
    if not (request.sample or request.keep_sample) and any(s.sample for s in manifest.sources.values()):
        found.notes.append(
            "Not kept, since the home holds the sample. Use `governance reset` or --keep-sample."
        )
    elif not request.dry_run:
        with graph.writing():
            written = _load_into_graph(graph, request, found, dataset, across)
            found = _redacted(graph, found)
            with file.changing() as connection:
                store.save(connection, found, {(one.table, one.column): one for one in sketches})
            # A column that only now looks personal has its values in the earlier profiles.
            personal = {column_name(t, c.name).uid for t in found.tables for c in t.columns if c.withheld}
            file.withhold(personal.intersection(file.columns_with_values()))
            purge_sensitive(graph)
        return found, written
    return _redacted(graph, found), 0


def _key_of(places: list[str]) -> str:
    paths = sorted(os.path.abspath(os.path.expanduser(place)) for place in places)  # noqa: PTH100, PTH111
    return paths[0] if len(paths) == 1 else f"{os.path.commonpath(paths)}/files-{digest(*paths)[:8]}"


def _name_for(manifest: Manifest, key: str) -> str:
    for name, source in manifest.sources.items():
        if key in source.loads and source.loads[key].kind == KIND and name.startswith(f"{KIND}:"):
            return name
    parts = [key] if "://" in key else PurePosixPath(key).parts
    names = (f"{KIND}:{'/'.join(parts[-n:])}" for n in range(1, len(parts)))
    return next((name for name in names if name not in manifest.sources), f"{KIND}:{key}")


def _load_into_graph(
    graph: ContextGraph, request: Request, found: Profile, dataset: Dataset, across: Sequence[CrossSourceJoin]
) -> int:
    sources = Store(graph.home)
    writer = StoreWriter(sources, graph.progress)
    if (taken := writer.manifest.sources.get(found.source)) and KIND not in taken.snapshots:
        raise GovernanceError(f"The source `{found.source}` is not a profile. Choose another --source name.")
    try:
        prepared = writer.prepare(found.location, connector_output_of(found, dataset, across))
        writer.add(found.source, [prepared], named=True, force=request.force)
        writer.manifest.sources[found.source].sample = request.sample
        writer.commit()
    finally:
        sources.commit(sources.manifest())
    return resolve_sources(graph, Provenance(f"profiled {found.source}", request.actor))


def _redacted(graph: ContextGraph, found: Profile) -> Profile:
    """Without the values of the columns that the graph knows as sensitive, or has proposed as such."""
    if not graph.home.exists:
        return found
    uids = {(t.name, c.name): column_name(t, c.name).uid for t in found.tables for c in t.columns}
    hidden = withheld_among(graph.model(), uids.values())
    tables = [
        replace(t, columns=[c.without_values() if uids[t.name, c.name] in hidden else c for c in t.columns])
        for t in found.tables
    ]
    return replace(found, tables=tables)


def connector_output_of(
    profile: Profile, dataset: Dataset, cross_source_joins: Sequence[CrossSourceJoin]
) -> ConnectorOutput:
    """The profile as the records of a source. They hold counts, and never a value."""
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

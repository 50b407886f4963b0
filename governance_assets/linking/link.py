"""Resolves everything that the sources said against the catalogue, and journals what differs.

The facts depend on the stored sources alone, so the order of loading cannot matter, and linking again
after a crash is safe.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import FACTS, merged
from governance_assets.graph.journal import Cause, Journal
from governance_assets.linking.events import events_in
from governance_assets.linking.imported import IS_LINKED_HERE, imported_catalogues
from governance_assets.linking.log import Log
from governance_assets.linking.memo import Memo
from governance_assets.linking.renames import assets_in, following
from governance_assets.linking.run_facts import run_facts
from governance_assets.linking.runs import Runs
from governance_assets.linking.source_facts import Names, Written, resolve_definitions, source_facts
from governance_assets.linking.store import RECORDS, Manifest, Store
from governance_assets.linking.usage_facts import usage_facts
from governance_assets.sql.catalogue import NOWHERE, Catalogue
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.usage import Usage

USAGE, EVENTS, MENTIONS = "usage:logs", "usage:events", "usage:mentions"


@dataclass(frozen=True)
class _Resolved:
    written: dict[str, Written]
    log: Log
    runs: Runs
    catalogue: Catalogue
    definitions: dict[int, Usage]


def link(graph: ContextGraph, cause: Cause) -> int:
    """Returns how many facts changed."""
    with graph.writing():
        store = Store(graph.home)
        manifest = store.manifest()
        if not _is_owed(manifest, graph):
            return 0
        resolved, memo = _resolve(store, manifest), Memo(store, manifest)
        names = Names(
            resolved.catalogue, {uid for one in resolved.written.values() for uid in one.uids_of("Term")}
        )
        wanted = {
            f"source:{name}": source_facts(written, resolved.definitions, resolved.catalogue, names)
            for name, written in resolved.written.items()
        }
        wanted[USAGE] = usage_facts(resolved.log, resolved.catalogue, memo, graph.progress)
        wanted[EVENTS] = run_facts(resolved.runs, resolved.catalogue)
        if mentions := [one.mentions for one in resolved.written.values()]:
            wanted[MENTIONS] = merged(pl.concat(mentions))
        ours = graph.journal.asserted(IS_LINKED_HERE)
        had = {origin: facts for (origin,), facts in ours.group_by("origin")}
        nothing, changed = pl.DataFrame(schema=FACTS), 0
        # First, since what has gone can no longer be told once the sources' changes are journalled.
        renames = following(graph.journal, assets_in([ours]), assets_in(wanted.values()), names)
        for origin, changes, moved in renames:
            reason = f"followed a table's new name ({cause.reason})"
            graph.record(origin, changes, Cause(reason, cause.actor, {"moved": json.dumps(moved)}))
            changed += len(changes)
        for origin in sorted(wanted.keys() | had.keys()):
            changes = differences(had.get(origin, nothing), wanted.get(origin, nothing))
            if len(changes):
                graph.record(origin, changes, cause)
                changed += len(changes)
        memo.keep()
        manifest.linked_at = graph.journal.position
        store.commit(manifest)
        return changed


def settle(graph: ContextGraph) -> None:
    """Waits for an ingest that is under way, and finishes one that was cut short."""
    if _is_owed(Store(graph.home).manifest(), graph):
        link(graph, Cause("finished an interrupted load"))
    graph.catch_up()


def current_catalogue(graph: ContextGraph) -> Catalogue:
    with graph.home.lock("writer"):
        store = Store(graph.home)
        return _resolve(store, store.manifest()).catalogue


def _is_owed(manifest: Manifest, graph: ContextGraph) -> bool:
    return manifest.linked_at is None or manifest.linked_at > graph.journal.position


def _resolve(store: Store, manifest: Manifest) -> _Resolved:
    sources = dict(sorted(manifest.sources.items()))
    written = {
        name: Written(store.scan(s.records, RECORDS).collect()) for name, s in sources.items() if s.records
    }
    log = Log(store.executions(sources.values()), store.statements(sources.values()))
    runs = Runs(events_in(store.lineage(sources.values())))
    definitions = [definition for one in written.values() for definition in one.definitions]
    used = [
        *log.names(),
        *runs.names(),
        *((name, definition.context) for definition in definitions for name in definition.parsed.tables),
        *(
            (name, NOWHERE)
            for one in written.values()
            for name in one.tables.values()
            if name not in one.listed
        ),
    ]
    catalogue = Catalogue(_listed([*written.values(), *imported_catalogues(Journal(store.home))]), used)
    usages = {id(definition): usage for definition, usage in resolve_definitions(definitions, catalogue)}
    return _Resolved(written, log, runs, catalogue, usages)


def _listed(sources: Iterable[Written]) -> dict[TableName, list[ColumnName]]:
    listed: dict[TableName, list[ColumnName]] = {}
    for source in sources:
        for table, columns in source.listed.items():
            listed.setdefault(table, []).extend(columns)
    return listed

"""Resolves everything that the sources said against the catalogue, and journals what differs.

The facts depend on the stored sources alone, so the order of loading cannot matter, and resolving again
after a crash is safe.
"""

import json

import polars as pl

from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import FACTS
from governance_assets.graph.journal import Provenance
from governance_assets.ingest.resolution.cache import ResolutionCache
from governance_assets.ingest.resolution.issued import is_issued_on_other_days
from governance_assets.ingest.resolution.origins import IS_RESOLVED_HERE
from governance_assets.ingest.resolution.renames import assets_in, following
from governance_assets.ingest.resolution.resolver import USAGE, Resolution
from governance_assets.ingest.store.source_store import Manifest, Store
from governance_assets.sql.catalogue import Catalogue


def resolve_sources(graph: ContextGraph, provenance: Provenance) -> int:
    """Returns how many facts changed."""
    with graph.writing():
        store = Store(graph.home)
        manifest = store.manifest()
        if not _is_pending(manifest, graph):
            return 0
        cache = ResolutionCache(store, manifest)
        resolution = Resolution(store, manifest, cache)
        days = resolution.days_changed_since(cache.get(_logs_as_journalled(graph)))
        wanted = resolution.facts(days, graph.progress)
        ours = graph.journal.asserted(IS_RESOLVED_HERE & ~is_issued_on_other_days(USAGE, days))
        had = {origin: facts for (origin,), facts in ours.group_by("origin")}
        nothing, changed = pl.DataFrame(schema=FACTS), 0
        # First, since what has gone can no longer be told once the sources' changes are journalled.
        renames = following(graph.journal, assets_in([ours]), assets_in(wanted.values()), resolution.names)
        for origin, changes, moved in renames:
            reason = f"followed a table's new name ({provenance.reason})"
            graph.record(origin, changes, Provenance(reason, provenance.actor, {"moved": json.dumps(moved)}))
            changed += len(changes)
        for origin in sorted(wanted.keys() | had.keys()):
            changes = differences(had.get(origin, nothing), wanted.get(origin, nothing))
            if len(changes):
                graph.record(origin, changes, provenance)
                changed += len(changes)
        cache.put(_logs_as_journalled(graph), resolution.log_files)
        cache.save()
        manifest.resolved_at = graph.journal.position
        store.commit(manifest)
        return changed


def finish_pending_load(graph: ContextGraph) -> None:
    """Waits for an ingest that is under way, and finishes one that was cut short."""
    if _is_pending(Store(graph.home).manifest(), graph):
        resolve_sources(graph, Provenance("finished an interrupted load"))
    graph.catch_up()


def current_catalogue(graph: ContextGraph) -> Catalogue:
    with graph.home.lock("writer"):
        store = Store(graph.home)
        manifest = store.manifest()
        return Resolution(store, manifest, ResolutionCache(store, manifest)).catalogue


def _is_pending(manifest: Manifest, graph: ContextGraph) -> bool:
    return manifest.resolved_at is None or manifest.resolved_at > graph.journal.position


def _logs_as_journalled(graph: ContextGraph) -> tuple[str, str]:
    """Which logs the journal holds is cached only for as long as their last change set is the same."""
    latest = graph.journal.latest().get(USAGE)
    return USAGE, latest.id if latest else ""

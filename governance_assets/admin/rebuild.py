"""Verifies the journal, and rebuilds the graph from it."""

import shutil

from governance_assets.graph import local_server
from governance_assets.graph.change_set import ChangeSet
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.journal import Journal
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.ingest.store.source_store import Store


def rebuild(graph: ContextGraph, *, skip_damaged: bool = False) -> list[ChangeSet]:
    """Returns the empty change sets that now stand for lost ones."""
    home, store = graph.home, Store(graph.home)
    with home.lock("writer"):
        lost = Journal(graph.home).check(allow_lost=skip_damaged)
        local_server.discard(home)
        if lost:
            # All that rests on them goes first, so that a crash leaves nothing that seems current.
            graph.distrust()
            manifest = store.manifest()
            manifest.resolved_at = manifest.cache = None
            store.commit(manifest)
            with home.lock("search"):
                shutil.rmtree(home.path / "search", ignore_errors=True)
        skipped = list(map(Journal(graph.home).tombstone, lost))
        graph.rebuild()
        finish_pending_load(graph)
    return skipped

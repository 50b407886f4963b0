"""Adds another home's change sets to the journal, with their ids, times, actors and reasons."""

from dataclasses import dataclass, replace

import polars as pl

from governance_assets.exchange.changes import Export
from governance_assets.graph.change_set import ChangeSet, Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import FACTS, IDENTITY
from governance_assets.graph.journal import Journal
from governance_assets.graph.writer import refuse_name_clashes
from governance_assets.ingest.resolution.origins import imported_origin
from governance_assets.ingest.resolution.resolve import finish_pending_load, resolve_sources
from governance_assets.ingest.store.purging import purge_sensitive
from governance_assets.ingest.store.source_store import Store
from governance_assets.ingest.store.suppression import Erased, Traces

_HOME, _POSITION = "imported_from", "imported_position"


@dataclass(frozen=True)
class Imported:
    read: int
    imported: int
    written: int
    next: int
    """What to give `--since` in the other home."""
    complete: bool
    """False while some of the other home's earlier change sets are missing here."""


def import_changes(graph: ContextGraph, export: Export, actor: str) -> Imported:
    journal, store, header = graph.journal, Store(graph.home), export.header
    with graph.writing():
        finish_pending_load(graph)
        held = [journal.change_set(position) for position in range(1, journal.position + 1)]
        ids = {change_set.id for change_set in held}
        earlier = [one for one in held if one.provenance.get(_HOME) == header.home]
        new = [(one, changes) for one, changes in export.change_sets if one.id not in ids]
        written = _append(graph, header.home, new, earlier) if new else 0
        if new and store.manifest().sources:
            resolve_sources(graph, Provenance("linked to an imported catalogue", actor))
        purge_sensitive(graph)
    own = range(1, journal.position + 1) if header.home == graph.home.identity() else ()
    positions = {*own, *(int(one.provenance[_POSITION]) for one in earlier)}
    complete = positions >= set(range(1, header.since + 1))
    return Imported(len(export.change_sets), len(new), written, header.next, complete)


def _append(
    graph: ContextGraph, home: str, new: list[tuple[ChangeSet, pl.DataFrame]], earlier: list[ChangeSet]
) -> int:
    journal, store, written = Journal(graph.home), Store(graph.home), 0
    everything = pl.concat(changes.with_columns(origin=pl.lit(one.origin)) for one, changes in new)
    refuse_name_clashes(journal, everything)
    manifest = store.manifest()
    erased = Erased(graph.home, manifest)
    traces = Traces.found_in(everything.lazy(), erased) if erased else None
    if manifest.sources:
        # Their names may now mean imported tables.
        manifest.resolved_at = None
        store.commit(manifest)
    for change_set, changes in new:
        origin = imported_origin(change_set.origin, home)
        later = [
            one
            for one in earlier
            if one.origin == origin and int(one.provenance[_POSITION]) > change_set.position
        ]
        provenance = {**change_set.provenance, _HOME: home, _POSITION: str(change_set.position)}
        header = replace(change_set, position=journal.position + 1, origin=origin, provenance=provenance)
        kept = _not_overtaken(changes, later, journal)
        if traces:
            header, kept = traces.removed(header, kept)
        written += journal.write(header, kept.select(*FACTS)).size
    return written


def _not_overtaken(changes: pl.DataFrame, later: list[ChangeSet], journal: Journal) -> pl.DataFrame:
    """Exports may arrive out of order, and an older change must not replace a newer one."""
    for one in later:
        changes = changes.join(journal.changes(one.position - 1, one.position).collect(), IDENTITY, "anti")
    return changes

"""Removes erased people from the source store and the journal. Each step is idempotent."""

from collections.abc import Callable

import polars as pl

from governance_assets.graph.facts import IDENTITY
from governance_assets.graph.journal import Journal
from governance_assets.ingest.store.literals import keep_common
from governance_assets.ingest.store.source_store import (
    EVENTS,
    EXECUTIONS,
    OCCURRENCES,
    RECORDS,
    REJECTS,
    STATEMENTS,
    Manifest,
    Source,
    Store,
)
from governance_assets.ingest.store.suppression import Erased, Traces

RowFilter = Callable[[pl.DataFrame], pl.DataFrame]


def erase_from_store(store: Store, manifest: Manifest) -> None:
    """One commit, which also makes `manifest.erased` count."""
    erased = Erased(store.home, manifest)
    for source in manifest.sources.values():
        _filter_source(store, source, erased)
    keep_common(store, manifest)
    manifest.resolved_at = manifest.cache = None
    store.commit(manifest)


def _filter_source(store: Store, source: Source, erased: Erased) -> None:
    def filtered(file: str, schema: pl.Schema, row_filter: RowFilter) -> str:
        new = row_filter(old := store.scan([file], schema).collect())
        return file if new.equals(old) else store.write(file.partition("-")[0], new)

    source.snapshots = {
        kind: filtered(file, RECORDS, erased.facts) for kind, file in source.snapshots.items()
    }
    source.events = [filtered(file, RECORDS, erased.facts) for file in source.events]
    source.lineage = [filtered(file, EVENTS, erased.events) for file in source.lineage]
    source.occurrences = [filtered(file, OCCURRENCES, erased.occurrences) for file in source.occurrences]
    source.executions = [filtered(file, EXECUTIONS, erased.executions) for file in source.executions]
    ran = store.executions([source]).select("statement").unique().collect()
    source.statements = [
        filtered(file, STATEMENTS, lambda rows: rows.join(ran, "statement", "semi", maintain_order="left"))
        for file in source.statements
    ]
    for load in source.loads.values():
        load.rejects = load.rejects and filtered(load.rejects, REJECTS, erased.rejects)


def erase_from_journal(journal: Journal, traces: Traces, since: int) -> None:
    """What name resolution retracted after `since` rested on their usage alone, so its history goes too."""
    is_dropped = pl.col("properties").is_null() & pl.col("origin").str.starts_with("usage:")
    dropped = journal.changes(since).filter(is_dropped).collect()

    def kept(changes: pl.DataFrame) -> pl.DataFrame:
        return changes.join(dropped, ["origin", *IDENTITY], "anti", maintain_order="left")

    journal.rewrite(lambda change_set, changes: traces.removed(change_set, kept(changes)))

"""OpenLineage events that arrive one by one. They wait on disk, so a sender never waits for the graph."""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home, replacing
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.events.messages import Place, add_event
from governance_assets.ingest.resolution.resolve import resolve_sources
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject
from governance_assets.ingest.store.events import event_rows, events_in
from governance_assets.ingest.store.purging import purge_sensitive
from governance_assets.ingest.store.source_store import Store
from governance_assets.ingest.store.writer import StoreWriter

SOURCE = "openlineage-api"
_KIND, _MOST_FILES = "openlineage", 5000


def receive(home: Home, values: Sequence[Any], actor: str) -> list[Reject]:
    """Keeps the valid events durably, with no literals in their SQL. A reject's `line` is its index."""
    output = ConnectorOutput(_KIND, snapshot=False)
    for index, value in enumerate(values):
        add_event(value, Place(index), output, Options())
    if output.events:
        with replacing(home.folder("web", "events") / f"{uuid.uuid4().hex}.parquet") as draft:
            event_rows(output.events).select("event", "content", actor=pl.lit(actor)).write_parquet(draft)
    return output.rejects


def waiting(home: Home) -> list[Path]:
    return sorted((home.path / "web" / "events").glob("*.parquet"))


def load(graph: ContextGraph) -> None:
    """All that wait are loaded together. After a crash they are read again, and count once."""
    with graph.writing():
        if not (files := waiting(graph.home)[:_MOST_FILES]):
            return
        rows, store = pl.read_parquet(files, glob=False), Store(graph.home)
        writer, output = StoreWriter(store, graph.progress), ConnectorOutput(_KIND, snapshot=False)
        output.events.extend(events_in(rows.lazy()))
        others = [source for name, source in writer.manifest.sources.items() if name != SOURCE]
        writer.add(SOURCE, [writer.prepare(SOURCE, output)], named=True, force=False)
        # What is posted to the demo goes with the sample, so that the demo can run again.
        writer.manifest.sources[SOURCE].sample = bool(others) and all(source.sample for source in others)
        writer.commit()
        resolve_sources(graph, Provenance(f"ingested {SOURCE}", ", ".join(rows["actor"].unique().sort())))
        purge_sensitive(graph)
        for file in files:
            file.unlink()

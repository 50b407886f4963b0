"""Parses again what an earlier version stored, from the text that it kept."""

import json
from functools import cache

import polars as pl

from governance_assets.graph.facts import digest
from governance_assets.ingest.store.events import event_rows, events_in
from governance_assets.ingest.store.named_tables import NamedTables
from governance_assets.ingest.store.records import IS_DEFINITION
from governance_assets.ingest.store.source_store import EVENTS, RECORDS, STATEMENTS, Manifest, Store
from governance_assets.sql.ir import VERSION
from governance_assets.sql.parse import parse


def reparsed(store: Store) -> Manifest:
    """The manifest, once its statements are in today's IR. Use it under the writer's lock."""
    manifest = store.manifest()
    if manifest.is_outdated:
        for source in manifest.sources.values():
            source.statements = [_statements(store, file) for file in source.statements]
            source.lineage = [_events(store, file) for file in source.lineage]
            source.events = [_records(store, file) for file in source.events]
            source.snapshots = {kind: _records(store, file) for kind, file in source.snapshots.items()}
        manifest.parser, manifest.resolved_at = VERSION, None
        # An earlier version could not read the new IR.
        store.home.raise_format()
        store.commit(manifest)
    return manifest


def _statements(store: Store, file: str) -> str:
    rows = store.scan([file], STATEMENTS).collect()
    parsed = [parse(text, dialect) for text, dialect in rows["text", "dialect"].iter_rows()]
    columns = {
        "parsed": [one.to_json() for one in parsed],
        "named": [NamedTables.of(one).to_json() for one in parsed],
    }
    return store.write(
        "statements", rows.with_columns(pl.Series(k, v, pl.String) for k, v in columns.items())
    )


def _events(store: Store, file: str) -> str:
    parsed = cache(lambda text, dialect: parse(text, dialect).to_json())
    events = list(events_in(store.scan([file], EVENTS)))
    for event in events:
        if sql := event.sql:
            event.sql = sql.model_copy(update={"parsed": parsed(sql.text, sql.context[0])})
    return store.write("lineage", event_rows(events))


def _records(store: Store, file: str) -> str:
    """A record's hash covers its definitions, and must be what a load of the same input gives today."""
    rows = store.scan([file], RECORDS).collect()
    renewed = {}
    for text in rows.filter(IS_DEFINITION)["properties"].drop_nulls():
        content = json.loads(text)
        renewed[text] = json.dumps(
            content | {"parsed": parse(content["text"], content["context"][0]).to_json()}
        )
    if not renewed:
        return file
    rows = rows.with_columns(pl.col("properties").replace(renewed))
    defining = rows.filter(pl.col("record").is_in(rows.filter(IS_DEFINITION)["record"].implode()))
    hashes = {
        old: digest(None, *(part for fact in sorted(facts.drop("record", "at").rows()) for part in fact))
        for (old,), facts in defining.group_by("record")
    }
    return store.write("records", rows.with_columns(pl.col("record").replace(hashes)))

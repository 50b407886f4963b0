"""Rejects a record that uses an edge type as a label or the reverse, which graph servers refuse."""

from functools import cached_property

import polars as pl

from governance_assets.graph.facts import IS_NODE
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record, Reject
from governance_assets.ingest.store.records import IS_DEFINITION
from governance_assets.ingest.store.source_store import RECORDS, Store

_CORE: dict[str, bool] = dict.fromkeys(CORE_LABELS, True) | dict.fromkeys(CORE_EDGE_TYPES, False)


class LabelClashes:
    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def _is_label(self) -> dict[str, bool]:
        files = [file for source in self._store.manifest().sources.values() for file in source.records]
        stored = self._store.scan(files, RECORDS).filter(~IS_DEFINITION).select("label", is_node=IS_NODE)
        journalled = ReadModel.of(self._store.home).changes().table.select("label", "is_node")
        used = pl.concat([journalled, stored]).unique().collect()
        return dict(used.iter_rows()) | _CORE

    def reject_clashing(self, output: ConnectorOutput) -> None:
        """Moves the records that clash to the rejects."""
        kept = []
        for record in output.records:
            if name := self._clash(record):
                reason = f"`{name}` cannot be both a label and an edge type: rename one of them"
                output.rejects.append(Reject(record.line, record.place + reason))
            else:
                kept.append(record)
        output.records = kept

    def _clash(self, record: Record) -> str | None:
        names = [(name, is_label) for name, is_label in record.names() if _CORE.get(name) != is_label]
        for name, is_label in names:
            if self._is_label.get(name, is_label) != is_label or (name, not is_label) in names:
                return name
        if names:
            self._is_label.update(names)
        return None

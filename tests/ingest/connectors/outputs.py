"""A file's reading as plain values, for tests to compare."""

import json
from dataclasses import dataclass

import polars as pl

from governance_assets.ingest.connectors import registry
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.ingest.store.executions import Statements, prepare_executions
from governance_assets.ingest.store.records import record_rows
from governance_assets.ingest.store.source_store import STATEMENTS


@dataclass
class Read:
    output: ConnectorOutput
    rows: list[dict]

    def values(self, *fields):
        """Times are written in UTC, without the zone."""

        def plain(value):
            return str(value.replace(tzinfo=None)) if hasattr(value, "tzinfo") else value

        rows = [tuple(plain(row.get(field)) for field in fields) for row in self.rows]
        return rows if len(fields) > 1 else [value for (value,) in rows]

    @property
    def rejects(self):
        return {reject.line: reject.reason for reject in self.output.rejects}

    @property
    def notes(self):
        return " ".join(self.output.notes)

    def nodes(self, label):
        """The properties of each node, by its uid without the label."""
        nodes = {}
        for uid, _, properties in self._facts(label):
            nodes.setdefault(uid, {}).update(json.loads(properties))
        return nodes

    def edges(self, type):
        return {(uid, target) for uid, target, _ in self._facts(type)}

    def _facts(self, label):
        facts = record_rows(self.output.records)[0].filter(pl.col("label") == label)
        return facts.select(pl.col("uid", "target").str.replace(r"^\w+:", ""), "properties").rows()


def read(path, text=None, **options):
    if text is not None:
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    output = registry.read(path, Options(**options))
    rows = [row for frame in output.executions for row in frame.to_dicts()]
    return Read(output, sorted(rows, key=lambda row: row["line"]))


def identities(path, text=None):
    """What the store knows the file's executions by."""
    if text is not None:
        path.write_text(text)
    statements = Statements(pl.LazyFrame(schema=STATEMENTS))
    prepared, _ = prepare_executions(registry.read(path, Options()), statements, lambda *progress: None)
    return sorted(prepared.lazy().collect()["execution"])

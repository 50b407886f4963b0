"""Tells facts resolved in this home from imported ones, which name resolution must leave alone."""

import re

import polars as pl

from governance_assets.graph.facts import IS_NODE
from governance_assets.graph.journal import Journal
from governance_assets.ingest.resolution.source_facts import SourceRecords

_RESOLVED, _MARK = "^(source|usage):", " @[0-9a-f]{8}$"
IS_IMPORTED = pl.col("origin").str.contains(_MARK)
IS_RESOLVED_HERE = pl.col("origin").str.contains(_RESOLVED) & ~IS_IMPORTED


def imported_origin(origin: str, home: str) -> str:
    """Stewards and specs keep theirs, so that decisions can be undone here, and results renewed."""
    return f"{origin} @{home[:8]}" if re.match(_RESOLVED, origin) and not re.search(_MARK, origin) else origin


def _has_imports(journal: Journal) -> bool:
    return any(re.search(_MARK, origin) for origin in journal.latest())


def imported_nodes(journal: Journal, where: pl.Expr) -> list[str]:
    return journal.asserted(IS_IMPORTED & where)["uid"].to_list() if _has_imports(journal) else []


def imported_catalogues(journal: Journal) -> list[SourceRecords]:
    if not _has_imports(journal):
        return []
    is_asset = IS_NODE & pl.col("label").is_in(["Table", "Column"])
    facts = journal.asserted(IS_IMPORTED & pl.col("origin").str.starts_with("source:") & is_asset)
    records = facts.with_columns(record=pl.lit(""), at=pl.lit(None, pl.Datetime))
    return [SourceRecords(part) for _, part in records.sort("origin").group_by("origin", maintain_order=True)]

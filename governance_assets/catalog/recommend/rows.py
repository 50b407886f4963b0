"""Recommendations as plain rows, for JSON and for spreadsheets."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from governance_assets.catalog.recommend.recommendation import Recommendation
from governance_assets.ingest.files import csv_output

_FIELDS = ("id", "kind", "subject", "object", "score", "evidence", "status")


def as_json(one: Recommendation) -> dict[str, Any]:
    decided_by = one.decision and one.decision.actor
    until = {"until": one.decision.until} if one.decision and one.decision.until else {}
    return {field: getattr(one, field) for field in _FIELDS} | {"decided_by": decided_by} | until


def as_csv(found: Iterable[Recommendation]) -> str:
    rows = [as_json(one) | {"evidence": "; ".join(one.evidence)} for one in found]
    fields = (*_FIELDS, "decided_by")
    return csv_output.as_csv(
        pl.DataFrame({field: [row[field] for row in rows] for field in fields}, strict=False)
    )

"""Recommendations as plain rows, for JSON and for spreadsheets."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from governance_assets.catalog.recommend.recommendation import Recommendation

_FIELDS = ("id", "kind", "subject", "object", "score", "evidence", "status")


def as_json(one: Recommendation) -> dict[str, Any]:
    decided_by = one.decision and one.decision.actor
    return {field: getattr(one, field) for field in _FIELDS} | {"decided_by": decided_by}


def as_csv(found: Iterable[Recommendation]) -> str:
    rows = (as_json(one) | {"evidence": "; ".join(one.evidence)} for one in found)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow([*_FIELDS, "decided_by"])
    writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """Names come from logs, and a spreadsheet would run one that looks like a formula."""
    risky = isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n"))
    return f"'{value}" if risky else value

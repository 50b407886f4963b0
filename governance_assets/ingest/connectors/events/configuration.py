"""How a run was configured, without the secrets that schedulers send along."""

import json
import re
from collections.abc import Iterator
from typing import Any

from governance_assets.ingest.connectors.connector import without_secrets
from governance_assets.ingest.connectors.events.json_access import members, objects, storable, text
from governance_assets.ingest.connectors.sql_detection import looks_like_sql
from governance_assets.sql.shape import shape

_SECRET = (
    r"passw|passphrase|pwd|secret|token|credential|auth|signature|jaas|(api|access|private|account).?key"
)
_SECRET_KEY = re.compile(rf"{_SECRET}|(\b|_)(pass|key|sas)$", re.IGNORECASE)
_SECRET_INSIDE = re.compile(
    rf"(?:{_SECRET})[\w.\"'-]{{0,40}}\s*[=:\s]|\bBearer\s|\w/[^\s/@]+@", re.IGNORECASE
)
_URL = re.compile(r"\b[\w+]{1,30}://\S+")
_MOST_SETTINGS, _LONGEST_VALUE, _DEEPEST = 500, 1_000, 6


def configuration_of(facets: dict[str, Any]) -> dict[str, str]:
    """Environment variables are left out whole."""
    given = {
        **members(facets, "spark_properties", "properties"),
        **members(facets, "airflow", "dagRun", "conf"),
        **members(facets, "airflowDagRun", "dagRun", "conf"),
    }
    for pair in (*objects(facets, "executionParameters", "parameters"), *objects(facets, "tags", "tags")):
        if key := text(pair, "key"):
            given[key] = pair.get("value")
    settings = sorted(_flattened(given, "", 0), key=lambda setting: setting[0])[:_MOST_SETTINGS]
    return {storable(key)[:_LONGEST_VALUE]: _harmless(key, value) for key, value in settings}


def _flattened(settings: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        elif value is not None:
            yield prefix + key, value


def _harmless(key: str, value: Any) -> str:
    words = storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    if _SECRET_KEY.search(key):
        return "***"
    if looks_like_sql(words):
        return shape(words).text[:_LONGEST_VALUE]
    words = _URL.sub(lambda url: without_secrets(url[0]), words)[:_LONGEST_VALUE]
    return "***" if _SECRET_INSIDE.search(words) else words

"""Tolerant access to JSON from other systems, where a field may be absent or of another type."""

import math
import re
from datetime import UTC, datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

from governance_assets.ingest.files.text import STRAY
from governance_assets.ingest.files.times import timezone_named


class Invalid(ValueError):
    """The reason why an event, a node or an edge does not load. It quotes no value."""


def inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def members(value: Any, *keys: str) -> dict[str, Any]:
    found = inside(value, *keys)
    return found if isinstance(found, dict) else {}


def objects(value: Any, *keys: str) -> list[dict[str, Any]]:
    found = inside(value, *keys)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def text(value: Any, *keys: str, longest: int = 20_000) -> str | None:
    """Ids are often numbers, so those count as text."""
    found = inside(value, *keys)
    if isinstance(found, bool) or not isinstance(found, str | int):
        return None
    return re.sub(STRAY, "", storable(str(found)))[:longest].strip() or None


def storable(words: str) -> str:
    """JSON can hold half of a character, which Parquet cannot."""
    return words.encode(errors="replace").decode()


def numbers(value: dict[str, Any]) -> dict[str, int | float]:
    """The members that are numbers, under names that a property can have."""
    return {
        name: number
        for key, number in value.items()
        if type(number) in (int, float) and abs(number) < 2**63 and math.isfinite(number)
        if (name := snake_case(key))
    }


def snake_case(key: str) -> str:
    words = re.findall(r"[A-Za-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", key))
    return "_".join(words).lower().lstrip("0123456789_")[:100]


def moment(value: Any, zone_name: str | None = None) -> datetime | None:
    """From ISO 8601. `zone_name` is for a time that names no zone."""
    zone = timezone_named(zone_name) if zone_name else timedelta()
    try:
        found = datetime.fromisoformat(value.strip().upper())
        local = ZoneInfo(zone) if isinstance(zone, str) else timezone(zone)
        return found.replace(tzinfo=found.tzinfo or local).astimezone(UTC)
    except (AttributeError, ValueError, OverflowError):
        return None

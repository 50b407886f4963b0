"""How far an asset can be relied on, as factors on its score, each with its reason."""

from collections.abc import Mapping, Sequence
from typing import Any

Reason = tuple[float, str]

_POOR_PERCENT = 70
_POOR_WORDS = ("poor", "low", "bad")


def trust(
    subject: str,
    values: Mapping[str, Any],
    tags: Sequence[str],
    owners: Sequence[str],
    policies: Sequence[str],
) -> dict[str, Reason]:
    reasons = {}
    if values.get("catalogued") is True:
        reasons["catalogued"] = (1.15, f"{subject} is catalogued.")
    elif values.get("catalogued") is False:
        reasons["catalogued"] = (0.9, f"{subject} is not catalogued: it is known only from use.")
    if values.get("description"):
        reasons["described"] = (1.05, f"{subject} has a description.")
    if owners:
        reasons["owned"] = (1.08, f"{subject} is owned by {', '.join(owners)}.")
    if policies:
        reasons["governed"] = (1.08, f"{subject} is governed by {', '.join(policies)}.")
    if values.get("current") is False:
        end = f"renamed to {values['renamed_to']}" if values.get("renamed_to") else "dropped"
        reasons["ended"] = (0.1, f"{subject} is no longer current: it was {end}, which lowers its rank.")
    marks = {text.lower() for text in (*tags, str(values.get("status")))}
    for mark, factor in (("deprecated", 0.3), ("quarantined", 0.2)):
        if mark in marks or str(values.get(mark, "")).lower() not in ("", "false", "no", "0"):
            reasons[mark] = (factor, f"{subject} is {mark}, which lowers its rank.")
    if (percent := _percent(quality := values.get("quality"))) is not None and percent < _POOR_PERCENT:
        said = quality if isinstance(quality, str) else f"{percent:g}%"
        reasons["quality"] = (0.3 + percent / 100, f"{subject} has a quality of {said}, which is poor.")
    return reasons


def _percent(quality: object) -> float | None:
    if (text := str(quality).strip().lower()) in _POOR_WORDS:
        return 20
    try:
        return max(float(text.removesuffix("%")), 0)
    except ValueError:
        return None

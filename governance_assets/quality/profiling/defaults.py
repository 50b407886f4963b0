"""Finds hidden defaults (disguised missing values): values that are both frequent and out of place."""

import re
from dataclasses import dataclass
from statistics import median

from governance_assets.quality.profiling import sentinels
from governance_assets.quality.profiling.counts import Counts, OtherValues

_MANY = 20
"""With fewer different values, a column may be a list of categories."""
_FIGURE = re.compile(r"[-+$€£]?\d[\d\s.,:/T%-]*")
_PLACEHOLDER = "it is a usual placeholder"


@dataclass(frozen=True)
class Default:
    value: str
    rows: int
    reason: str


def suspected_default(counts: Counts) -> Default | None:
    """The most frequent one, if a column has several."""
    judge = {"text": _of_text, "integer": _of_number, "float": _of_number, "timestamp": _of_timestamp}.get(
        counts.kind
    )
    for value, rows in counts.suspects:
        if judge and rows > 1 and (reason := judge(counts, value, rows)):
            return Default(value, rows, reason)
    return None


def _of_text(counts: Counts, value: str, rows: int) -> str | None:
    if sentinels.is_certain(value) or (sentinels.is_sentinel_day(value) and _dominates(counts, rows, 3)):
        return _PLACEHOLDER
    if sentinels.is_possible(value):
        others = [text for text in counts.sample if not sentinels.is_possible(text)]
        figures = sum(bool(_FIGURE.fullmatch(text.strip())) for text in others)
        if len(others) >= 5 and figures >= 0.9 * len(others) and not _FIGURE.match(value.strip()):
            return f"{_PLACEHOLDER}, among numbers or dates"
        is_code = value.isalpha() and all(len(text) == len(value) for text in others)
        if counts.distinct >= _MANY and not is_code and rows >= 5 and _dominates(counts, rows, 3):
            return f"{_PLACEHOLDER}, and far more frequent than other values"
    # Where the other values hardly repeat, the column holds no categories.
    hardly_repeat = counts.distinct >= 50 and counts.filled - rows <= 2 * counts.distinct
    if hardly_repeat and rows >= 10 * _runner_up_count(counts, value):
        return "it is frequent, and other values hardly repeat"
    return None


def _of_number(counts: Counts, value: str, rows: int) -> str | None:
    is_sentinel, is_zero = sentinels.is_sentinel_number(value), float(value) == 0
    stands_alone = counts.distinct >= _MANY and rows >= 10 * _runner_up_count(counts, value)
    if rows < 3 or not (is_sentinel or is_zero or stands_alone) or not (near := counts.around(value)):
        return None
    step = (near.high - near.low) / max(counts.distinct - 2, 1)
    is_apart = _gap(near) > 5 * step and counts.distinct > 3
    if is_zero:
        # Zero is the true value of many amounts. It is no true height or year.
        is_odd = is_apart and near.low >= 0.2 * near.middle and counts.distinct >= _MANY
        return "it lies far below all other values" if is_odd and 2 * rows < counts.filled else None
    if is_sentinel:
        if near.place < 0 <= near.low and counts.distinct > 4:
            return f"{_PLACEHOLDER}, and the only negative value"
        # A price of 999.99 may simply be the highest.
        if is_apart and (_gap(near) > near.high - near.low or _dominates(counts, rows, 2)):
            return f"{_PLACEHOLDER}, far from all other values"
        if counts.distinct >= _MANY and rows >= 5 * near.neighbours and _dominates(counts, rows, 5):
            return f"{_PLACEHOLDER}, and far more frequent than its neighbours"
    # Counts pile up at their least value, and usual choices such as 40 hours have popular rivals.
    if stands_alone and (is_apart or (near.place > near.low and counts.distinct >= 50)):
        return "it is far more frequent than any other value"
    return None


def _of_timestamp(counts: Counts, value: str, rows: int) -> str | None:
    is_sentinel = sentinels.is_sentinel_day(value)
    is_spike = counts.distinct >= _MANY and rows >= 8 and _dominates(counts, rows, 4)
    if not (is_sentinel or is_spike):
        return None
    near = counts.around(value)
    if is_sentinel and (not near or _gap(near) > 0 or rows >= max(5, 4 * near.neighbours)):
        return _PLACEHOLDER
    if is_spike and near and rows >= 5 * near.neighbours:
        return "it is far more frequent than its neighbours"
    return None


def _gap(near: OtherValues) -> float:
    return max(near.low - near.place, near.place - near.high)


def _runner_up_count(counts: Counts, value: str) -> int:
    return next((rows for other, rows in counts.top if other != value), counts.filled)


def _dominates(counts: Counts, rows: int, times: int) -> bool:
    """Over the other frequent values, so that a peak that recurs, as on pay days, does not count."""
    return len(counts.top) < 2 or rows >= times * median(rows for _, rows in counts.top[1:8])

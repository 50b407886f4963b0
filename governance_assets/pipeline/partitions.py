"""The days for which specs can run, and the span of usage that each one sees."""

import os
from datetime import UTC, date, datetime, timedelta

from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.ingest.store.load_history import manifest_of

_BEFORE_ALL_LOGS = date(1900, 1, 1)
_EARLIEST_PARTITION = date(1970, 1, 1)


def today() -> date:
    return datetime.now(UTC).date()


def parse_day(text: str, given_as: str) -> date:
    try:
        return (
            today() - timedelta(("today", "yesterday").index(text))
            if text.isalpha()
            else date.fromisoformat(text)
        )
    except ValueError:
        raise GovernanceError(f"{given_as}: `{text}` is not a day. Write it like {today()}.") from None


def first_day(home: Home) -> date:
    if configured := os.environ.get("GOVERNANCE_START_DAY"):
        first: date | None = parse_day(configured, "GOVERNANCE_START_DAY")
    else:
        first = manifest_of(home).first_day
    return max(_EARLIEST_PARTITION, min(first or today(), today()))


def days_between(home: Home, start: date, finish: date) -> list[date]:
    if start > finish:
        raise GovernanceError(f"The range runs backwards: {start} is after {finish}. Swap --from and --to.")
    if finish > today():
        raise GovernanceError(f"{finish} is in the future. The last partition is today's, {today()} (UTC).")
    if start < (first := first_day(home)):
        raise GovernanceError(
            f"{start} is before the first partition, {first}. Start there, or set GOVERNANCE_START_DAY."
        )
    return [start + timedelta(days) for days in range((finish - start).days + 1)]


def time_parameters(day: date, window: int | None) -> dict[str, date]:
    end = day + timedelta(1)
    return {"start": end - timedelta(window) if window else _BEFORE_ALL_LOGS, "end": end, "day": day}

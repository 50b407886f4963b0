"""The journal's position at a time that a person names."""

import re
from bisect import bisect_right
from datetime import UTC, date, datetime, time, timedelta

from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel

_LONGEST_PAUSE = timedelta(minutes=1)


def position_at(model: ReadModel, text: str) -> int:
    """A day or a second means its end, and no zone means UTC. An edit's id means just before that edit."""
    text, last = text.strip(), model.position
    if (edit := re.fullmatch(r"edit-(\d{1,12})", text)) and 0 < int(edit[1]) <= last:
        return int(edit[1]) - 1
    try:
        is_day = len(text) <= len("2024-03-01")
        moment = (
            datetime.combine(date.fromisoformat(text), time.max) if is_day else datetime.fromisoformat(text)
        )
    except ValueError:
        why = f"`{text}` is not a time. Write it like 2024-03-01, 2024-03-01T09:30:00Z or edit-12."
        raise GovernanceError(f"--as-of: {why}", without_flags=why) from None
    if not re.search(r"\d[.,]\d", text):
        # `history` prints whole seconds, and what it lists for one must be seen at that second.
        moment = moment.replace(microsecond=time.max.microsecond)
    return bisect_right(
        range(1, last + 1),
        moment if moment.tzinfo else moment.replace(tzinfo=UTC),
        key=lambda position: datetime.fromisoformat(model.change_set(position).time),
    )


def end_of_load(model: ReadModel, position: int) -> int:
    """A load writes a change set for each of its origins, in the order of their names."""
    while 0 < position < model.position:
        a, b = model.change_set(position), model.change_set(position + 1)
        pause = datetime.fromisoformat(b.time) - datetime.fromisoformat(a.time)
        if (a.reason, a.actor) != (b.reason, b.actor) or a.origin >= b.origin or pause > _LONGEST_PAUSE:
            break
        position += 1
    return position

"""One entry of a PostgreSQL log, whichever format it was written in."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Origin(NamedTuple):
    """When an entry was written, and by which session, as far as the entry says."""

    time: str | None = None
    pid: str | None = None
    session: str | None = None
    user: str | None = None
    database: str | None = None

    @property
    def connection(self) -> str:
        return self.pid or self.session or ""


@dataclass(slots=True)
class Part:
    line: int
    text: str
    lines: int = 1


@dataclass(slots=True)
class Entry:
    origin: Origin
    severity: str
    message: Part
    lines: int
    """How many lines the whole entry takes."""
    parts: dict[str, Part] = field(default_factory=dict)
    """DETAIL, CONTEXT, STATEMENT and the like."""
    command: str = ""
    """What the session was doing, such as PARSE or BIND."""

    def text(self, part: str) -> str:
        return self.parts[part].text if part in self.parts else ""

"""The occasions on which data moved: runs, and the days on which a logged query was issued."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import Any

from governance_assets.errors import GovernanceError

DAWN, FOREVER = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Span:
    """Both ends belong to it."""

    start: datetime = DAWN
    end: datetime = FOREVER

    @classmethod
    def of_days(cls, since: date | None = None, until: date | None = None) -> "Span":
        if since and until and since > until:
            raise GovernanceError(f"The range runs backwards: {since} is after {until}. Swap the two days.")
        return cls(
            datetime.combine(since or date.min, time.min, UTC),
            datetime.combine(until or date.max, time.max, UTC),
        )

    def meets(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


ALWAYS = Span()


@dataclass(frozen=True)
class Execution:
    span: Span
    at: datetime
    user: str | None
    run: str | None = None
    """The run's uid. A day in a query log has none."""
    count: int = 1


@dataclass(frozen=True)
class Run:
    id: str
    job: str | None
    state: str | None
    at: datetime | None
    user: str | None = None
    configuration: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    code_version: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class SpecRecord:
    """The last run of one partition of a spec. It is kept beside its tables, and not in the journal."""

    spec: str
    run: str
    version: str
    partition: str
    at: datetime
    user: str
    reads: list[str]
    writes: list[str]
    """Uids: `file:` a path or an address, `spec:` a spec's tables, `graph:` a label or an edge type."""
    metrics: dict[str, int]


def as_datetime(value: Any) -> datetime | None:
    """Users' own nodes may hold anything under the name of a time."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return None
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    return datetime.combine(value, time.min, UTC) if isinstance(value, date) else None

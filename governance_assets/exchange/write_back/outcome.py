"""What writing back did, or in a dry run would do."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Outcome:
    changed: list[str]
    """Files, or what was sent to a server."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""
    diff: str = ""

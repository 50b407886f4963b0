"""Who changed the graph, when and why."""

import getpass
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol


def login_name() -> str:
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return "unknown"


@dataclass(frozen=True)
class Provenance:
    """Who made a change, and why."""

    reason: str
    actor: str = field(default_factory=login_name)
    details: Mapping[str, str] = field(default_factory=dict)
    """For a spec's results: its version, the partition and the run."""


@dataclass(frozen=True)
class ChangeSet:
    position: int
    id: str
    time: str
    origin: str
    actor: str
    reason: str
    provenance: Mapping[str, str]
    size: int


class ChangeLog(Protocol):
    """The journal without its facts."""

    @property
    def position(self) -> int: ...

    def change_set(self, position: int) -> ChangeSet: ...

    def latest(self) -> dict[str, ChangeSet]: ...

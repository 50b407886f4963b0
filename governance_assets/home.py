"""The home folder, which holds all state: its layout, its locks, and atomic writes to its files."""

import json
import os
import platform
import re
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Self

import psutil
from filelock import BaseFileLock, FileLock, Timeout

from governance_assets.errors import GovernanceError, naming_a_full_disk

FORMAT = 2
"""docs/architecture.md says when to raise it."""
MARKER = "home.json"
_DAMAGED = (ValueError, KeyError, TypeError)


class Copied(Enum):
    """How a backup gets a steady copy of a folder."""

    WHILE_WRITERS_WAIT = auto()
    PART_BY_PART = auto()
    NEVER = auto()


FOLDERS = {
    "exchange": Copied.WHILE_WRITERS_WAIT,
    "sources": Copied.WHILE_WRITERS_WAIT,
    "journal": Copied.WHILE_WRITERS_WAIT,
    "watermarks": Copied.WHILE_WRITERS_WAIT,
    "exports": Copied.WHILE_WRITERS_WAIT,
    "sample": Copied.WHILE_WRITERS_WAIT,
    "profiles": Copied.WHILE_WRITERS_WAIT,
    "lake": Copied.WHILE_WRITERS_WAIT,
    "tables": Copied.PART_BY_PART,
    "dagster": Copied.PART_BY_PART,
    "graph": Copied.NEVER,
    "search": Copied.NEVER,
    "web": Copied.NEVER,
    "spark": Copied.NEVER,
    "cache": Copied.NEVER,
    "locks": Copied.NEVER,
}
"""All that a home holds beside its marker, in the order in which it is copied or deleted."""


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> Self:
        """Refuses a newer format at once, so that no command gets as far as a file of it."""
        home = cls(Path(os.environ.get("GOVERNANCE_HOME") or ".governance").expanduser().resolve())
        with suppress(OSError, *_DAMAGED):
            home._recorded_identity()
        return home

    @property
    def exists(self) -> bool:
        return (self.path / MARKER).exists()

    @property
    def erasure_note(self) -> Path:
        """It exists while the erasure of a person is unfinished."""
        return self.path / "exchange" / "erasing.json"

    def identity(self) -> str:
        """The id that ties a graph to this home. Creates the home, and refuses a newer format."""
        marker = self.path / MARKER
        if not marker.exists():
            try:
                (self.path / "locks").mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise GovernanceError(
                    f"Cannot create the home folder {self.path}: {error.strerror}. "
                    "Set GOVERNANCE_HOME to a folder that you can write."
                ) from None
            with FileLock(self.path / "locks" / "home"):
                if not marker.exists():
                    with replacing(marker) as draft:
                        draft.write_text(json.dumps({"format": FORMAT, "id": uuid.uuid4().hex}))
        try:
            return self._recorded_identity()
        except _DAMAGED:
            raise GovernanceError(f"{marker} is damaged. Restore it from a copy of the home.") from None

    def _recorded_identity(self) -> str:
        recorded = json.loads((self.path / MARKER).read_text())
        if (version := int(recorded["format"])) > FORMAT:
            raise GovernanceError(
                f"{self.path} has format {version}, and this version reads up to {FORMAT}. "
                "Upgrade governance-assets."
            )
        return str(recorded["id"])

    @property
    def format(self) -> int:
        self.identity()
        return int(json.loads((self.path / MARKER).read_text())["format"])

    def raise_format(self) -> None:
        """From now on, earlier versions refuse the home."""
        identity = self.identity()
        with replacing(self.path / MARKER) as draft:
            draft.write_text(json.dumps({"format": FORMAT, "id": identity}))

    def folder(self, *parts: str) -> Path:
        self.identity()
        path = self.path.joinpath(*parts)
        path.mkdir(parents=True, exist_ok=True)
        return path

    def lock(self, name: str) -> BaseFileLock:
        """Excludes other processes and threads. A thread may take it again; a crash releases it."""
        return FileLock(self.folder("locks") / name, is_singleton=True, poll_interval=0.02)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write. It then takes the file's place durably, whole or not at all."""
    machine = f"{zlib.crc32(platform.node().encode()):08x}"
    _remove_dead_drafts(path.parent, machine)
    draft = path.with_name(f".{path.name}.{machine}-{os.getpid()}-{uuid.uuid4().hex[:8]}.draft")
    try:
        with naming_a_full_disk(path.parent):
            yield draft
            _sync(draft, os.O_RDWR)
            draft.replace(path)
            sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def rewriting(path: Path) -> Iterator[Path]:
    """`replacing` for a user's file, which keeps its permissions and the links that lead to it."""
    with replacing(path := path.resolve()) as draft:
        yield draft
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode)


def _remove_dead_drafts(folder: Path, machine: str) -> None:
    """A process that is killed leaves its draft. In a shared folder, only its own machine can tell."""
    with suppress(OSError):
        for draft in folder.glob(f".*.{machine}-*.draft"):
            made_by = re.search(r"-(\d{1,9})-\w{8}\.draft$", draft.name)
            if made_by and not psutil.pid_exists(int(made_by[1])):
                draft.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Makes its renames durable."""
    if os.name == "posix":
        _sync(folder, os.O_RDONLY)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def served_at(home: Home) -> str | None:
    """The web app's address, if `governance serve` is running on this home."""
    if not home.exists:
        return None
    with suppress(Timeout), home.lock("serve").acquire(timeout=0):
        return None
    with suppress(OSError):
        return (home.path / "dagster" / "address").read_text()
    return "an address that is not yet known"


@contextmanager
def announced(home: Home) -> Iterator[Callable[[str], object]]:
    """Claims the home for one server, and yields the way to publish its address."""
    try:
        claim = home.lock("serve").acquire(timeout=1)
    except Timeout:
        raise GovernanceError(
            f"This home is already served at {served_at(home)}. Use that, or end it first."
        ) from None
    with claim:
        address = home.folder("dagster") / "address"
        address.unlink(missing_ok=True)
        yield address.write_text

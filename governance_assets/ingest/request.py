"""What a load is asked to do, and what it reports."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from governance_assets.graph.change_set import login_name
from governance_assets.graph.facts import digest
from governance_assets.ingest.connectors.connector import Input, Options
from governance_assets.ingest.connectors.dbt.folders import without_dbt_files
from governance_assets.ingest.connectors.events.topic import Topic
from governance_assets.ingest.files.paths import expand
from governance_assets.ingest.files.pipes import is_pipe
from governance_assets.ingest.files.stamps import stamp
from governance_assets.ingest.store.connector_output import Reject

_LATER_OPTIONS = ("encoding", "include", "exclude", "since", "table_pattern", "variables")
COUNTS = {"read", "loaded", "duplicates", "rejected", "skipped"}


@dataclass(frozen=True)
class Location:
    place: Path | str | Topic = field(repr=False)
    """A file, a URL that may hold a password, or a Kafka topic."""
    named: bool = True
    """False for a file that a folder or a glob brought along."""
    pipe: str = ""
    """The name of the pipe that `place` is a saved copy of."""
    content: str = ""
    """A hash of what came through it. A pipe's name says nothing of that, so each content is a source."""

    @property
    def label(self) -> str:
        return self.pipe or (self.place.label if isinstance(self.place, Topic) else Input(self.place).label)

    @property
    def key(self) -> str:
        """What the manifest knows it by."""
        if self.content:
            return f"pipe-{self.content}"
        return os.path.abspath(self.place) if isinstance(self.place, Path) else self.label  # noqa: PTH100

    def stamp(self, options: Options) -> str:
        """Empty for a URL, which can only be read again."""
        if not isinstance(self.place, Path):
            return ""
        # SQLite and DuckDB keep their latest changes in a log beside the file.
        logs = filter(None, (stamp(Path(f"{self.place}{ending}")) for ending in ("-wal", ".wal")))
        # Stamps that were stored before there were these options must still match.
        settings = options.model_dump_json(
            exclude={key for key in _LATER_OPTIONS if not getattr(options, key)}
        )
        if self.place.is_dir():
            return digest(
                *(part for file in expand(str(self.place)) for part in (file, stamp(file))), settings
            )
        return digest(stamp(self.place), *logs, settings)


def locations(patterns: Sequence[str], *, whole_folders: bool = False) -> list[Location]:
    found: dict[str, Location] = {}
    for pattern in patterns:
        if pattern.lower().startswith("kafka://"):
            expanded = [Location(Topic.from_url(pattern))]
        elif "://" in pattern:
            expanded = [Location(pattern)]
        elif is_pipe(pattern):
            expanded = [Location(Path(pattern), pipe=pattern)]
        elif whole_folders and (folder := Path(os.path.expanduser(pattern))).is_dir():  # noqa: PTH111
            expanded = [Location(folder)]
        else:
            files = without_dbt_files(expand(pattern))
            expanded = [Location(path, path == Path(os.path.expanduser(pattern))) for path in files]  # noqa: PTH111
        found |= {one.key: one for one in expanded if one.named or one.key not in found}
    return list(found.values())


@dataclass(frozen=True)
class Request:
    locations: Sequence[Location]
    options: Options = field(default_factory=Options)
    source: str | None = None
    """One name for all the inputs. Otherwise each is a source of its own."""
    force: bool = False
    """Lets a snapshot drop over half of its source's facts."""
    dry_run: bool = False
    resume: bool = False
    """Passes over the files that this source has read as they are."""
    sample: bool = False
    keep_sample: bool = False
    actor: str = field(default_factory=login_name)
    batches: int | None = None
    """The most batches of messages to take from a topic."""


@dataclass(frozen=True)
class Ingested:
    """What became of one input. `read` = `loaded` + `duplicates` + `rejected`."""

    path: str
    kind: str | None = None
    read: int = 0
    loaded: int = 0
    duplicates: int = 0
    rejected: int = 0
    skipped: int = 0
    source: str | None = None
    notes: Sequence[str] = ()
    first_rejects: Sequence[Reject] = ()
    error: str | None = None


@dataclass(frozen=True)
class Report:
    inputs: list[Ingested]
    written: int

    @property
    def errors(self) -> list[str]:
        return [one.error for one in self.inputs if one.error]

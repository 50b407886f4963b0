"""A spec in `sources/`: inputs that are loaded again whenever they change."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from governance_assets.config import Names, fail_at
from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.events.topic import Topic
from governance_assets.ingest.connectors.registry import connector_named
from governance_assets.ingest.databases.address import anchored
from governance_assets.ingest.load import Location, Request, locations
from governance_assets.pipeline.spec import Schedule
from governance_assets.quality.profiling.options import ProfileOptions


class SourceSpec(Options):
    """One file in the folder `sources`. It becomes the asset `sources/<stem>`, upstream of every pipeline."""

    description: str | None = None
    """What the source is. Dagster shows it."""
    path: Names = Field(default_factory=list)
    """Files, folders and globs, relative to the spec; or the URLs of databases."""
    kafka: Topic | None = None
    """A topic of OpenLineage events and change sets."""
    profile: ProfileOptions | None = None
    """Makes it a profile of the rows in CSV and Parquet files, or in databases."""
    watch: int = Field(default=30, ge=0)
    """Seconds between looks for new files and messages. 0 switches the sensor off."""
    schedule: Schedule | None = None
    """When to load, which suits a database."""
    engine: Literal["local", "spark"] = "local"
    """Where files are read and parsed: on this machine's cores, or [on Spark](inputs.md#large-logs)."""
    allow_drops: bool = False
    """Let a snapshot drop over half of the source's facts, as `--yes` does."""

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str | None) -> str | None:
        return kind and connector_named(kind).type

    @model_validator(mode="after")
    def _has_input(self) -> Self:
        if not self.path and not self.kafka:
            fail_at("path", "a source needs a `path`, or a `kafka` block with `brokers` and a `topic`.")
        if any(path.lower().startswith("kafka://") for path in self.path):
            fail_at("path", 'write a topic as `kafka { brokers = "host:port", topic = name }`.')
        if self.profile and self.kafka:
            fail_at("profile", "a topic has no tables to profile. Give it a source spec of its own.")
        if self.profile and self.engine == "spark":
            fail_at("engine", "a profile is made on this machine. Leave `engine` out.")
        return self

    def topics(self) -> list[Location]:
        return [Location(self.kafka)] if self.kafka else []

    def places(self, folder: Path) -> list[str]:
        return [anchored(path, folder) if "://" in path else _beside(folder, path) for path in self.path]

    def found(self, folder: Path) -> tuple[list[Location], list[str]]:
        """The files and databases that exist now, and why each other path has none."""
        found: dict[str, Location] = {}
        absent = []
        for place in self.places(folder):
            try:
                found |= {one.key: one for one in locations([place], whole_folders=bool(self.table_pattern))}
            except GovernanceError as error:
                absent.append(str(error))
        return list(found.values()), absent

    def request(self, name: str, inputs: list[Location]) -> Request:
        options = Options(**{key: getattr(self, key) for key in Options.model_fields})
        return Request(inputs, options, name, force=self.allow_drops, resume=True)


def _beside(folder: Path, pattern: str) -> str:
    """Without the `sources/../..` that would clutter every message, unless it leads through a link."""
    path = folder / os.path.expanduser(pattern)  # noqa: PTH111 (Path's raises on an unknown user)
    short = os.path.normpath(path)
    return short if os.path.realpath(short) == os.path.realpath(path) else str(path)

"""Where metadata is written back to. A spec's `persist.write_back` and `governance export` both use these.

Every edit loads the specs, so each target imports its writer only when it writes.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from governance_assets.config import ConfigModel, Names, fail_at
from governance_assets.errors import GovernanceError
from governance_assets.exchange.write_back.dialects import known_dialect
from governance_assets.exchange.write_back.ledger import Ledger, Record
from governance_assets.exchange.write_back.metadata import is_within
from governance_assets.exchange.write_back.outcome import Outcome
from governance_assets.graph.model import ReadModel
from governance_assets.home import Home, rewriting


@dataclass(frozen=True)
class Export:
    """One occasion of writing back."""

    home: Home
    model: ReadModel
    folder: Path = field(default_factory=Path)
    """What paths are relative to."""
    dry_run: bool = False

    def path(self, written: str) -> Path:
        return self.folder / Path(written).expanduser()

    def file(self, written: str, text: str, record: Callable[[], None] = lambda: None) -> Outcome:
        """A file that would not change is not touched. `record` is called before the text can be read."""
        if (path := self.path(written)).exists() and not path.is_file():
            raise GovernanceError(f"Cannot write {path}: it is not a plain file. Choose another path.")
        try:
            old = path.read_bytes().decode(errors="replace") if path.exists() else None
            if old != text and not self.dry_run:
                path.parent.mkdir(parents=True, exist_ok=True)
                with rewriting(path) as draft:
                    draft.write_bytes(text.encode())
                    record()
            elif not self.dry_run:
                record()
        except OSError as error:
            raise GovernanceError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None
        lines = unified_diff((old or "").splitlines(), text.splitlines(), str(path), str(path), lineterm="")
        diff = "".join(f"{line}\n" for line in lines) if self.dry_run else ""
        return Outcome([str(path)] * (old != text), diff=diff)

    def check(self, places: Iterable[str]) -> None:
        for place in places:
            if not any(is_within(uid, [place]) for uid in self.model.labelled("Table")):
                raise GovernanceError(f"No table is in `{place}`. Name a database, a schema or a table.")


class DbtTarget(ConfigModel):
    """Edits the YAML of a dbt project in place."""

    project: str = Field(min_length=1)
    """The folder that holds `dbt_project.yml`, relative to the spec."""

    def write(self, export: Export) -> Outcome:
        from governance_assets.exchange.write_back.dbt import write_dbt

        with export.home.lock("write-back"):
            return write_dbt(export.model, export.path(self.project), dry_run=export.dry_run)


class _Script(ConfigModel):
    path: str = Field(min_length=1)
    """The file to write, relative to the spec."""
    only: Names = Field(default_factory=list)
    """Only the tables in these databases, schemas or tables."""

    def text(self, export: Export) -> tuple[str, Ledger]:
        """Save the ledger before the text is handed over, since only what it lists is ever taken back."""
        raise NotImplementedError

    def write(self, export: Export) -> Outcome:
        with export.home.lock("write-back"):
            text, ledger = self.text(export)
            return export.file(self.path, text, ledger.save)


class SqlTarget(_Script):
    """Writes the statements that set comments and tags, and revoke unused grants. It never runs them."""

    dialect: Annotated[str, AfterValidator(known_dialect)]
    """`postgres`, `snowflake`, `bigquery` or `databricks`."""
    tag_schema: str = ""
    """The schema that holds Snowflake's tags. By default, each table's own."""

    def statements(self, export: Export) -> tuple[list[str], Ledger]:
        from governance_assets.exchange.write_back.statements import Statements

        export.check(self.only)
        ledger = Ledger(export.home, self.dialect, self.tag_schema, *sorted(self.only))
        return Statements(export.model, self.dialect, self.only, self.tag_schema).all(ledger), ledger

    def text(self, export: Export) -> tuple[str, Ledger]:
        lines, ledger = self.statements(export)
        return "".join(f"{line}\n" for line in lines), ledger


class DataHubTarget(_Script):
    """Writes change proposals, for DataHub's `file` source. It needs the extra `datahub`."""

    platform: str = ""
    """What DataHub has the tables under, such as `snowflake`. By default, the dialect of the loaded SQL."""
    env: str = "PROD"
    """Their environment in DataHub."""

    def text(self, export: Export) -> tuple[str, Ledger]:
        from governance_assets.exchange.write_back import datahub

        export.check(self.only)
        platform, env = self.platform or datahub.platform_of(export.model), self.env.upper()
        ledger = Ledger(export.home, "datahub", platform, env, *sorted(self.only))
        found = datahub.proposals(export.model, ledger, platform, env, self.only)
        return f"{json.dumps(found, indent=1)}\n", ledger


class _FileOrServer(ConfigModel):
    path: str | None = None
    """The file to write, relative to the spec."""
    url: str | None = None
    """The server to send to."""
    namespace: str = "governance"
    """Where the tables are."""

    @model_validator(mode="after")
    def _has_one_destination(self) -> Self:
        if bool(self.path) == bool(self.url):
            fail_at((), "give either `path` or `url`.")
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            fail_at("url", "give the whole URL, from `https://` on.")
        return self


class OpenLineageTarget(_FileOrServer):
    """Lineage with tags and owners, as events. A server gets those that are new since the last run."""

    def write(self, export: Export) -> Outcome:
        from governance_assets.exchange import openlineage, sending

        model = export.model
        if self.path:
            events = openlineage.lineage_events(model, 0, self.namespace)
            return export.file(self.path, "".join(f"{json.dumps(event)}\n" for event in events))
        with (record := Record(export.home, "openlineage", self.url, self.namespace)).lock:
            since = position if (position := record.read(0)) <= model.position else 0
            new = list(openlineage.lineage_events(model, since, self.namespace))
            if not export.dry_run:
                sending.send(new, self.url or "")
                record.write(model.position)
        return Outcome([f"{len(new):,} events"] * bool(new))


class AtlasTarget(_FileOrServer):
    """A file of entities for a first load, or the tags of the entities that a server has already."""

    types: Literal["rdbms", "hive"] = "rdbms"
    """Whether tables are `rdbms_table` or `hive_table`, and columns likewise."""
    only: Names = Field(default_factory=list)
    """For a server: only the tables in these databases, schemas or tables."""

    def write(self, export: Export) -> Outcome:
        from governance_assets.exchange.atlas import atlas_entities
        from governance_assets.exchange.write_back.atlas_server import update_atlas

        if self.path:
            entities = atlas_entities(export.model, self.namespace, self.types)
            return export.file(self.path, f"{json.dumps(entities, indent=1)}\n")
        export.check(self.only)
        record = Record(export.home, "atlas", url := self.url or "", self.namespace, self.types)
        return update_atlas(
            export.model, record, url, self.namespace, self.types, self.only, dry_run=export.dry_run
        )


Target = DbtTarget | SqlTarget | DataHubTarget | OpenLineageTarget | AtlasTarget


class WriteBack(ConfigModel):
    """[Writes back](write-back.md) the graph's decisions and inherited metadata. Backfills write nothing."""

    dbt: DbtTarget | None = None
    """Into a dbt project."""
    sql: SqlTarget | None = None
    """As statements for a warehouse."""
    datahub: DataHubTarget | None = None
    """As change proposals for DataHub."""
    openlineage: OpenLineageTarget | None = None
    """As OpenLineage events."""
    atlas: AtlasTarget | None = None
    """For Apache Atlas."""

    @property
    def targets(self) -> dict[str, Target]:
        return {name: target for name, target in self if target}

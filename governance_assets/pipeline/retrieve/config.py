"""The `retrieve` part of a spec."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from governance_assets.config import ConfigModel, Names, fail_at
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.cypher_text import parameters_used
from governance_assets.graph.facts import IDENTIFIER
from governance_assets.graph.rules.builtin_tables import BuiltinName
from governance_assets.ingest.files.paths import expand
from governance_assets.ingest.files.text import Encoding
from governance_assets.pipeline.retrieve.http_json import Http
from governance_assets.pipeline.stages.python import Function
from governance_assets.pipeline.stages.registry import STAGES
from governance_assets.pipeline.stages.stage import Stage

TypeName = Literal["string", "integer", "float", "boolean", "date", "datetime", "list"]
RUN_PARAMETERS = ("start", "end", "day", "sensitive_tags")
PHASE_TABLES = ("retrieved", "prepared", "fitted", "candidates", "rules", "result")
RECOMMENDED = "recommended"
_ORIGINS = ("cypher", "builtin", "file", "spec", "http")


class Query(ConfigModel):
    """One named table. It comes from exactly one of `cypher`, `builtin`, `file`, `spec` and `http`."""

    cypher: str | None = Field(default=None, min_length=1)
    """A read-only query. It can use `$start`, `$end`, `$day`, `$sensitive_tags` and any parameter."""
    timeout: float | None = Field(default=None, gt=0, le=86_400)
    """Seconds after which the Cypher or one HTTP request is stopped."""
    builtin: BuiltinName | None = None
    """One of the product's [own answers](definitions.md#in-specs), such as the policies on each asset."""
    file: str | None = Field(default=None, min_length=1)
    """A file, folder or glob, relative to the spec. A text file gives the columns `line` and `text`."""
    format: Literal["csv", "json", "jsonl", "parquet", "xlsx", "text"] | None = None
    """The file's format, if it should not be detected."""
    date_order: Literal["dmy", "mdy"] | None = None
    """How to read the file's dates, where they look like 03/04/2024."""
    encoding: Encoding | None = None
    """The file's encoding, such as `windows-1251`, if it should not be detected."""
    spec: str | None = None
    """Another spec, whose table for the same day is read."""
    table: str = "result"
    """Which of that spec's tables."""
    http: Http | None = None
    """JSON from another catalogue's API."""
    declared: dict[str, TypeName] = Field(default_factory=dict, alias="schema")
    """Columns that the table must have, with their types. Other columns pass unchecked."""
    script: Function | None = None
    """A Python function beside the spec, as `file.py:name`, applied after the schema is checked."""
    stages: list[Annotated[Stage, STAGES]] = Field(default_factory=list)
    """Stages applied after the script."""
    auxiliary: bool = False
    """Keep this table out of `combine`. Later `sql` stages and `persist` can still name it."""

    @field_validator("file")
    @classmethod
    def _exists(cls, file: str | None, info: ValidationInfo) -> str | None:
        if file and (folder := (info.context or {}).get("folder")):
            files_of(file, folder)
        return file

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        given = [key for key in _ORIGINS if getattr(self, key) is not None]
        if len(given) != 1:
            fail_at(given[1:2], f"give exactly one of: {', '.join(_ORIGINS)}.")
        for key, origin in (
            ("format", "file"),
            ("date_order", "file"),
            ("encoding", "file"),
            ("table", "spec"),
        ):
            if key in self.model_fields_set and origin not in given:
                fail_at(key, f"has no effect without `{origin}`.")
        return self


def files_of(pattern: str, folder: Path) -> list[Path]:
    try:
        return expand(str(folder / Path(pattern).expanduser()))
    except RuntimeError:
        raise GovernanceError(f"{pattern}: there is no such user's home folder.") from None


class Retrieve(ConfigModel):
    """Gathers the table `retrieved`. Its queries run in parallel."""

    queries: dict[str, Query] = Field(min_length=1)
    """The tables to gather, by name."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Values that Cypher and SQL in this spec can use as `$name`."""
    combine: Literal["union", "join"] | None = None
    """How several queries become one table. `union` needs the same columns in each."""
    on: Names = Field(default_factory=list)
    """The columns to `join` on."""
    how: Literal["left", "inner", "full"] = "left"
    """The kind of `join`. `left` keeps every row of the first query."""
    stages: list[Annotated[Stage, STAGES]] = Field(default_factory=list)
    """Stages applied to the combined table."""
    managed_only: bool = False
    """Whether the `cypher` of its queries passes over the nodes that other tools keep in the same Neo4j."""
    min_rows: int = Field(default=0, ge=0)
    """With fewer rows than this, a check fails and nothing is persisted."""
    expected_names: Names = Field(default_factory=list)
    """Labels and edge types that are meant as written, though the graph may lack them."""

    @model_validator(mode="after")
    def _names_are_usable(self) -> Self:
        for name in self.queries:
            if not IDENTIFIER.fullmatch(name):
                fail_at(("queries", name), "name a query with letters, digits and underscores.")
            taken = (*PHASE_TABLES, "input", *(other.lower() for other in self.queries if other < name))
            if name.lower() in (*taken, RECOMMENDED):
                fail_at(("queries", name), f"the name `{name}` is taken by another table. Choose another.")
        for name in self.parameters:
            if name in (*RUN_PARAMETERS, "keys"):
                fail_at(("parameters", name), f"`${name}` is set by the run. Choose another name.")
        known = [*RUN_PARAMETERS, *self.parameters]
        for name, query in self.queries.items():
            for unknown in sorted(parameters_used(query.cypher or "") - set(known)):
                advice = did_you_mean(unknown, known) or " Add it to `retrieve.parameters`."
                fail_at(("queries", name, "cypher"), f"there is no parameter `${unknown}`.{advice}")
        return self

    @model_validator(mode="after")
    def _makes_one_table(self) -> Self:
        if not self.combined:
            fail_at("queries", "at least one query must not be `auxiliary`.")
        if len(self.combined) > 1 and not self.combine:
            fail_at("queries", "several queries need `combine = union` or `combine = join`, or `auxiliary`.")
        if self.combine == "join" and not self.on:
            fail_at("combine", "a join needs `on`, the columns to join on.")
        for key in {"on", "how"} & self.model_fields_set:
            if self.combine != "join":
                fail_at(key, "has no effect without `combine = join`.")
        return self

    @property
    def combined(self) -> list[str]:
        return [name for name, query in self.queries.items() if not query.auxiliary]

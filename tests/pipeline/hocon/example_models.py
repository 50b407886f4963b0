"""A small spec language that uses every kind of field."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from governance_assets.config import ConfigModel, Names, Registry, Variant, fail_at
from governance_assets.errors import GovernanceError


class Stage(Variant):
    """One step."""


class Tfidf(Stage):
    """Weighs words.

    ```hocon
    { type = tfidf, input = words }
    ```
    """

    type: str = "tfidf"
    input: Names
    """The columns to read,
    as a | b."""
    min_count: int = Field(default=1, ge=1)
    """Rarer words are dropped."""


class Script(Stage):
    """Runs a file."""

    type: str = "script"
    path: str

    @field_validator("path")
    @classmethod
    def _exists(cls, path: str, info: ValidationInfo) -> str:
        if not (info.context["folder"] / path).exists():
            raise GovernanceError(f"there is no file {path!r}.")
        return path


STAGES = Registry("stage", Tfidf, Script)
AnyStage = Annotated[Stage, STAGES]


class End(ConfigModel):
    """One end of an edge."""

    label: str
    """Its label."""


class Edge(ConfigModel):
    source: End = Field(alias="from")
    to: End | None = None

    @model_validator(mode="after")
    def _differs(self) -> Self:
        if self.source == self.to:
            fail_at(["to", "label"], "must differ from `from`.")
        return self


class File(ConfigModel):
    kind: Literal["file"]
    path: str


class Sql(ConfigModel):
    kind: Literal["sql"]
    sql: str


class Spec(ConfigModel):
    """A whole spec."""

    description: str = ""
    stages: list[AnyStage] = Field(default_factory=list)
    last: AnyStage | list[AnyStage] | None = None
    edges: dict[str, Edge] = Field(default_factory=dict)
    source: File | Sql | None = None
    tagged: Annotated[File | Sql, Field(discriminator="kind")] | None = None
    format: Literal["csv", "parquet"] = "csv"
    version: Literal[1, 2] = 1
    k: int | Annotated[list[Annotated[int, Field(ge=2)]], Field(min_length=1)] | Literal["auto"] = "auto"
    share: float = Field(default=0.5, gt=0, le=1)
    enabled: bool = True
    url: str | None = None

    @field_validator("url")
    @classmethod
    def _has_no_password(cls, url: str) -> str:
        if password := urlsplit(url).password:
            raise ValueError(f"remove the password {password}.")
        return url

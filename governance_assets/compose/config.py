"""The config models of a file in `components/`: ontology entries, and components with spec fragments."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from governance_assets.config import ONE_OR_MANY, ConfigModel, Names
from governance_assets.pipeline.retrieve.config import Query
from governance_assets.pipeline.stages.registry import STAGES
from governance_assets.pipeline.stages.stage import Stage

Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Stages = list[Annotated[Stage, STAGES]]
NUMBER = "number"


def map_text(value: Any, change: Callable[[str], Any]) -> Any:
    """The value with every text in it changed, keys included."""
    if isinstance(value, dict):
        return {str(change(key)): map_text(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [map_text(child, change) for child in value]
    return change(value) if isinstance(value, str) else value


class OntologyEntry(ConfigModel):
    """A class, or a value of one."""

    is_a: Names = Field(default_factory=list)
    description: str = ""
    default: bool = False
    """A value that a plan may take for an `exact` property which the request leaves open."""


class Property(OntologyEntry):
    domain: str | None = None
    range: str | None = None
    inverse: str | None = None
    symmetric: bool = False
    transitive: bool = False
    narrows: bool = False
    """It leaves rows out, so a spec's result is reused only by a request that leaves them out too."""
    exact: bool = False
    """A request that gives it values does not reuse a result that has others."""
    glossary: bool = False
    """Its object is a term of the glossary, which holds along with its wider terms."""
    example: str = ""


class Input(ConfigModel):
    where: str
    elements: Names | None = None
    """The variables that must be data elements. By default, the subjects of the statements."""


class Output(ConfigModel):
    """All that the inputs hold carries over, unless it is taken away here."""

    adds: str
    removes: str = ""
    without: Names = Field(default_factory=list)
    """The elements that go no further, with all that is said of them."""
    new_rows: bool = False
    """The rows are new things, so no column of the inputs is left."""


class RetrieveFragment(ConfigModel):
    queries: dict[Word, Query] = Field(default_factory=dict)
    parameters: dict[str, Any] = Field(default_factory=dict)
    combine: str | None = None
    on: Names | None = None
    how: str | None = None
    stages: Stages = Field(default_factory=list)
    min_rows: int | None = None


class TrainFragment(ConfigModel):
    before: Stages = Field(default_factory=list)
    model: Any = None
    after: Stages = Field(default_factory=list)
    split: float | None = None
    seed: int | None = None
    min_score: float | None = None


class SpecFragment(ConfigModel):
    """Part of a spec. What may be partial, such as a model, is checked when the pieces are put together."""

    window: int | str | None = None
    depends_on: Names | None = None
    retrieve: RetrieveFragment | None = None
    train: TrainFragment | None = None
    persist: dict[str, Any] | None = None


def _whole(value: Any) -> Any:
    return {"where": value} if isinstance(value, str) else value


class ComponentConfig(ConfigModel):
    description: str = ""
    cost: float = Field(default=1, ge=0)
    parameters: dict[Word, Names] = Field(default_factory=dict)
    """Values that come from the request: `number`, `text`, or the labels of the nodes that they name."""
    inputs: Annotated[list[Annotated[Input, BeforeValidator(_whole)]], ONE_OR_MANY] = Field(
        default_factory=list
    )
    output: Output
    spec: SpecFragment | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_placeholder_numbers(cls, value: Any) -> Any:
        if not isinstance(value, dict) or not isinstance(value.get("parameters"), dict):
            return value
        numbers = [f"${name}" for name, kind in value["parameters"].items() if kind in (NUMBER, [NUMBER])]
        fragment = map_text(value.get("spec"), lambda text: 2 if text in numbers else text)
        return value | {"spec": fragment}


class ComponentFile(ConfigModel):
    classes: dict[Word, OntologyEntry] = Field(default_factory=dict)
    values: dict[Word, OntologyEntry] = Field(default_factory=dict)
    properties: dict[Word, Property] = Field(default_factory=dict)
    components: dict[Word, ComponentConfig | None] = Field(default_factory=dict)
    """`null` takes out a shipped component."""

"""The base class of models, with its parameter grid, and the result of a fit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Annotated, Any, ClassVar, Self

import polars as pl
from pydantic import Field, TypeAdapter, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails

from governance_assets.config import FieldError, Variant, fail_at
from governance_assets.errors import did_you_mean

FORMAT_VERSION = 1
"""Of `Fit.saved`."""
SPARK_FILES = "spark_model"
"""The key of `Fit.saved` that holds the files of Spark's format, by path and in Base64."""
SPARK_ITEMS = "spark_items"
"""The key that lists the names inside those files, so that an erasure can find them."""


class Model(Variant):
    """An algorithm. Each of its parameters is given plainly, or as a list of values under `grid`."""

    searchable: ClassVar[tuple[str, ...]] = ()
    """The fields that `grid` may name."""
    default_grid: ClassVar[Mapping[str, Sequence[Any]]] = {}
    """What is searched for a parameter that the spec does not give at all."""

    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    """Values to try for each parameter. Every combination is a candidate, and the best one is kept."""

    @field_validator("grid")
    @classmethod
    def _within_the_declared_limits(cls, grid: dict[str, list[Any]]) -> dict[str, list[Any]]:
        checked: dict[str, list[Any]] = {}
        problems: list[InitErrorDetails] = []
        for key, values in grid.items():
            if key not in cls.searchable:
                advice = f"{did_you_mean(key, cls.searchable)} Choose from: {', '.join(cls.searchable)}."
                failure = FieldError((), f"`{key}` is not a parameter to search.{advice}")
                problems.append(
                    {"type": "value_error", "loc": (key,), "input": values, "ctx": {"error": failure}}
                )
                continue
            one: Any = cls.model_fields[key].rebuild_annotation()
            try:
                checked[key] = list(dict.fromkeys(TypeAdapter(list[one]).validate_python(values)))
            except ValidationError as error:
                problems += [_moved_under(key, each) for each in error.errors()]
        if problems:
            raise ValidationError.from_exception_data("grid", problems)
        return checked

    @model_validator(mode="after")
    def _given_once(self) -> Self:
        for key in self.grid:
            if getattr(self, key) != type(self).model_fields[key].default:
                fail_at(("grid", key), f"`{key}` is also given plainly. Keep one of the two.")
        return self

    def candidates(self) -> list[Self]:
        """This model once for each combination in its grid, with those values set plainly."""
        unset = {key: values for key, values in self.default_grid.items() if getattr(self, key) is None}
        grid = dict(sorted({**unset, **self.grid}.items()))
        settings = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        return [self.model_copy(update={**setting, "grid": {}}) for setting in settings]

    def params(self) -> dict[str, Any]:
        """The parameters that the spec or its grid has set."""
        return {key: getattr(self, key) for key in self.searchable if key in self.model_fields_set}

    def describe(self) -> str:
        settings = ", ".join(f"{key} = {json.dumps(value)}" for key, value in self.params().items())
        return f"{self.type} with {settings}"

    def describe_choice(self, tried: int) -> str:
        model = self.describe()
        return f"Chose {model} among {tried} candidates" if tried > 1 else f"Fitted {model}"


def _moved_under(key: str, error: ErrorDetails) -> InitErrorDetails:
    return {
        "type": error["type"],
        "loc": (key, *error["loc"]),
        "input": error["input"],
        "ctx": error.get("ctx", {}),
    }


@dataclass(frozen=True)
class Fit:
    """What a search chose, in plain JSON values."""

    model: str | None
    params: dict[str, Any]
    measure: str
    score: float | None
    outcome: str
    """One sentence on what was chosen, or on why nothing could be fitted."""
    fitted: bool
    saved: dict[str, Any] = field(repr=False)
    """The model, as `load_model` reads it."""

    @classmethod
    def of(cls, model: Model, measure: str, score: float | None, outcome: str, saved: dict[str, Any]) -> Self:
        header = {"format": FORMAT_VERSION, "model": model.type, "params": model.params()}
        return cls(model.type, model.params(), measure, score, outcome, True, header | saved)

    @classmethod
    def nothing(cls, measure: str, outcome: str) -> Self:
        saved = {"format": FORMAT_VERSION, "model": None, "outcome": outcome}
        return cls(None, {}, measure, None, outcome, False, saved)


@dataclass(frozen=True)
class Search:
    fit: Fit
    tables: dict[str, pl.DataFrame]


def candidate_table(
    models: Sequence[Model],
    scores: Sequence[float | None],
    notes: Sequence[str | None],
    chosen: int | None,
    *figures: pl.Series,
) -> pl.DataFrame:
    return pl.DataFrame(
        [
            pl.Series("model", [model.type for model in models], pl.String),
            pl.Series("params", [json.dumps(model.params()) for model in models], pl.String),
            pl.Series("score", scores, pl.Float64),
            pl.Series("chosen", [place == chosen for place in range(len(models))], pl.Boolean),
            pl.Series("note", notes, pl.String),
            *figures,
        ]
    )

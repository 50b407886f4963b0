"""The train phase: stages, then a model if there is one, then more stages."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from governance_assets.config import ConfigModel, fail_at
from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.pipeline.models.clustering import Clustering
from governance_assets.pipeline.models.engine import LOCAL, Engine
from governance_assets.pipeline.models.logistic_regression import LogisticRegression
from governance_assets.pipeline.models.model import Fit, Model
from governance_assets.pipeline.models.registry import MODELS, search
from governance_assets.pipeline.models.spark import requirements
from governance_assets.pipeline.models.spark.clusters import unsupported
from governance_assets.pipeline.models.spark.engine import SparkEngine
from governance_assets.pipeline.models.spark.session import session
from governance_assets.pipeline.stages.registry import STAGES, apply_stages, errors_at
from governance_assets.pipeline.stages.stage import Stage, StageContext

_AnyModel = Annotated[Model, MODELS]


class Train(ConfigModel):
    """Turns the retrieved table into results. Without a `model`, the spec is a plain report."""

    before: list[Annotated[Stage, STAGES]] = Field(default_factory=list)
    """Stages that prepare the retrieved table for the model."""
    model: _AnyModel | list[_AnyModel] | None = None
    """One model, or a list of them to search over algorithms."""
    engine: Literal["local", "spark"] = "local"
    """Where the model is fitted: in this process, or on [Spark MLlib](models.md#spark)."""
    after: list[Annotated[Stage, STAGES]] = Field(default_factory=list)
    """Stages applied to the model's output. They also see `retrieved`, `prepared`, `fitted` and `rules`."""
    split: float | None = Field(default=None, gt=0, lt=1)
    """The share of rows to hold out. Clusterings are fitted on the rest and scored on these."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The source of all randomness. The same input and seed give the same result."""
    min_score: float | None = None
    """The lowest silhouette or D², or the fewest patterns, that may be persisted."""

    @field_validator("model", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any, info: ValidationInfo) -> Any:
        # Left to the union, each mistake would be reported once for each of its branches.
        if value is None:
            return None
        if not isinstance(value, list | tuple):
            return TypeAdapter(_AnyModel).validate_python(value, context=info.context)
        models = TypeAdapter(list[_AnyModel]).validate_python(value, context=info.context)
        if len({(m.label, m.prior) if isinstance(m, LogisticRegression) else None for m in models}) > 1:
            raise ValueError("a classifier can be compared only with others of the same `label` and `prior`.")
        if len({isinstance(model, Clustering) for model in models}) > 1:
            raise ValueError("clusters and patterns cannot be compared. Give `fp_growth` a spec of its own.")
        return models or None

    @model_validator(mode="after")
    def _settings_have_an_effect(self) -> Self:
        if any(isinstance(model, LogisticRegression) for model in self.models):
            if self.split:
                fail_at("split", "has no effect on a classifier, which is cross-validated. Set its `folds`.")
            if self.engine == "spark":
                fail_at("engine", "a classifier is always fitted in this process. Use `engine = local`.")
        if self.split and not any(isinstance(model, Clustering) for model in self.models):
            fail_at("split", "needs a clustering model. Patterns are counted exactly, on all rows.")
        if self.min_score is not None and not self.models:
            fail_at("min_score", "needs a `model` to score.")
        if self.engine == "spark" and not self.models:
            fail_at("engine", "needs a `model` to fit. Stages always run in this process.")
        return self

    @model_validator(mode="after")
    def _the_engine_has_a_candidate(self) -> Self:
        if self.engine == "spark" and (clusterings := [m for m in self.models if isinstance(m, Clustering)]):
            reasons = [unsupported(one) for model in clusterings for one in model.candidates()]
            if all(reasons):
                fail_at("engine", f"{reasons[0]}. Change the model, or use `engine = local`.")
        return self

    @property
    def models(self) -> list[Model]:
        return [self.model] if isinstance(self.model, Model) else self.model or []

    def lacking(self) -> str | None:
        """What the engine needs that this machine does not have."""
        return requirements.missing() if self.engine == "spark" else None


@dataclass(frozen=True)
class Trained:
    tables: dict[str, pl.DataFrame]
    """`prepared` and `result`; with a model also `fitted` and `candidates`; with FP-Growth also `rules`."""
    fit: Fit | None


@contextmanager
def _engine(spec: Train, home: Home) -> Iterator[Engine]:
    if spec.engine == "local":
        yield LOCAL
    else:
        with session(home.folder("spark")) as opened:
            yield SparkEngine(opened)


def train(spec: Train, table: pl.DataFrame, context: StageContext) -> Trained:
    def seeing(tables: Mapping[str, pl.DataFrame]) -> StageContext:
        return replace(context, seed=spec.seed, tables={**context.tables, "retrieved": table, **tables})

    if lacking := spec.lacking():
        raise GovernanceError(f"train.engine: {lacking}")
    output = apply_stages(spec.before, table, seeing({}), "train.before")
    tables, fit = {"prepared": output}, None
    if spec.models:
        types = ", ".join(dict.fromkeys(model.type for model in spec.models))
        with errors_at(f"train.model ({types})"), _engine(spec, context.home) as engine:
            found = search(spec.models, output, spec.split, spec.seed, engine)
        tables, fit, output = tables | found.tables, found.fit, found.tables["fitted"]
        context.trace(f"train.model {fit.model or types}", output)
        if "rules" in tables:
            context.trace("rules", tables["rules"])
    return Trained(tables | {"result": apply_stages(spec.after, output, seeing(tables), "train.after")}, fit)

"""Several columns to one vector."""

from typing import Annotated, Self

import polars as pl
from pydantic import Field, model_validator

from governance_assets.config import Names, fail_at
from governance_assets.errors import did_you_mean
from governance_assets.pipeline.models.vectors import entries, vector_column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Assemble(Stage):
    """Joins numbers, booleans and vectors into one vector. A null counts as 0.

    A feature keeps its name, unless two inputs share it: then each gets its column as a prefix.

    ```hocon
    { type = assemble, input = [features, runs], output = features, weights { runs = 0.5 } }
    ```
    """

    type: str = "assemble"
    input: Names = Field(min_length=1)
    """The columns to join."""
    output: str = "features"
    """The vector column to add."""
    weights: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = Field(default_factory=dict)
    """A factor for some of the input columns. The others have 1."""

    @model_validator(mode="after")
    def _weights_name_inputs(self) -> Self:
        for name in self.weights:
            if name not in self.input:
                fail_at(("weights", name), f"`{name}` is not in `input`.{did_you_mean(name, self.input)}")
        return self

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        factors = {name: self.weights.get(name, 1.0) for name in self.input}
        weight = pl.col("source").replace_strict(factors, return_dtype=pl.Float64)
        found = entries(table, self.input).filter(weight > 0).with_columns(pl.col("value") * weight)
        return table.with_columns(vector_column(found, table.height, self.output))

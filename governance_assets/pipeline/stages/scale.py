"""Numbers to a common range."""

from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from governance_assets.config import Names, fail_at
from governance_assets.pipeline.models.columns import column, numbers
from governance_assets.pipeline.models.vectors import Floats, entries, rounded, vector_column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Scale(Stage):
    """Puts columns on a common scale, so that none outweighs the others by its unit. Nulls stay null.

    ```hocon
    { type = scale, input = [runs, days], method = standard, log = true }
    ```
    """

    type: str = "scale"
    input: Names = Field(min_length=1)
    """One or more columns of numbers or vectors. Each feature of a vector is scaled by itself."""
    output: Names = Field(default_factory=list)
    """A column to add for each input. By default the inputs are replaced."""
    method: Literal["standard", "min_max", "max_abs"] = "standard"
    """To mean 0 and deviation 1, to 0..1, or to -1..1. Vectors are only divided, so they stay sparse."""
    log: bool = False
    """First take log(1 + x), keeping the sign. This tames counts with a long tail."""

    @model_validator(mode="after")
    def _an_output_for_each_input(self) -> Self:
        if self.output and len(self.output) != len(self.input):
            fail_at("output", "needs one name for each column of `input`.")
        return self

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        scaled = [
            (self._vectors if isinstance(column(table, name).dtype, pl.List) else self._numbers)(table, name)
            for name in self.input
        ]
        names = self.output or self.input
        return table.with_columns(values.alias(name) for values, name in zip(scaled, names, strict=True))

    def _logged(self, values: Floats) -> Floats:
        return np.sign(values) * np.log1p(np.abs(values)) if self.log else values

    def _numbers(self, table: pl.DataFrame, name: str) -> pl.Series:
        values = self._logged(numbers(table, name).to_numpy())
        # Sorted, so that the sums do not depend on the order of the rows.
        known = np.sort(values[~np.isnan(values)])
        if len(known):
            constant = known[0] == known[-1]
            shift, spread = {
                "standard": (known[0], 0) if constant else (known.mean(), known.std()),
                "min_max": (known[0], known[-1] - known[0]),
                "max_abs": (0, np.abs(known).max()),
            }[self.method]
            values = np.round((values - shift) / (spread or 1), 9) + 0.0
        return pl.Series(values, nan_to_null=True)

    def _vectors(self, table: pl.DataFrame, name: str) -> pl.Series:
        found = entries(table, [name]).sort("name", "value")
        values, feature = self._logged(found["value"].to_numpy()), found["name"].rle_id().to_numpy()
        peak = np.zeros(found["name"].n_unique())
        np.maximum.at(peak, feature, np.abs(values))
        spread = peak
        if self.method == "standard":
            mean = np.bincount(feature, values) / table.height
            deviation = np.sqrt(np.maximum(np.bincount(feature, values**2) / table.height - mean**2, 0))
            spread = np.where(deviation > 1e-6 * peak, deviation, peak)
        scaled = rounded(values / np.where(spread > 0, spread, 1)[feature])
        return vector_column(found.with_columns(value=scaled), table.height, name)

"""Categories to a vector of ones."""

import polars as pl
from pydantic import Field

from governance_assets.config import Names
from governance_assets.pipeline.models.columns import labels
from governance_assets.pipeline.models.vectors import vector_column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class OneHot(Stage):
    """Makes a vector with a 1 for each category that a row has, named like `role=analyst`.

    ```hocon
    { type = one_hot, input = role, output = role_vector }
    ```
    """

    type: str = "one_hot"
    input: Names = Field(min_length=1)
    """One or more columns of categories, or of lists of them. A null has no category."""
    output: str = "features"
    """The vector column to add."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        found = pl.concat(
            labels(table, name).select("row", name=pl.lit(f"{name}=") + pl.col("item")) for name in self.input
        )
        ones = found.unique().with_columns(value=1.0)
        return table.with_columns(vector_column(ones, table.height, self.output))

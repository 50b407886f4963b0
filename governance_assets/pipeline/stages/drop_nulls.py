"""Leave out incomplete rows."""

import polars as pl
from pydantic import Field

from governance_assets.config import Names
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class DropNulls(Stage):
    """Drops the rows that have a null, or a NaN, in any of the columns.

    ```hocon
    { type = drop_nulls, input = [role, runs] }
    ```
    """

    type: str = "drop_nulls"
    input: Names = Field(default_factory=list)
    """The columns to look at. By default, all."""
    empty_lists: bool = False
    """Also drop the rows that have an empty list or vector there."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        for name in self.input or table.columns:
            values = column(table, name)
            if values.dtype.is_float():
                table = table.filter(values.is_not_nan())
            elif self.empty_lists and isinstance(values.dtype, pl.List):
                table = table.filter(values.list.len() > 0)
            else:
                table = table.filter(values.is_not_null())
        return table

"""A row for each item of a list."""

import polars as pl

from governance_assets.pipeline.models.columns import lists
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Explode(Stage):
    """Repeats each row once for every item of a list column.

    ```hocon
    { type = explode, input = labels, output = label }
    ```
    """

    type: str = "explode"
    input: str
    """The list column."""
    output: str | None = None
    """The column for the items. By default they replace the list."""
    keep_empty: bool = False
    """Keep a row whose list is empty or null, with a null item, instead of dropping it."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        name = self.output or self.input
        table = table.with_columns(lists(table, self.input).alias(name))
        return table.explode(name, empty_as_null=self.keep_empty, keep_nulls=self.keep_empty)

"""Keep the rows that meet a condition."""

import polars as pl

from governance_assets.pipeline.stages.sql import run_query
from governance_assets.pipeline.stages.stage import Stage, StageContext

_ROW = "__row"


class Filter(Stage):
    """Keeps the rows for which a DuckDB condition is true.

    ```hocon
    { type = filter, where = "runs >= 2 AND len(labels) > 0" }
    ```
    """

    type: str = "filter"
    where: str
    """The condition, as it would follow WHERE in a `sql` stage."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        # Only row numbers come back, so that the columns keep their types.
        query = f"SELECT {_ROW} FROM input WHERE (\n{self.where}\n) ORDER BY {_ROW}"
        return table[run_query(query, table.with_row_index(_ROW), context)[_ROW]]

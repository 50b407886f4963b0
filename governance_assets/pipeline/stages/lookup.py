"""More columns from the graph."""

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Lookup(Stage):
    """Adds the columns that a Cypher query returns, matching rows on one column. Unmatched rows get nulls.

    ```hocon
    {
      type = lookup
      on = table
      cypher = "MATCH (t:Table) WHERE t.uid IN $keys RETURN t.uid AS table, t.name AS table_name"
    }
    ```
    """

    type: str = "lookup"
    cypher: str
    """The query. `$keys` holds the distinct values of the `on` column."""
    on: str
    """The column that both the table and the query's result have."""

    def cypher_queries(self) -> list[str]:
        return [self.cypher]

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        keys = column(table, self.on)
        if keys.dtype.is_nested() and keys.drop_nulls().len():
            raise GovernanceError(f"column `{self.on}` holds {keys.dtype}. Put an `explode` stage first.")
        found = context.cypher(self.cypher, keys=keys.drop_nulls().unique().sort().to_list())
        if self.on not in found.columns:
            raise GovernanceError(
                f"the query must return a column `{self.on}`, not only: {', '.join(found.columns)}."
            )
        if clashes := [name for name in found.columns if name != self.on and name in table.columns]:
            raise GovernanceError(
                f"the table already has a column `{clashes[0]}`. Return it under another name."
            )
        found = found.drop_nulls(self.on)
        if found.is_empty() or keys.null_count() == len(keys):
            added = {name: dtype for name, dtype in found.schema.items() if name != self.on}
            return table.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in added.items())
        if found[self.on].dtype.is_numeric() != keys.dtype.is_numeric():
            raise GovernanceError(
                f"`{self.on}` holds {keys.dtype} here but {found[self.on].dtype} in the result."
            )
        return table.join(
            found.cast({self.on: keys.dtype}), on=self.on, how="left", maintain_order="left_right"
        )

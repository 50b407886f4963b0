"""Items or words to a vector of their counts."""

import polars as pl
from pydantic import Field

from governance_assets.pipeline.models.columns import column, labels
from governance_assets.pipeline.models.vectors import vector_column
from governance_assets.pipeline.stages.stage import Stage, StageContext
from governance_assets.pipeline.stages.tokenize import Tokenize


class Count(Stage):
    """Makes a vector of how often each item occurs in a row. This is the input that `lda` expects.

    ```hocon
    { type = count, input = labels, output = features, min_df = 2 }
    ```
    """

    type: str = "count"
    input: str
    """A list column, or text, which is split as `tokenize` does by default."""
    output: str = "features"
    """The vector column to add."""
    min_df: float = Field(default=1, ge=0)
    """Drop items that are in fewer rows than this: a share if below 1, else a count."""
    max_df: float | None = Field(default=None, gt=0)
    """Drop items that are in more rows than this: a share up to 1, else a count."""
    max_features: int | None = Field(default=None, ge=1)
    """Keep only this many items, those in the most rows."""
    binary: bool = False
    """Count an item once in a row, however often it occurs there."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        return table.with_columns(vector_column(self.counts(table), table.height, self.output))

    def counts(self, table: pl.DataFrame) -> pl.DataFrame:
        """The vector's entries, each with the number of rows that have its name as `df`."""
        is_text = column(table, self.input).dtype == pl.String
        items = Tokenize(input=self.input).words(table) if is_text else labels(table, self.input)
        counts = items.group_by("row", name="item").agg(value=pl.lit(1) if self.binary else pl.len())
        least = self.min_df * table.height if self.min_df < 1 else self.min_df
        most = self.max_df if self.max_df and self.max_df > 1 else (self.max_df or 1) * table.height
        kept = counts.group_by("name").agg(df=pl.len())
        kept = kept.filter(pl.col("df").is_between(round(least, 6), round(most, 6)))
        if self.max_features:
            kept = kept.sort("df", "name", descending=[True, False]).head(self.max_features)
        return counts.join(kept, on="name")

"""Items or words to a TF-IDF vector."""

import numpy as np
import polars as pl

from governance_assets.pipeline.models.vectors import rounded, vector_column
from governance_assets.pipeline.stages.count import Count
from governance_assets.pipeline.stages.stage import StageContext


class Tfidf(Count):
    """Makes a vector of length one in which items weigh more the fewer rows have them.

    ```hocon
    { type = tfidf, input = queries, output = features }
    ```
    """

    type: str = "tfidf"

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        # Sorted and summed in sequence, so that a row's length does not depend on the order of its items.
        counts = self.counts(table).sort("row", "name")
        rows = counts["row"].to_numpy()
        rarity = np.log((1 + table.height) / (1 + counts["df"].to_numpy())) + 1
        weights = counts["value"].to_numpy() * rarity
        values = rounded(weights / np.sqrt(np.bincount(rows, weights**2))[rows])
        return table.with_columns(vector_column(counts.with_columns(value=values), table.height, self.output))

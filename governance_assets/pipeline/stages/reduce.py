"""A wide vector to a short one."""

import numpy as np
import polars as pl
from pydantic import Field

from governance_assets.config import Names
from governance_assets.pipeline.models.vectors import dense_column, main_directions, points
from governance_assets.pipeline.stages.assemble import Assemble
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Reduce(Stage):
    """Projects vectors onto their main directions by SVD. Each is named after its strongest feature.

    ```hocon
    { type = reduce, input = features, output = features, dimensions = 20 }
    ```
    """

    type: str = "reduce"
    input: Names = Field(default=["features"], min_length=1)
    """One or more columns of vectors or numbers."""
    output: str = "features"
    """The vector column to add. An empty vector stays empty."""
    dimensions: int = Field(default=20, ge=1, le=1000)
    """The most directions to keep."""
    normalize: bool = False
    """Scale each result to length one, as suits vectors from `tfidf`."""
    min_rows: int = Field(default=0, ge=0)
    """With fewer rows, the vectors are passed on whole. Few rows are best told apart by all features."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        found = points(table, self.input)
        if len(found.rows) < self.min_rows:
            return Assemble(input=self.input, output=self.output).apply(table, context)
        directions = main_directions(found.matrix, self.dimensions, context.seed)
        values = found.matrix @ directions.T
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        # What is left of a row that lies outside the kept directions is noise, and must not be blown up.
        values[np.abs(values) <= 1e-9 * lengths.max(initial=0)] = 0
        if self.normalize:
            values /= np.where(lengths > 0, lengths, 1)
        strongest = (found.names[np.abs(direction).round(9).argmax()] for direction in directions)
        names = [f"svd{place + 1} ({name})" for place, name in enumerate(strongest)]
        return table.with_columns(dense_column(values, found.rows, names, table.height, self.output))

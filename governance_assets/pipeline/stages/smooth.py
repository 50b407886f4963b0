"""Each row's vector, blended with those of the rows that it is linked to."""

import numpy as np
import polars as pl
from pydantic import Field

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.columns import labels
from governance_assets.pipeline.models.vectors import Floats, Sparse, dense_column, points
from governance_assets.pipeline.stages.stage import Stage, StageContext

_MOST_FEATURES = 1000


class Smooth(Stage):
    """Blends each vector with those of the rows that share an item with it, as tables share a query.

    Each round reaches one step further, as in personalised PageRank. The results have length one.

    ```hocon
    { type = smooth, input = features, shared = queries, own_share = 0.1 }
    ```
    """

    type: str = "smooth"
    input: str = "features"
    """A column of vectors with at most 1,000 features in all, as `reduce` makes them."""
    shared: str
    """The column, or list column, whose items link rows."""
    output: str = "features"
    """The vector column to add. An empty vector stays empty."""
    own_share: float = Field(default=0.15, ge=0, le=1)
    """The weight of a row's original vector in each round. The rest comes from linked rows."""
    rounds: int = Field(default=50, ge=1, le=1000)
    """How often to blend."""
    min_rows: int = Field(default=0, ge=0)
    """With fewer rows, the vectors are passed on as they are. Among few rows, all are soon linked to all."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        found = points(table, [self.input])
        if len(found.names) > _MOST_FEATURES:
            raise GovernanceError(
                f"`{self.input}` has {len(found.names):,} features, and at most {_MOST_FEATURES:,} can be "
                "blended. Put a `reduce` stage first."
            )
        has = _memberships(table[found.rows], self.shared)
        if len(found.rows) < max(self.min_rows, 1):
            return table.with_columns(table[self.input].alias(self.output))
        to_items, to_rows = _averaging(has.T.tocsr()), _averaging(has)
        blended = own = _unit(found.matrix.toarray())
        for _ in range(self.rounds):
            around = _unit(to_rows @ (to_items @ blended))
            # A row with no items has nothing around it, and stays as it was.
            blended = _unit(self.own_share * own + (1 - self.own_share) * around)
            blended = np.where(around.any(axis=1, keepdims=True), blended, own)
        return table.with_columns(dense_column(blended, found.rows, found.names, table.height, self.output))


def _memberships(table: pl.DataFrame, name: str) -> Sparse:
    """A 1 for each row and item."""
    from scipy.sparse import csr_array

    held = labels(table, name).unique().select("row", place=pl.col("item").rank("dense") - 1).sort(pl.all())
    at = held["row"].to_numpy(), held["place"].to_numpy()
    return csr_array((np.ones(len(held)), at), shape=(table.height, held["place"].n_unique()))


def _averaging(matrix: Sparse) -> Sparse:
    counts, shares = np.diff(matrix.indptr), matrix.copy()
    shares.data = 1 / np.repeat(counts, counts)
    return shares


def _unit(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))

"""Vector columns, and their form as a sparse matrix.

A vector is a list of `{name, value}`, so it stays sparse and keeps its meaning through joins and SQL.
Code works on its *entries*: a frame of `row`, `name` and `value`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.columns import column, flatten, holds_numbers, lists, numbers
from governance_assets.quality.profiling.structure.sketches import mix_bits

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Sparse: TypeAlias = Any
"""A `scipy.sparse.csr_array`, which has no type hints."""

VECTOR = pl.List(pl.Struct({"name": pl.String, "value": pl.Float64}))
_ENTRIES = pl.Schema({"row": pl.UInt32(), "name": pl.String(), "value": pl.Float64()})


def is_vector(dtype: object) -> bool:
    inner = dtype.inner if isinstance(dtype, pl.List) else None
    return isinstance(inner, pl.Struct) and {part.name for part in inner.fields} == {"name", "value"}


def entries(table: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The entries of vector, number and number-list columns, each with the column it came from as `source`.

    A null gives no entry, but a zero does: a row of zeros is a point, and a row of nulls is empty.
    """
    parts = [_entries(table, name).with_columns(source=pl.lit(name)) for name in dict.fromkeys(names)]
    found = pl.concat(parts)
    if len(parts) == 1:
        return found
    shared = pl.col("source").n_unique().over("name") > 1
    return found.with_columns(
        name=pl.when(shared).then(pl.format("{}:{}", "source", "name")).otherwise("name")
    )


def _entries(table: pl.DataFrame, name: str) -> pl.DataFrame:
    dtype = column(table, name).dtype
    if is_vector(dtype):
        found = flatten(table[name]).unnest("item")
    elif holds_numbers(dtype):
        found = table.select(value=name).with_row_index("row").with_columns(name=pl.lit(name))
    elif isinstance(dtype, pl.List | pl.Array) and holds_numbers(dtype.inner):
        rows = lists(table, name).to_frame("value").with_row_index("row")
        places = rows.with_columns(place=pl.int_ranges(pl.col("value").list.len()))
        found = places.explode("value", "place")
        names = [f"{name}[{place}]" for place in range(found["place"].n_unique())]
        found = found.with_columns(name=pl.Series(names, dtype=pl.String).gather(found["place"]))
    else:
        raise GovernanceError(
            f"column `{name}` holds {dtype}, not numbers or vectors. "
            "A `tfidf`, `count` or `one_hot` stage turns it into a vector."
        )
    values = numbers(found["value"].to_frame(name), name)
    return found.with_columns(value=values).select(_ENTRIES.names()).cast(_ENTRIES).drop_nulls()


def vector_column(found: pl.DataFrame, height: int, name: str) -> pl.Series:
    """One vector for each of `height` rows, its entries in the order of their names."""
    found = found.select(_ENTRIES.names()).cast(_ENTRIES).sort("row", "name")
    vectors = found.group_by("row", maintain_order=True).agg(pl.struct("name", "value").alias(name))
    rows = pl.select(row=pl.int_range(height, dtype=pl.UInt32))
    joined = rows.join(vectors, on="row", how="left", maintain_order="left")
    return joined.select(pl.col(name).fill_null(pl.lit([], dtype=VECTOR))).to_series()


def dense_column(values: Floats, rows: Integers, names: Sequence[str], height: int, name: str) -> pl.Series:
    """Like `vector_column`, from a matrix that has a row for each of `rows` and a column for each name."""
    found = {
        "row": np.repeat(rows, len(names)),
        "name": pl.Series(names, dtype=pl.String).gather(np.tile(np.arange(len(names)), len(rows))),
        "value": rounded(values.ravel()),
    }
    return vector_column(pl.DataFrame(found), height, name)


def rounded(values: Any, digits: int = 9) -> Floats:
    """Keep so many significant digits, which hides the noise of sums taken in another order."""
    values = np.asarray(values, dtype=np.float64)
    magnitude = np.floor(np.log10(np.abs(values), out=np.zeros_like(values), where=values != 0))
    shift = np.clip(digits - 1 - magnitude, -300, 300)
    up, down = 10.0 ** np.maximum(shift, 0), 10.0 ** np.maximum(-shift, 0)
    return np.asarray(np.round(values * up / down) * down / up + 0.0)


@dataclass(frozen=True)
class Points:
    """The rows that have a vector, in an order that depends on their content alone."""

    matrix: Sparse
    names: list[str]
    rows: Integers
    """For each row of the matrix, its place in the table."""
    fingerprints: NDArray[np.uint64]
    """Equal for equal rows."""


def points(table: pl.DataFrame, columns: Sequence[str], names: list[str] | None = None) -> Points:
    """Read the columns as a matrix. Given `names`, those are its columns and other features are ignored."""
    from scipy.sparse import csr_array

    found = entries(table, columns)
    if names is None:
        names = found["name"].unique().sort().to_list()
    place = pl.col("name").cast(pl.Enum(names), strict=False).to_physical()
    found = found.select("row", "value", place=place).drop_nulls()
    present = np.bincount(found["row"].to_numpy()) > 0
    rows, renumbered = np.flatnonzero(present), (np.cumsum(present) - 1).astype(np.int32)

    def summed(cells: pl.DataFrame) -> Sparse:
        at = (renumbered[cells["row"].to_numpy()], cells["place"].to_numpy().astype(np.int32))
        return csr_array((rounded(cells["value"].to_numpy()), at), shape=(len(rows), len(names)))

    found = found.filter(pl.col("value") != 0)
    if (matrix := summed(found)).nnz < found.height:
        # A name is repeated within a row, and the sum must not depend on the order of its entries.
        matrix = summed(found.sort("row", "place", "value"))
    matrix.eliminate_zeros()
    fingerprints = _fingerprints(matrix)
    order = np.argsort(fingerprints, kind="stable")
    return Points(matrix[order], names, rows[order].astype(np.int64), fingerprints[order])


def _fingerprints(matrix: Sparse) -> NDArray[np.uint64]:
    """Polars' own hash may change between releases, and results with it."""
    mixed = mix_bits(matrix.data.view(np.uint64) ^ mix_bits(matrix.indices.astype(np.uint64) + np.uint64(1)))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
    return np.asarray(np.diff(running[matrix.indptr]))


def unit_rows(matrix: Sparse) -> Sparse:
    """Each row scaled to length one. A row of zeros stays as it is."""
    scaled = matrix.copy()
    scaled.data = scaled.data / np.repeat(np.sqrt(squared_lengths(matrix)), np.diff(matrix.indptr))
    return scaled


def squared_lengths(matrix: Sparse) -> Floats:
    return np.asarray(matrix.multiply(matrix).sum(axis=1), dtype=np.float64)


def compact(matrix: Sparse) -> Any:
    """The matrix as a dense array where that is hardly larger, as arithmetic on it is much faster."""
    return matrix.toarray() if matrix.shape[0] * matrix.shape[1] <= 8 * matrix.nnz else matrix


def main_directions(matrix: Sparse, most: int, seed: int) -> Floats:
    """Right singular vectors as rows, strongest first. Fewer than `most` if the matrix has no more."""
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    if not matrix.nnz:
        return np.zeros((0, matrix.shape[1]))
    with threadpool_limits(1):
        _, weights, directions = randomized_svd(matrix, min(most, *matrix.shape), random_state=seed)
    return np.asarray(directions[weights > weights[0] * 1e-7])

"""Features as Parquet that Spark reads without any Python on its workers."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from governance_assets.pipeline.models.vectors import Integers, Sparse

_ROWS_IN_A_FILE, _MOST_FILES = 10_000, 512


def write_vectors(matrix: Sparse, folder: Path) -> Path:
    """The column `features`, laid out as Spark lays out its own sparse vectors."""
    matrix = matrix.sorted_indices()
    height, width = matrix.shape
    parts = {
        "type": pa.array(np.zeros(height, np.int8)),
        "size": pa.array(np.full(height, width, np.int32)),
        "indices": _lists(matrix, matrix.indices.astype(np.int32)),
        "values": _lists(matrix, matrix.data.astype(np.float64)),
    }
    return _write(pa.table({"features": pa.StructArray.from_arrays(parts.values(), list(parts))}), folder)


def write_baskets(baskets: Sparse, weights: Integers, folder: Path) -> Path:
    """The columns `items`, which are numbers, and `weight`."""
    items = _lists(baskets, baskets.indices.astype(np.int32))
    return _write(pa.table({"items": items, "weight": weights.astype(np.int64)}), folder)


def _lists(matrix: Sparse, values: object) -> pa.Array:
    return pa.LargeListArray.from_arrays(matrix.indptr.astype(np.int64), values)


def _write(table: pa.Table, folder: Path) -> Path:
    """Each file is a partition. Spark's random draws follow the partitions, so the data alone sets them."""
    folder.mkdir()
    files = int(np.clip(len(table) // _ROWS_IN_A_FILE, 2, _MOST_FILES))
    ends = np.linspace(0, len(table), files + 1).astype(int)
    for number in range(files):
        pq.write_table(table[ends[number] : ends[number + 1]], folder / f"part-{number:03}.parquet")
    return folder

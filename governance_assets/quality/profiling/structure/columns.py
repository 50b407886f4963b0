"""What joins need to know of a column's values. Values are compared as trimmed text: 42, 42.0 and "42 "."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from governance_assets.ingest.datasets import DataTable, quoted
from governance_assets.quality.profiling.structure.partitions import Encoded
from governance_assets.quality.profiling.structure.sketches import Hashes, Sketch, trigram_sketch

Kind = Literal["empty", "integer", "code", "words", "time", "other"]

CELLS_AT_ONCE = 2_000_000
SAMPLED_VALUES = 2000
_INTEGER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?")
_TIME = re.compile(r"(DATE|TIME)[\w ]*")
_TEXT = re.compile(r"VARCHAR|UUID|BLOB|ENUM\(.*\)")
_CANONICAL = r"""CASE
    WHEN regexp_full_match(v, '\d{1,18}') THEN v::BIGINT::VARCHAR
    WHEN regexp_full_match(v, '[+-]?\d{1,18}(\.0*)?') THEN split_part(v, '.', 1)::BIGINT::VARCHAR
    WHEN v LIKE '________-____-____-____-____________' THEN lower(v)
    WHEN v LIKE '____-__-__ 00:00:00' THEN left(v, 10)
    ELSE nullif(v, '') END"""


@dataclass(frozen=True, eq=False)
class Column:
    table: DataTable
    name: str
    position: int
    kind: Kind
    rows: int
    filled: int
    sketch: Sketch
    hashes: Hashes
    """Of all distinct values, ascending; `counts` and `integers` are in the same order."""
    counts: NDArray[np.int64]
    integers: NDArray[np.int64]
    """Empty unless all values are integers."""
    length: float
    trigrams: Sketch | None

    @property
    def distinct(self) -> int:
        return self.sketch.distinct

    def __str__(self) -> str:
        return f"{self.table.name}.{self.name}"


def read_columns(connection: DuckDBPyConnection, table: DataTable, rows: int) -> Iterator[Column]:
    names = list(table.columns)
    step = max(CELLS_AT_ONCE // max(rows, 1), 1)
    for first in range(0, len(names), step):
        batch = names[first : first + step]
        cells = ", ".join(f"{quoted(name)}::VARCHAR" for name in batch)
        values = connection.sql(f"""
            WITH cells AS (
                SELECT unnest(range({len(batch)})) AS c, unnest([{cells}]) AS v FROM {table.relation}),
            written AS (SELECT c, trim(cells.v) AS v, count(*) AS n FROM cells GROUP BY c, cells.v),
            meant AS (SELECT c, {_CANONICAL} AS t, sum(n)::BIGINT AS n FROM written GROUP BY ALL)
            SELECT c, md5_number_lower(t) AS hash, n, left(t, 60) AS text, contains(t, ' ') AS spaced,
                CASE WHEN regexp_full_match(t, '-?\\d{{1,18}}') THEN t::BIGINT END AS number
            FROM meant WHERE t IS NOT NULL ORDER BY c, hash
        """).to_arrow_table()
        ends = np.searchsorted(values["c"].to_numpy(), np.arange(len(batch) + 1)).tolist()
        for place, name in enumerate(batch):
            yield _column(table, name, first + place, rows, values[ends[place] : ends[place + 1]])


def _column(table: DataTable, name: str, position: int, rows: int, values: pa.Table) -> Column:
    kind = _kind(table.columns[name], values)
    hashes, counts = values["hash"].to_numpy().copy(), values["n"].to_numpy().copy()
    sketch, filled = Sketch.of(table.name, name, hashes), int(counts.sum())
    integers = values["number"].to_numpy().copy() if kind == "integer" else np.empty(0, np.int64)
    length = pc.mean(pc.utf8_length(values["text"])).as_py() or 0.0
    trigrams = None
    if kind in ("code", "words"):
        # The values come in the order of their hashes, so the first ones are a sample.
        trigrams = trigram_sketch(table.name, name, values["text"][:SAMPLED_VALUES].to_pylist())
    if kind == "other":
        hashes, counts = hashes[:0].copy(), counts[:0].copy()
    return Column(
        table, name, position, kind, rows, filled, sketch, hashes, counts, integers, length, trigrams
    )


def _kind(type: str, values: pa.Table) -> Kind:
    if not len(values):
        return "empty"
    if not values["number"].null_count:
        return "integer"
    if _TIME.fullmatch(type):
        return "time"
    if _TEXT.fullmatch(type) or _INTEGER.fullmatch(type):
        return "words" if pc.sum(values["spaced"]).as_py() > 0.2 * len(values) else "code"
    return "other"


def read_rows(connection: DuckDBPyConnection, column: Column) -> Hashes:
    """A hash for each row, in order, which is 0 where the value is missing. Not to be stored."""
    plain = _INTEGER.fullmatch(column.table.columns[column.name])
    found = connection.execute(f"""
        SELECT CASE WHEN t IS NULL THEN 0 ELSE hash(t) END::UBIGINT AS hash
        FROM (SELECT place, {"v" if plain else _CANONICAL} AS t
              FROM (SELECT rowid AS place, trim({quoted(column.name)}::VARCHAR) AS v
                    FROM {column.table.relation}))
        {"" if "rowid" in map(str.lower, column.table.columns) else "ORDER BY place"}
    """).fetchnumpy()
    return np.asarray(found["hash"], dtype=np.uint64)


def encode(connection: DuckDBPyConnection, table: DataTable, rows: int, most: int) -> Encoded:
    """The table as it is, untrimmed; or a repeatable sample of it, if it has over `most` rows."""
    cells = ", ".join(
        quoted(name) + ("" if type in ("INTEGER", "BIGINT", "DATE") else "::VARCHAR")
        for name, type in table.columns.items()
    )
    sample = f"ORDER BY hash(rowid) LIMIT {most}" if rows > most else ""
    read = connection.sql(f"SELECT {cells} FROM {table.relation} {sample}").to_arrow_table()
    codes = np.empty((read.num_columns, read.num_rows), dtype=np.int32)
    for place, values in enumerate(read.columns if read.num_rows else ()):
        chunks = pc.dictionary_encode(values, null_encoding="encode").chunks
        codes[place] = np.concatenate([chunk.indices.to_numpy() for chunk in chunks])
    return Encoded(codes)

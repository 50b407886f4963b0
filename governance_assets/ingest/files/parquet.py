"""Rows from Parquet. Structs become columns such as `job.id`, as in JSON."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.compression import read_bytes
from governance_assets.ingest.files.table import BATCH_ROWS, Batch, Keep, Table, every_column

MAGIC = b"PAR1"


@dataclass(frozen=True)
class Parquet(Table):
    def batches(self, keep: Keep = every_column, size: int = BATCH_ROWS) -> Generator[Batch]:
        with _opened(self.path) as file:
            fields = [f for f in file.schema_arrow if any(map(keep, _names(pa.schema([f]))))]
            chunks = file.iter_batches(size, columns=[field.name for field in fields])
            first = 1
            for chunk in chunks if file.metadata.num_rows else [pa.schema(fields).empty_table()]:
                table = _flat(pa.table(chunk))
                rows = pl.DataFrame(table.select(list(filter(keep, table.column_names))))
                yield Batch(rows, pl.int_range(first, first + len(chunk), eager=True))
                first += len(chunk)


def parquet_tables(path: Path) -> list[Table]:
    with _opened(path) as file:
        return [Parquet(path, _names(file.schema_arrow))]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as raw:
            is_packed = raw.read(4) != MAGIC
        with pq.ParquetFile(pa.BufferReader(read_bytes(path)) if is_packed else path) as file:
            yield file
    except (OSError, UnicodeError, pa.ArrowException, pl.exceptions.PolarsError):
        raise GovernanceError(f"{path}: it cannot be read as Parquet. Copy or export it again.") from None


def _names(schema: Any) -> tuple[str, ...]:
    return tuple(_flat(schema.empty_table()).column_names)


def _flat(table: Any) -> Any:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table

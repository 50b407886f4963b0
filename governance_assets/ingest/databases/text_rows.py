"""Rows as Arrow batches of text, for the drivers that have no bulk path."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from governance_assets.ingest.databases.database import BATCH_ROWS, Table


def text_schema(table: Table) -> Any:
    return pa.schema([(column.name, pa.string()) for column in table.columns])


def text_batches(table: Table, fetch: Callable[[int], Sequence[Sequence[str | None]]]) -> Iterator[Any]:
    schema = text_schema(table)
    yield schema.empty_table()
    while rows := fetch(BATCH_ROWS):
        yield pa.table([pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)], schema=schema)

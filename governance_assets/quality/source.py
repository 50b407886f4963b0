"""The location of a dataset in a spec, and opening it as numbered rows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import Self

from pydantic import model_validator

from governance_assets.config import ConfigModel, Names, fail_at
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.ingest.databases.address import anchored
from governance_assets.ingest.datasets import Dataset, DataTable, opened, quoted
from governance_assets.ingest.datasets.dataset import columns_of
from governance_assets.ingest.files.text import Encoding
from governance_assets.quality.rows import FILE, HASH, ROW, Rows, hash_of


class Source(ConfigModel):
    """One table of rows."""

    path: str | None = None
    """A file, or a folder or glob of files with the same columns, relative to the spec; or a database."""
    table: str | None = None
    """Which table of a database. For files, the table in the graph that they hold: by default, their stem."""
    header: bool | None = None
    """Whether line 1 names the columns, which are otherwise `column_1` and so on. By default it does,
    unless `columns` is given."""
    columns: Names | None = None
    """Names for all the columns, in order."""
    encoding: Encoding | None = None
    """The encoding of text files, such as `windows-1251`. By default it is detected."""

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        if self.columns and len({name.lower() for name in self.columns}) < len(self.columns):
            fail_at("columns", "two columns have the same name. Rename one of them.")
        return self

    def location(self, folder: Path) -> str:
        path = self.path or ""
        if "://" in path:
            return anchored(path, folder)
        return os.path.normpath(folder.absolute() / os.path.expanduser(path))  # noqa: PTH111 (as in `expand`)


@dataclass(frozen=True)
class OpenedSource:
    rows: Rows
    table: DataTable
    engine: str | None
    """None for files."""
    notes: list[str]


@contextmanager
def reading(source: Source, folder: Path, day: date, seed: int = 0) -> Iterator[OpenedSource]:
    header = not source.columns if source.header is None else source.header
    with opened(source.location(folder), header, as_one_table=True, encoding=source.encoding) as dataset:
        table = _chosen(dataset, source.table)
        names = source.columns or list(table.columns)
        if 0 < len(names) - len(table.columns) <= table.trailing:  # The spec names them, so they are columns.
            for number in range(len(table.columns), len(names)):
                dataset.connection.execute(f"ALTER TABLE {table.relation} ADD COLUMN __{number} VARCHAR")
            table = replace(table, columns=columns_of(dataset.connection, table.relation))
        if len(names) != len(table.columns):
            raise GovernanceError(
                f"`columns` has {len(names)} names, and {dataset.label} has {len(table.columns)} columns."
            )
        own = ", ".join(
            f"{quoted(old)} AS {quoted(new)}" for old, new in zip(table.columns, names, strict=True)
        )
        hashed = hash_of(map(quoted, table.columns))
        starts = list(accumulate(table.rows_per_file or [0], initial=0))[:-1]
        # An empty file starts where the next one does, which then takes its place.
        files = {start: number for number, start in enumerate(starts)}
        dataset.connection.execute(
            f"""CREATE TABLE numbered AS
            SELECT * EXCLUDE (__start)
            FROM (SELECT {own}, row_number() OVER () - 1 AS {ROW}, {hashed} AS {HASH}
                  FROM {table.relation})
            ASOF JOIN (SELECT unnest($1) AS __start, unnest($2) AS {FILE}) ON {ROW} >= __start""",
            [list(files), list(files.values())],
        )
        columns = dict(zip(names, table.columns.values(), strict=True))
        rows = Rows(dataset.connection, "numbered", columns, day, folder, seed)
        yield OpenedSource(rows, table, dataset.engine, dataset.notes)


def _chosen(dataset: Dataset, wanted: str | None) -> DataTable:
    if not dataset.engine or (wanted is None and len(dataset.tables) == 1):
        return dataset.tables[0]
    for table in dataset.tables:
        if f".{'.'.join(table.parts)}".lower().endswith(f".{wanted}".lower()):
            return table
    names = [table.name for table in dataset.tables]
    problem = f"has no table `{wanted}`" if wanted else "has several tables, so `table` must name one"
    advice = did_you_mean(wanted or "", names) or f" Choose from: {', '.join(names[:20])}."
    raise GovernanceError(" ".join([f"{dataset.label} {problem}.{advice}", *dataset.left_out]))

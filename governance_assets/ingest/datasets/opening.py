"""Copies what a location holds into a DuckDB database that lasts as long as it is used."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from governance_assets.ingest.databases.address import Address, address_of, engine_of_file
from governance_assets.ingest.datasets.dataset import Dataset
from governance_assets.ingest.datasets.from_database import load_database
from governance_assets.ingest.datasets.from_files import load_files
from governance_assets.ingest.files.paths import unreadable


@contextmanager
def opened(
    location: Path | str | Sequence[str],
    header: bool = True,
    *,
    as_one_table: bool = False,
    encoding: str | None = None,
) -> Iterator[Dataset]:
    """A file, folder, glob or database URL. Without a header, columns are `column_1` and so on.

    Several places of files may be listed. With `as_one_table`, all the files are parts of one table.
    """
    places = [str(location)] if isinstance(location, Path | str) else list(location)
    with TemporaryDirectory(prefix="governance-") as scratch:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "temp_directory": scratch,
            "autoinstall_known_extensions": False,
        }
        with closing(duckdb.connect(config=settings)) as connection:
            connection.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
            if len(places) == 1 and (address := database_at(places[0])):
                yield load_database(connection, address, Path(scratch))
            else:
                yield load_files(connection, places, header, as_one_table, encoding)


def database_at(location: str) -> Address | None:
    if "://" in location:
        return address_of(location)
    path = Path(os.path.expanduser(location))  # noqa: PTH111 (Path's raises on `~$a`)
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return address_of(path) if engine_of_file(file.read(20)) else None
    except OSError as error:
        raise unreadable(path, error) from None

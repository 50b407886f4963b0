"""Which format a file has, by its content, and the tables that it may hold."""

from collections.abc import Callable

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files import parquet, workbook
from governance_assets.ingest.files.compression import first_bytes, suffix
from governance_assets.ingest.files.delimited import delimited_tables
from governance_assets.ingest.files.json_rows import is_json, json_tables
from governance_assets.ingest.files.table import Table
from governance_assets.ingest.files.text import TextFile

READERS: dict[str, Callable[[TextFile], list[Table]]] = {
    "csv": delimited_tables,
    "json": json_tables,
    "jsonl": json_tables,
    "parquet": lambda file: parquet.parquet_tables(file.path),
    "xlsx": lambda file: workbook.workbook_tables(file.path),
}
SUFFIXES = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}


def format_of(file: TextFile) -> str:
    """Content decides, since exports are often misnamed. Text that is not JSON counts as `csv`."""
    magic = first_bytes(file.path, 4)
    if magic == parquet.MAGIC:
        return "parquet"
    if magic in workbook.MAGICS:
        return "xlsx"
    head = file.head(1 << 16)
    return "json" if is_json(head) or (SUFFIXES.get(suffix(file.path)) == "json" and "{" in head) else "csv"


def tables_in(file: TextFile, format: str | None = None) -> list[Table]:
    """The ways to read a file as a table, the likeliest first.

    A caller that knows which headers it wants can choose better among separators, header rows and
    sheets than the layout alone can.
    """
    tables = READERS[format or format_of(file)](file)
    if not tables:
        raise GovernanceError(
            f"{file.path}: no header row was found. Put the names of the columns on line 1."
        )
    return tables

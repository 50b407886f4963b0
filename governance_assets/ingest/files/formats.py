"""Which format a file has, by its content, and the tables that it may hold."""

from collections.abc import Callable
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files import parquet, workbook
from governance_assets.ingest.files.compression import first_bytes, suffix
from governance_assets.ingest.files.delimited import delimited_tables
from governance_assets.ingest.files.json_rows import is_json, json_tables
from governance_assets.ingest.files.table import Table
from governance_assets.ingest.files.text import first_text

READERS: dict[str, Callable[[Path], list[Table]]] = {
    "csv": delimited_tables,
    "json": json_tables,
    "jsonl": json_tables,
    "parquet": parquet.parquet_tables,
    "xlsx": workbook.workbook_tables,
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


def format_of(path: Path) -> str:
    """Content decides, since exports are often misnamed. Text that is not JSON counts as `csv`."""
    magic = first_bytes(path, 4)
    if magic == parquet.MAGIC:
        return "parquet"
    if magic in workbook.MAGICS:
        return "xlsx"
    head = first_text(path, 1 << 16)
    return "json" if is_json(head) or (SUFFIXES.get(suffix(path)) == "json" and "{" in head) else "csv"


def tables_in(path: Path, format: str | None = None) -> list[Table]:
    """The ways to read a file as a table, the likeliest first.

    A caller that knows which headers it wants can choose better among separators, header rows and
    sheets than the layout alone can.
    """
    tables = READERS[format or format_of(path)](path)
    if not tables:
        raise GovernanceError(f"{path}: no header row was found. Put the names of the columns on line 1.")
    return tables

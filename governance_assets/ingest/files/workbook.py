"""Rows from the sheets of a workbook, as text. A row's line is its number in the sheet."""

import io
import zipfile
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path

import fastexcel
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.compression import ZIP, check_whole_size, read_bytes
from governance_assets.ingest.files.headers import column_names, header_rows
from governance_assets.ingest.files.table import BATCH_ROWS, Batch, Keep, Table, every_column

MAGICS = (ZIP, b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Sheet(Table):
    name: str
    cells: pl.DataFrame = field(compare=False, repr=False)

    def batches(self, keep: Keep = every_column, size: int = BATCH_ROWS) -> Generator[Batch]:
        below = self.cells.slice(self.header_line)
        filled = below.select(
            pl.any_horizontal(pl.all().str.strip_chars() != "").fill_null(False)
        ).to_series()
        lines = filled.arg_true().cast(pl.Int64) + self.header_line + 1
        names = zip(below.columns, self.columns, strict=True)
        rows = below.filter(filled).select(
            pl.nth(n).alias(new) for n, (_, new) in enumerate(names) if keep(new)
        )
        for start in range(0, max(len(lines), 1), size):
            yield Batch(rows.slice(start, size), lines.slice(start, size))

    @property
    def place(self) -> str:
        return f"{self.path}, sheet {self.name}"


def workbook_tables(path: Path) -> list[Table]:
    """Each visible sheet with each possible header row. Sheets that hold only notes come last."""
    tables: list[Table] = []
    sheets = _sheets(path)
    for name in sorted(sheets, key=lambda name: min(sheets[name].shape) < 2):
        rows = [[cell or "" for cell in row] for row in sheets[name].head(100).rows()]
        for position, likely in header_rows(rows):
            columns = column_names(rows[position])
            tables.append(Sheet(path, columns, name, sheets[name], header_line=position + 1, likely=likely))
    return tables


def _sheets(path: Path) -> dict[str, pl.DataFrame]:
    content = read_bytes(path)
    try:
        if content.startswith(ZIP):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                check_whole_size(path, sum(member.file_size for member in archive.infolist()))
        book = fastexcel.read_excel(content)
        sheets = [book.load_sheet(n, header_row=None, skip_rows=0, dtypes="string") for n in book.sheet_names]
        return {sheet.name: sheet.to_polars() for sheet in sheets if sheet.visible == "visible"}
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise GovernanceError(
            f"{path}: it cannot be read as a workbook. Save it again as .xlsx with no password, or as CSV."
        ) from None

"""Finds the row of totals that a spreadsheet or a report leaves above or below its data."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import duckdb

from governance_assets.ingest.datasets import DataTable, quoted
from governance_assets.quality.profiling.counts import kind_of

_LABEL = re.compile(
    r"\W*(?:(?:grand|overall|sub)[ -]?)?(?:totals?|totale|totali|totaal|totalt|totales|totaux"
    r"|sum|summe|suma|soma|somme|summa|gesamt(?:summe|ergebnis)?|insgesamt|eindtotaal|razem)"
    r"(?: (?:général|general|geral|generale|complessivo|amount|sum|all|\(.*\)|\d{4}))?\W*",
    re.I,
)
_FOOTER, _MOST_FILES, _FEWEST_ROWS = 3, 20, 3


def total_rows(connection: duckdb.DuckDBPyConnection, table: DataTable) -> list[str]:
    """A note for each such row. It quotes no value."""
    notes = []
    files = zip(table.files[:_MOST_FILES], table.rows_per_file, accumulate(table.rows_per_file), strict=False)
    for file, rows, end in files:
        for place, why in _found(connection, table, end - rows, end) if rows >= _FEWEST_ROWS else ():
            which = {rows: "The last row", 1: "The first row"}.get(place, "A row")
            notes.append(
                f"{which} of {file.name} (row {place:,} of {rows:,}) is likely a total: {why}. "
                "It is counted in the profile. Remove it, and profile again."
            )
    return notes


def _found(
    connection: duckdb.DuckDBPyConnection, table: DataTable, start: int, end: int
) -> Iterator[tuple[int, str]]:
    names, within = list(table.columns), f"FROM {table.relation} WHERE rowid >= {start} AND rowid < {end}"
    texts = ", ".join(f"nullif(trim({quoted(name)}::VARCHAR), '')" for name in names)
    ends = f"SELECT rowid, {texts} {within} AND (rowid = {start} OR rowid >= {end - _FOOTER}) ORDER BY rowid"
    suspects = [
        (rowid, cells)
        for rowid, *cells in connection.execute(ends).fetchall()
        if _label_of(cells) is not None or (rowid == end - 1 and None in cells)
    ]
    for rowid, cells in suspects:
        label = _label_of(cells)
        figures = ", ".join(_figures(name, type) for name, type in table.columns.items())
        others = connection.execute(f"SELECT count(*), {figures} {within} AND rowid <> {rowid}").fetchall()[0]
        rows, columns = others[0], list(zip(names, cells, others[1:], strict=True))
        summed = [name for name, cell, (total, terms, _) in columns if terms > 1 and _equals(cell, total)]
        gaps = sum(
            cell is None and filled >= rows - _FOOTER + 1 and filled > 1 for _, cell, (*_, filled) in columns
        )
        if summed and (label is not None or gaps):
            verb = "is the sum" if len(summed) == 1 else "are the sums"
            yield rowid - start + 1, f"its {', '.join(summed[:3])} {verb} of the other rows"
        elif label is not None and (
            gaps or (rowid == end - 1 and _is_alone(connection, within, names[label], rows))
        ):
            yield rowid - start + 1, f"its {names[label]} says so"


def _label_of(cells: Sequence[str | None]) -> int | None:
    """The place of the first cell that is filled, if it says `Total` or the like."""
    first = next((place for place, cell in enumerate(cells) if cell), None)
    return first if first is not None and _LABEL.fullmatch((cells[first] or "")[:60]) else None


def _figures(name: str, type: str) -> str:
    """The column's sum, how many numbers other than zero it has, and how many values."""
    value = f"TRY_CAST({quoted(name)} AS DOUBLE)" if kind_of(type) in ("integer", "float") else "NULL::DOUBLE"
    if type == "VARCHAR":
        value = f"TRY_CAST(regexp_replace({quoted(name)}, '[^0-9eE.+-]', '', 'g') AS DOUBLE)"
    return f"(sum({value}), count(nullif({value}, 0)), count({quoted(name)}))"


def _equals(cell: str | None, total: Any) -> bool:
    try:
        return math.isclose(float(re.sub(r"[^0-9eE.+-]", "", cell or "")), total, rel_tol=1e-6, abs_tol=0.011)
    except ValueError:
        return False


def _is_alone(connection: duckdb.DuckDBPyConnection, within: str, name: str, others: int) -> bool:
    """Whether the label is the only text in a column of numbers or dates."""
    figures = f"regexp_full_match({quoted(name)}::VARCHAR, '[0-9 :./-]+')"
    return bool(connection.execute(f"SELECT count(*) {within} AND {figures}").fetchall()[0][0] == others)

"""A whole file as one typed frame, for the file sources of specs."""

from pathlib import Path

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.ingest.files.compression import suffix
from governance_assets.ingest.files.delimited import Delimited
from governance_assets.ingest.files.formats import READERS, format_of, tables_in
from governance_assets.ingest.files.headers import UNNAMED
from governance_assets.ingest.files.numbers import typed_numbers
from governance_assets.ingest.files.table import as_text
from governance_assets.ingest.files.text import TextFile
from governance_assets.ingest.files.times import AmbiguousTime, TimeReader

FORMATS = (*READERS, "text")
_TEXT_SUFFIXES = frozenset({".txt", ".log", ".md", ".sql"})
_NO_VALUE = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "#div/0!", "#value!", "#ref!"]


def read_frame(
    path: Path | str, format: str | None = None, date_order: str | None = None, encoding: str | None = None
) -> pl.DataFrame:
    """Every row of a file. The format is detected unless it is given; `text` gives `line` and `text`."""
    file = TextFile(Path(path), encoding)
    frame = _read(file, format, date_order)
    file.log_notes()
    return frame


def _read(file: TextFile, format: str | None, date_order: str | None) -> pl.DataFrame:
    if format is not None and format not in FORMATS:
        raise GovernanceError(
            f"{file.path}: there is no format `{format}`.{did_you_mean(format, FORMATS)} "
            f"Choose from: {', '.join(FORMATS)}."
        )
    format = format or ("text" if suffix(file.path) in _TEXT_SUFFIXES else format_of(file))
    if format == "text":
        text = pl.Series("text", [line.removesuffix("\n") for line in file.lines()], pl.String)
        return text.to_frame().select(pl.int_range(1, pl.len() + 1).alias("line"), "text")
    table = tables_in(file, format)[0]
    batches = []
    for batch in table.batches():
        if batch.bad:
            raise GovernanceError(f"{table.place}, line {batch.bad[0].line}: {batch.bad[0].reason}.")
        batches.append(batch)
    rows, lines = _joined([batch.rows for batch in batches]), pl.concat(batch.lines for batch in batches)
    if format == "parquet":
        return rows
    texts = {column.name: _values(column) for column in rows if column.dtype == pl.String}
    # JSON has numbers of its own, so its strings are meant as text.
    separator = table.style.separator if isinstance(table, Delimited) else ""
    numbers = {} if format.startswith("json") else typed_numbers(texts, separator)
    columns = []
    for column in rows:
        if UNNAMED.fullmatch(column.name) and not column.count():
            continue
        if column.dtype == pl.String:
            typed = numbers.get(column.name)
            typed = _times(texts[column.name], lines, table.place, date_order) if typed is None else typed
            column = column if typed is None else typed.alias(column.name)
        columns.append(column)
    return pl.DataFrame(columns)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """In JSON, each batch has the types of its own values."""
    columns = {}
    for name in dict.fromkeys(name for frame in frames for name in frame.columns):
        pieces = [
            f[name] if name in f and f[name].count() else pl.Series(name, [None] * len(f)) for f in frames
        ]
        types = {piece.dtype for piece in pieces} - {pl.Null()}
        if len(types) > 1 and not all(dtype.is_numeric() for dtype in types):
            pieces, types = [as_text(piece) for piece in pieces], {pl.String()}
        declared = next(frame.schema[name] for frame in frames if name in frame)
        dtype = pl.Float64() if len(types) > 1 else types.pop() if types else declared
        columns[name] = pl.concat(piece.cast(dtype) for piece in pieces)
    return pl.DataFrame(columns)


def _values(column: pl.Series) -> pl.Series:
    """`NA` means no value among numbers and dates. Among words it may be Namibia, and stays."""
    text = column.str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(_NO_VALUE).fill_null(False), None)


def _times(text: pl.Series, lines: pl.Series, place: str, date_order: str | None) -> pl.Series | None:
    # Digits alone are ids more often than epoch times, and 1.2.10 is a version.
    if not text.count() or not text.str.contains(r"\d{4}\D|\D\d{4}|\d/\d\d?/\d\d|\d-\p{L}{3}-\d\d").all():
        return None
    if text.cast(pl.Float64, strict=False).count():
        return None
    first = text.drop_nulls().head(20)
    if not any(
        TimeReader(place, order).read(first, lines.head(len(first))).count() for order in ("dmy", "mdy")
    ):
        return None
    try:
        times = TimeReader(place, date_order).read(text, lines)
    except AmbiguousTime as error:
        raise AmbiguousTime(f"{error} In a spec, set `date_order`. The column is `{text.name}`.") from None
    if times.count() < text.count():
        return None
    has_clock = (times != times.dt.truncate("1d")).any() or text.str.contains(r"\dZ$|:\d\d.*[-+]\d").any()
    return times if has_clock else times.dt.date()

"""The one writer of CSV for people."""

import polars as pl

_FORMULA = r"^( *[=+\-@\t\r\n])"


def as_csv(table: pl.DataFrame) -> str:
    """Names come from logs, and a spreadsheet would run one like a formula. It gets an apostrophe."""
    headers = pl.Series(table.columns, dtype=pl.String).str.replace(_FORMULA, "'${1}")
    texts = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.replace(_FORMULA, "'${1}")
    return table.with_columns(texts).rename(dict(zip(table.columns, headers, strict=True))).write_csv()

"""Looks up the tables and columns that a spec names, and checks their types."""

from collections.abc import Mapping

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean


def column(table: pl.DataFrame, name: str) -> pl.Series:
    if name not in table.columns:
        known = ", ".join(table.columns) or "none"
        raise GovernanceError(f"no column `{name}`.{did_you_mean(name, table.columns)} Columns: {known}.")
    return table[name]


def holds_numbers(dtype: object) -> bool:
    """Booleans count as numbers, and so does the type of a column that has no values yet."""
    return isinstance(dtype, pl.DataType) and (dtype.is_numeric() or dtype in (pl.Boolean, pl.Null))


def numbers(table: pl.DataFrame, name: str) -> pl.Series:
    """The column as floats, with NaN as null."""
    values = column(table, name)
    if not holds_numbers(values.dtype):
        raise GovernanceError(f"column `{name}` holds {values.dtype}, not numbers.")
    values = values.cast(pl.Float64).fill_nan(None)
    if values.is_infinite().any():
        raise GovernanceError(f"column `{name}` holds an infinite number. Filter such rows out first.")
    return values


def lists(table: pl.DataFrame, name: str) -> pl.Series:
    values = column(table, name)
    if values.dtype == pl.Null:
        return values.cast(pl.List(pl.Null))
    if isinstance(values.dtype, pl.Array):
        return values.arr.to_list()
    if not isinstance(values.dtype, pl.List):
        raise GovernanceError(
            f"column `{name}` holds {values.dtype}, not lists. Cypher's collect() or `tokenize` makes lists."
        )
    return values


def flatten(values: pl.Series) -> pl.DataFrame:
    """Each `item` of a list column that is not null, with the number of its `row`."""
    return values.to_frame("item").with_row_index("row").explode("item").drop_nulls("item")


def labels(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """Each value of a column, or of its lists, as a text `item` with the number of its `row`."""
    values = column(table, name)
    if isinstance(values.dtype, pl.List | pl.Array):
        found = flatten(lists(table, name))
    else:
        found = values.to_frame("item").with_row_index("row").drop_nulls("item")
    if found["item"].dtype.is_nested():
        raise GovernanceError(f"column `{name}` holds {values.dtype}, not plain values or lists of them.")
    return found.cast({"item": pl.String})


def table_named(tables: Mapping[str, pl.DataFrame], name: str) -> pl.DataFrame:
    if name not in tables:
        raise GovernanceError(f"no table `{name}`.{did_you_mean(name, tables)} Tables: {', '.join(tables)}.")
    return tables[name]

"""Checks and casts a table to the schema that its query declares."""

from collections.abc import Callable, Mapping
from typing import Literal

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.columns import column

TypeName = Literal["string", "integer", "float", "boolean", "date", "datetime", "list"]

_TYPES: dict[str, tuple[pl.DataType, Callable[[pl.DataType], bool]]] = {
    "string": (pl.String(), lambda found: found == pl.String),
    "integer": (pl.Int64(), lambda found: found.is_integer()),
    "float": (pl.Float64(), lambda found: found.is_numeric()),
    "boolean": (pl.Boolean(), lambda found: found == pl.Boolean),
    "date": (pl.Date(), lambda found: found == pl.Date),
    "datetime": (pl.Datetime("us", "UTC"), lambda found: found == pl.Datetime),
    "list": (pl.List(pl.String), lambda found: found == pl.List),
}


def conform(table: pl.DataFrame, declared: Mapping[str, str], *, guessed: bool) -> pl.DataFrame:
    """`guessed` says that the types were inferred from text, so that a column of digits may be a string."""
    for name, wanted in declared.items():
        dtype, accepts = _TYPES[wanted]
        # An API that returns no records names no columns either.
        values = column(table, name) if table.width and (len(table) or name in table or not guessed) else None
        if values is None or not values.count():
            values = pl.Series(name, [None] * len(table), dtype)
        elif not accepts(values.dtype) and not (
            guessed and wanted == "string" and not values.dtype.is_nested()
        ):
            found = next((word for word, (_, fits) in _TYPES.items() if fits(values.dtype)), values.dtype)
            raise GovernanceError(
                f"column `{name}` is declared as {wanted}, but holds {found} values. "
                "Correct the schema, or convert the column."
            )
        elif wanted != "list":
            values = values.cast(dtype)
        table = table.with_columns(values)
    return table

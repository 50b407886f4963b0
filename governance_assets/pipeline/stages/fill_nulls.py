"""Nulls to a value."""

import math
from typing import Literal, Self

import polars as pl
from pydantic import Field, model_validator

from governance_assets.config import Names, fail_at
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class FillNulls(Stage):
    """Replaces nulls. With no `value` or `strategy`, by 0, false, empty text or an empty list.

    ```hocon
    { type = fill_nulls, input = [runs, days], strategy = median }
    ```
    """

    type: str = "fill_nulls"
    input: Names = Field(default_factory=list)
    """The columns to fill. By default, all those that the value or strategy suits."""
    value: bool | int | float | str | None = None
    """What to put in place of a null."""
    strategy: Literal["mean", "median", "most_frequent"] | None = None
    """Take the value from the rest of the column instead."""

    @model_validator(mode="after")
    def _one_way_to_fill(self) -> Self:
        if self.value is not None and self.strategy:
            fail_at("strategy", "give either `value` or `strategy`.")
        return self

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        for name in self.input or table.columns:
            values = column(table, name)
            filled = self._filled(values.fill_nan(None) if values.dtype.is_float() else values)
            if filled is not None:
                table = table.with_columns(filled)
            elif self.input:
                way = f"the {self.strategy}" if self.strategy else repr(self.value)
                problem = "needs a `strategy`" if way == "None" else f"cannot be filled with {way}"
                raise GovernanceError(f"column `{name}` holds {values.dtype}, which {problem}.")
        return table

    def _filled(self, values: pl.Series) -> pl.Series | None:
        """None if the value or strategy does not suit the column."""
        dtype, known = values.dtype, values.drop_nulls()
        if self.strategy == "most_frequent":
            if dtype.is_nested():
                return None
            return values.fill_null(known.mode().sort()[0]) if len(known) else values
        if self.strategy:
            if not (dtype.is_numeric() or dtype == pl.Null):
                return None
            floats = known.cast(pl.Float64)
            middle = floats.median() if self.strategy == "median" else math.fsum(floats) / (len(floats) or 1)
            return values.cast(pl.Float64).fill_null(middle or 0.0)
        if isinstance(dtype, pl.List):
            return values.fill_null(pl.lit([], dtype=dtype)) if self.value is None else None
        blank = False if dtype == pl.Boolean else "" if dtype == pl.String else 0
        value = blank if self.value is None else self.value
        if dtype == pl.Null:
            return pl.repeat(value, len(values), eager=True).alias(values.name)
        suits = {bool: dtype == pl.Boolean, str: dtype == pl.String}.get(type(value), dtype.is_numeric())
        return values.fill_null(value) if suits else None

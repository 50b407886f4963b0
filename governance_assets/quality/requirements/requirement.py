"""The base class of requirements."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from governance_assets.config import DAYS, Names, Variant, fail_at
from governance_assets.quality.rows import Rows

Columns = Annotated[
    Names, BeforeValidator(lambda value: str(value) if type(value) is int else value), Field(min_length=1)
]
Value = bool | int | float | str


class Requirement(Variant):
    name: str | None = Field(default=None, min_length=1, max_length=100)
    """What it is called in results. By default, its type and columns."""
    at_least: float | None = Field(default=None, ge=0, le=100)
    """The percentage at which it passes: 100, or 0 if `max_drop` is given."""
    max_drop: float | None = Field(default=None, ge=0, le=100)
    """It fails if it measures more than this many points below the mean of the earlier measurements."""
    earlier: int = Field(default=1, ge=1)
    """How many earlier measurements to compare with."""

    turn: ClassVar[int] = 0
    """Improvement removes rows that are wrong in themselves first, and then those that clash with others."""

    def satisfying(self, rows: Rows) -> str:
        """A query for the `__row` of each row that satisfies it."""
        raise NotImplementedError

    def remark(self, rows: Rows) -> str | None:
        """What the percentage alone does not tell. It reaches the graph, so it quotes no value."""
        return None

    @property
    def title(self) -> str:
        return self.name or self.type

    def passes(self, satisfied: int, total: int, before: Sequence[float] = ()) -> bool:
        """`before` holds the earlier percentages, the newest first."""
        least = (100 if self.max_drop is None else 0) if self.at_least is None else self.at_least
        if self.max_drop is not None and before:
            # Those were rounded to two places.
            least = max(least, fmean(before[: self.earlier]) - self.max_drop - 0.005)
        return 100 * satisfied / max(total, 1) >= least - 1e-9


class OnColumns(Requirement):
    column: str | None = None
    """A column's name, or its position from 1."""
    columns: Columns | None = None
    """Several of them."""

    needs_columns: ClassVar[bool] = True

    @model_validator(mode="after")
    def _names_columns_once(self) -> Self:
        if self.column is not None and self.columns:
            fail_at("columns", "give `column` or `columns`, not both.")
        if self.needs_columns and not self.written:
            fail_at("column", "is required, or `columns`.")
        return self

    @property
    def written(self) -> list[str]:
        return self.columns or ([] if self.column is None else [self.column])

    @property
    def title(self) -> str:
        return self.name or self.type + (f"({', '.join(self.written)})" if self.written else "")

    def chosen(self, rows: Rows) -> dict[str, str]:
        """Each column's quoted name and type. All of them, if it names none."""
        return {rows.column(name): rows.columns[rows.name(name)] for name in self.written or rows.columns}


Days = Annotated[int, DAYS, Field(ge=0, le=36_500)]

"""Frequent patterns and their association rules."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, model_validator

from governance_assets.config import fail_at
from governance_assets.pipeline.models.itemsets import Limits
from governance_assets.pipeline.models.model import Model


def _share_or_count(support: float) -> float:
    if support >= 1 and support != int(support):
        raise ValueError("give a share below 1, or a whole number of rows.")
    return support if support < 1 else int(support)


Support = Annotated[float, Field(gt=0, allow_inf_nan=False), AfterValidator(_share_or_count)]


class FpGrowth(Model):
    """Finds the sets of items that often occur together, and the rules between them.

    The support that yields the most patterns within the `budget` is kept.

    ```hocon
    { type = fp_growth, items = labels, budget = 500, grid { min_support = [0.2, 0.05, 0.01] } }
    ```
    """

    searchable: ClassVar[tuple[str, ...]] = (
        "min_support",
        "min_length",
        "max_length",
        "closed",
        "budget",
        "min_confidence",
    )
    default_grid: ClassVar[Mapping[str, Sequence[Any]]] = {"min_support": (0.5, 0.2, 0.1, 0.05, 0.02, 0.01)}

    type: str = "fp_growth"
    items: str = "items"
    """The list column that holds each row's items."""
    weight: str | None = None
    """A column of whole numbers: how many times each row counts."""
    min_support: Support | None = None
    """A share of the rows if below 1, else a count. If not given, six shares from 0.5 to 0.01 are tried."""
    budget: int = Field(default=1000, ge=1)
    """The most patterns allowed. Mining stops there, however low the support."""
    closed: bool = True
    """Leave out each pattern that a longer one matches in count. `false` gives all frequent itemsets."""
    min_length: int = Field(default=1, ge=1)
    """Leave out patterns with fewer items."""
    max_length: int | None = Field(default=None, ge=1)
    """Leave out patterns with more items."""
    min_confidence: float = Field(default=0.8, ge=0, le=1)
    """Leave out rules that hold for a smaller share of the rows that have their antecedent."""
    max_rules: int = Field(default=10_000, ge=0)
    """The most rules to keep, taking those with the highest support."""

    @model_validator(mode="after")
    def _lengths_leave_room(self) -> Self:
        if self.max_length and self.min_length > self.max_length:
            fail_at("min_length", "is above `max_length`, so no pattern could be found.")
        return self

    def limits(self) -> Limits:
        return Limits(self.closed, self.budget, self.min_length, self.max_length)

    def min_count(self, total: int) -> int:
        support = self.min_support or 1
        # In floats 0.07 * 100 is a hair above 7, which must not become 8.
        return max(1, math.ceil(round(support * total, 6))) if support < 1 else int(support)

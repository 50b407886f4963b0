"""The base class of clustering algorithms."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from governance_assets.config import Names, fail_at
from governance_assets.pipeline.models.model import Model
from governance_assets.pipeline.models.vectors import Floats, Integers, Sparse, rounded

State = dict[str, Any]
"""A fitted algorithm as plain JSON. Training assigns rows from it too, so a saved model always agrees."""


class CannotFit(Exception):
    """This candidate does not suit the data. The message becomes its note, and the search goes on."""


class Clustering(Model, ABC):
    """A model that puts each row in one of `k` groups."""

    default_grid: ClassVar[Mapping[str, Sequence[Any]]] = {"k": (2, 3, 4, 5, 6, 8, 12, 16)}

    features: Names = Field(default=["features"], min_length=1)
    """The columns to cluster on: vectors, numbers or lists of numbers."""
    k: int | None = Field(default=None, ge=2)
    """The number of clusters. If it is not given, 2, 3, 4, 5, 6, 8, 12 and 16 are tried."""
    relative_k: list[Annotated[float, Field(gt=0, le=100)]] = Field(default_factory=list)
    """Values of `k` to try, as multiples of the square root of the number of rows."""
    sample: int = Field(default=20_000, ge=10)
    """The most rows to fit on. Larger input is sampled with the seed, and then all of it is assigned."""
    name_from: str | None = None
    """Name each cluster after this column's values in its most central rows, instead of its features."""
    name_weight: str | None = None
    """A numeric column, such as popularity, that favours rows when `name_from` picks among them."""

    @model_validator(mode="after")
    def _k_is_given_once(self) -> Self:
        if self.relative_k and (self.k or "k" in self.grid):
            fail_at("relative_k", "`k` is also given. Keep one of the two.")
        return self

    def sized(self, rows: int) -> Self:
        """With `relative_k` turned into a grid for so many rows."""
        if not self.relative_k:
            return self
        sizes = sorted({max(2, round(factor * min(rows, self.sample) ** 0.5)) for factor in self.relative_k})
        return self.model_copy(update={"grid": {**self.grid, "k": sizes}, "relative_k": []})

    @abstractmethod
    def fit(self, matrix: Sparse, seed: int) -> State: ...

    @classmethod
    @abstractmethod
    def strengths(cls, state: State, matrix: Sparse) -> Floats:
        """For each row and component, how strongly the row belongs there. At most 1."""

    def scored(self, matrix: Sparse) -> Sparse:
        """The points between which the silhouette measures distances."""
        return matrix

    def held_out_share(self, rows: int) -> float:
        """The share of rows kept from fitting when the spec has no `split`."""
        return 0.0

    def perplexity(self, state: State, matrix: Sparse) -> float | None:
        return None


def strongest(strengths: Floats) -> tuple[Integers, Floats]:
    """Each row's component and its membership there. Rounding sends near ties to the same side each time."""
    strengths = np.round(strengths, 6)
    return strengths.argmax(axis=1), np.clip(strengths.max(axis=1), 0.0, 1.0) + 0.0


def pack(rows: Floats) -> list[dict[str, Any]]:
    """A mostly empty matrix as JSON."""
    places = [np.flatnonzero(row) for row in rows]
    return [
        {"at": at.tolist(), "values": rounded(row[at]).tolist()} for row, at in zip(rows, places, strict=True)
    ]


def unpack(packed: list[dict[str, Any]], width: int) -> Floats:
    rows = np.zeros((len(packed), width))
    for row, part in zip(rows, packed, strict=True):
        row[part["at"]] = part["values"]
    return rows

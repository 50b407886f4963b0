"""A fitted classifier: its predictions, the features behind each, and its form as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.columns import column, labels, numbers
from governance_assets.pipeline.models.vectors import Floats, Integers, Sparse, entries

Class = bool | int | str
REASONS = pl.List(
    pl.Struct({"feature": pl.String, "effect": pl.Float64, "examples": pl.Int64, "agreeing": pl.Int64})
)
_CERTAIN, _LEAST_EFFECT = 1e-6, 0.01


def features_of(table: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The `row`, `name` and `value` of each feature that is not zero."""
    texts = [name for name in names if column(table, name).dtype == pl.List(pl.String)]
    parts = [labels(table, name).unique().select("row", name="item", value=pl.lit(1.0)) for name in texts]
    if others := [name for name in names if name not in texts]:
        parts.append(entries(table, others).drop("source"))
    return pl.concat(parts).group_by("row", "name").agg(pl.sum("value")).filter(pl.col("value") != 0)


def matrix_of(features: pl.DataFrame, height: int, names: Sequence[str]) -> Sparse:
    from scipy.sparse import csr_array

    places = pl.DataFrame({"name": names}, {"name": pl.String}).with_row_index("place")
    cells = features.join(places, on="name").sort("row", "place")
    at = (cells["row"].to_numpy().astype(np.int32), cells["place"].to_numpy().astype(np.int32))
    return csr_array((cells["value"].to_numpy(), at), shape=(height, len(names)))


def offsets_of(table: pl.DataFrame, prior: str | None) -> Floats | None:
    if prior is None:
        return None
    values = numbers(table, prior)
    if values.null_count() or not values.is_between(0, 1).all():
        raise GovernanceError(f"column `{prior}` must hold a probability from 0 to 1 in every row.")
    clipped = values.clip(_CERTAIN, 1 - _CERTAIN).to_numpy()
    return np.asarray(np.log(clipped / (1 - clipped)))


def probabilities(logits: Floats, offsets: Floats | None) -> Floats:
    """Rows by classes. A prior speaks for the second class, which is `true`."""
    whole = logits if offsets is None else logits + np.outer(offsets, [0, 1])
    powers = np.exp(whole - whole.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Classifier:
    columns: list[str]
    prior: str | None
    classes: list[Class]
    feature_names: list[str]
    weights: Floats
    """Features by classes. They are calibrated already."""
    intercepts: Floats
    examples: Integers
    """How many labelled rows had each feature, by classes."""
    reasons: int

    def predict(self, table: pl.DataFrame) -> pl.DataFrame:
        names = self.feature_names
        matrix = matrix_of(features_of(table, self.columns), table.height, names)
        found = probabilities(matrix @ self.weights + self.intercepts, offsets_of(table, self.prior))
        best = found.argmax(axis=1)
        told = np.ones_like(best) if isinstance(self.classes[0], bool) else best
        return table.with_columns(
            pl.Series("predicted", self.classes).gather(best),
            pl.Series("probability", found[np.arange(len(told)), told].round(6)),
            self._reasons(matrix.tocoo(), told),
        )

    def _reasons(self, cells: Sparse, told: Integers) -> pl.Series:
        """A feature's effect is what it adds to the log-odds of the row's class against the others."""
        own, count = (cells.col, told[cells.row]), len(self.classes)
        others = (self.weights.sum(axis=1)[cells.col] - self.weights[own]) / (count - 1)
        found = pl.DataFrame(
            {
                "row": cells.row,
                "feature": pl.Series(self.feature_names, dtype=pl.String).gather(cells.col),
                "effect": (cells.data * (self.weights[own] - others)).round(3),
                "examples": self.examples.sum(axis=1)[cells.col],
                "agreeing": self.examples[own],
            }
        )
        strongest = (
            found.filter(pl.col("effect").abs() >= _LEAST_EFFECT)
            .sort(-pl.col("effect").abs(), "feature")
            .group_by(pl.col("row").cast(pl.Int64))
            .agg(reasons=pl.struct("feature", "effect", "examples", "agreeing").head(self.reasons))
        )
        rows = pl.select(row=pl.int_range(len(told))).join(strongest, "row", "left", maintain_order="left")
        return rows.select(pl.col("reasons").cast(REASONS).fill_null(pl.lit([], REASONS))).to_series()

    def to_json(self) -> dict[str, Any]:
        return {
            key: value.tolist() if isinstance(value, np.ndarray) else value
            for key, value in vars(self).items()
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """Raises `ValueError`, `TypeError` or `LookupError` if it is damaged."""
        shape = (len(saved["feature_names"]), len(saved["classes"]))
        arrays: dict[str, Any] = {
            "weights": np.array(saved["weights"], np.float64).reshape(shape),
            "intercepts": np.array(saved["intercepts"], np.float64).reshape(shape[1]),
            "examples": np.array(saved["examples"], np.int64).reshape(shape),
        }
        if shape[1] < 2 or not all(np.isfinite(one).all() for one in arrays.values()):
            raise ValueError
        return cls(**saved | arrays)

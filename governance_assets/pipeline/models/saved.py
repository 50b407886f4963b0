"""Load a saved model. It is plain JSON, so loading runs no code from the file."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.classifier import Classifier
from governance_assets.pipeline.models.cluster_search import annotate
from governance_assets.pipeline.models.clustering import Clustering, State, strongest
from governance_assets.pipeline.models.columns import labels, lists
from governance_assets.pipeline.models.logistic_regression import LogisticRegression
from governance_assets.pipeline.models.model import FORMAT_VERSION
from governance_assets.pipeline.models.pattern_search import PATTERNS, RULES
from governance_assets.pipeline.models.registry import MODELS
from governance_assets.pipeline.models.vectors import points


@dataclass(frozen=True)
class SavedModel(ABC):
    model: str
    params: dict[str, Any]

    @abstractmethod
    def predict(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table with the model's columns added. It needs the columns that the model was trained on."""


@dataclass(frozen=True, repr=False)
class SavedClusters(SavedModel):
    algorithm: type[Clustering]
    columns: list[str]
    feature_names: list[str]
    clusters: list[dict[str, Any]]
    """The `name`, `size` and top `features` of each cluster, in the order of their numbers."""
    state: State

    def predict(self, table: pl.DataFrame) -> pl.DataFrame:
        """Add the cluster columns. Unknown features are ignored, and a row with no others gets nulls."""
        found = points(table, self.columns, self.feature_names)
        components = sorted(cluster["component"] for cluster in self.clusters)
        numbers = {cluster["component"]: number for number, cluster in enumerate(self.clusters)}
        best, membership = strongest(self.algorithm.strengths(self.state, found.matrix)[:, components])
        clusters = pl.Series([numbers[component] for component in components]).to_numpy()[best]
        return annotate(table, found.rows, clusters, membership, self.clusters)


@dataclass(frozen=True)
class SavedPatterns(SavedModel):
    column: str
    itemsets: pl.DataFrame = field(repr=False)
    rules: pl.DataFrame = field(repr=False)

    def predict(self, table: pl.DataFrame) -> pl.DataFrame:
        """Add the `patterns` that each row holds, and as `predicted` the items that its rules suggest."""
        lists(table, self.column)
        held = labels(table, self.column).unique()
        matched = _contained(self.itemsets, "items", held).sort("place")
        suggested = (
            _contained(self.rules, "antecedent", held)
            .join(held, left_on=["row", "consequent"], right_on=["row", "item"], how="anti")
            .sort("confidence", "consequent", descending=[True, False])
        )
        rows = pl.select(row=pl.int_range(table.height, dtype=pl.UInt32))
        for part, name, source in ((matched, "patterns", "pattern"), (suggested, "predicted", "consequent")):
            gathered = part.group_by("row").agg(pl.col(source).unique(maintain_order=True).alias(name))
            rows = rows.join(gathered, on="row", how="left", maintain_order="left")
        return table.with_columns(rows.select(pl.col("patterns", "predicted").fill_null([])).get_columns())


@dataclass(frozen=True, repr=False)
class SavedClassifier(SavedModel):
    classifier: Classifier

    def predict(self, table: pl.DataFrame) -> pl.DataFrame:
        """Add `predicted`, `probability` and `reasons`. Unknown features are ignored."""
        return self.classifier.predict(table)


def _contained(sets: pl.DataFrame, name: str, held: pl.DataFrame) -> pl.DataFrame:
    """Each of the sets, once for every `row` that holds all its items."""
    from scipy.sparse import csr_array

    wanted = labels(sets, name)
    known = wanted["item"].unique().to_frame().with_row_index("code")

    def incidence(pairs: pl.DataFrame) -> Any:
        rows, codes = pairs.join(known, on="item").select("row", "code").to_numpy().T
        return csr_array(
            ([1] * len(rows), (rows, codes)), (int(rows.max(initial=0)) + 1, known.height), "int32"
        )

    baskets, across, lengths = incidence(held), incidence(wanted).T.tocsr(), sets[name].list.len().to_numpy()
    parts = []
    # Most rows share some item with most sets, so the overlaps are counted a slice at a time.
    for start in range(0, baskets.shape[0], 500):
        shared = (baskets[start : start + 500] @ across).tocoo()
        whole = shared.data == lengths[shared.col]
        parts.append(pl.DataFrame({"row": shared.row[whole] + start, "place": shared.col[whole]}))
    return pl.concat(parts).cast(pl.UInt32).join(sets.drop(name).with_row_index("place"), on="place")


def load_model(path: str | Path) -> SavedModel:
    """Read a model from its JSON file, or from `model.json` in a folder."""
    file = Path(path) / "model.json" if Path(path).is_dir() else Path(path)
    try:
        return _model(json.loads(file.read_text(encoding="utf-8")))
    except GovernanceError as error:
        raise GovernanceError(f"{file}: {error}") from None
    except OSError as error:
        raise GovernanceError(f"{file}: cannot read the model: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, pl.exceptions.PolarsError):
        raise GovernanceError(f"{file}: this is not a saved model, or it is damaged.") from None


def _model(saved: dict[str, Any]) -> SavedModel:
    if saved["format"] > FORMAT_VERSION:
        raise GovernanceError(
            f"the model has format {saved['format']}, which needs a newer version of this package."
        )
    name = saved["model"]
    if name is None:
        raise GovernanceError(f"the run saved no model. {saved['outcome']}")
    if name not in MODELS.members:
        raise GovernanceError(f"the model is a `{name}`, which is not installed.")
    algorithm = MODELS.members[name]
    if issubclass(algorithm, Clustering):
        parts = (saved[key] for key in ("columns", "feature_names", "clusters", "state"))
        model = SavedClusters(name, saved["params"], algorithm, *parts)
        # A trial row shows damage to the fitted state now, while the file can still be named.
        row = pl.DataFrame({"row": [[{"name": model.feature_names[0], "value": 1.0}]]})
        replace(model, columns=["row"]).predict(row)
        return model
    if issubclass(algorithm, LogisticRegression):
        return SavedClassifier(name, saved["params"], Classifier.from_json(saved["classifier"]))
    itemsets, rules = pl.DataFrame(saved["itemsets"], PATTERNS), pl.DataFrame(saved["rules"], RULES)
    return SavedPatterns(name, saved["params"], saved["column"], itemsets, rules)

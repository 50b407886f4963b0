"""Hands each fit to Spark MLlib, and takes the chosen model back in Spark's format."""

import base64
import io
import json
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from governance_assets.pipeline.models.clustering import CannotFit, Clustering, State
from governance_assets.pipeline.models.engine import Engine
from governance_assets.pipeline.models.itemsets import Itemsets, Limits
from governance_assets.pipeline.models.model import SPARK_FILES, SPARK_ITEMS
from governance_assets.pipeline.models.rules import basic_rules
from governance_assets.pipeline.models.spark.clusters import FITS, unsupported
from governance_assets.pipeline.models.spark.features import write_vectors
from governance_assets.pipeline.models.spark.patterns import mine
from governance_assets.pipeline.models.spark.session import Session
from governance_assets.pipeline.models.vectors import Integers, Sparse


class SparkEngine(Engine):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._models: list[tuple[State, int]] = []
        self._totals: list[tuple[Itemsets, int]] = []

    def fit(self, model: Clustering, matrix: Sparse, seed: int) -> State:
        if reason := unsupported(model):
            raise CannotFit(reason)
        fitted: dict[str, Any] = {}

        def mllib(estimator: str, matrix: Sparse, restarts: int, **params: Any) -> dict[str, Any]:
            data = write_vectors(matrix, self._session.new_path())
            seeds = np.random.default_rng(seed).integers(2**31, size=restarts).tolist()
            fitted.update(
                self._session.ask("cluster", estimator=estimator, params=params, data=data, seeds=seeds)
            )
            shutil.rmtree(data)
            if not fitted:
                raise CannotFit("the rows vary too little for so many clusters")
            return fitted

        state = FITS[type(model)](model, matrix, seed, mllib)
        self._models.append((state, fitted["model"]))
        return state

    def mine(self, baskets: Sparse, weights: Integers | None, floor: int, limits: Limits) -> Itemsets:
        weights = np.ones(baskets.shape[0], np.int64) if weights is None else weights
        found = mine(self._session, baskets, weights, floor, limits)
        self._totals.append((found, int(weights.sum())))
        return found

    def saved_clusters(self, state: State) -> dict[str, Any]:
        model = next(model for fitted, model in self._models if fitted is state)
        self._session.ask("save", model=model, to=(folder := self._session.new_path()))
        return {SPARK_FILES: _as_text(_parts(folder))}

    def saved_patterns(
        self, found: Itemsets, names: pl.Series, min_count: int, min_confidence: float
    ) -> dict[str, Any]:
        total = next(total for mined, total in self._totals if mined is found)
        files = pattern_model(found, names, total, min_count, min_confidence)
        return {
            SPARK_ITEMS: names.filter(found.item_counts >= min_count).to_list(),
            SPARK_FILES: _as_text(files),
        }


def _parts(folder: Path) -> dict[str, bytes]:
    """Without Hadoop's checksums and markers, and without the random part of each name."""
    files = enumerate(sorted(folder.rglob("part-*")))
    return {
        f"{file.parent.relative_to(folder).as_posix()}/part-{number:05}{file.suffix}": file.read_bytes()
        for number, file in files
    }


def _as_text(files: dict[str, bytes]) -> dict[str, str]:
    return {name: base64.b64encode(content).decode() for name, content in files.items()}


def pattern_model(
    found: Itemsets, names: pl.Series, total: int, min_count: int, min_confidence: float
) -> dict[str, bytes]:
    """The files of an `FPGrowthModel`. MLlib's own writer would list every itemset, past the spec's limits.

    Beside the mined itemsets it holds both sides of each rule, from which Spark derives the rule again.
    """
    from scipy.sparse import eye_array

    singles = eye_array(len(names), dtype=bool, format="csr")
    rules = basic_rules(found)
    good = (rules.counts >= min_count) & (rules.counts / rules.antecedent_counts >= min_confidence)
    antecedents = rules.antecedents[rules.antecedent[good]]
    parts = [
        (found.members, found.counts),
        (singles, found.item_counts),
        (antecedents, rules.antecedent_counts[good]),
        (antecedents + singles[rules.consequent[good]], rules.counts[good]),
    ]
    itemsets = pl.concat(_named(members, counts, names) for members, counts in parts)
    data = io.BytesIO()
    itemsets.filter(pl.col("freq") >= min_count).unique(maintain_order=True).write_parquet(data)
    metadata = {
        "class": "org.apache.spark.ml.fpm.FPGrowthModel",
        "timestamp": 0,
        "sparkVersion": version("pyspark"),
        "uid": "FPGrowth_governance",
        "paramMap": {"minSupport": min_count / total, "minConfidence": float(min_confidence)},
        "defaultParamMap": {"itemsCol": "items", "predictionCol": "prediction"},
        "numTrainingRecords": total,
    }
    return {
        "data/part-00000.parquet": data.getvalue(),
        "metadata/part-00000.txt": json.dumps(metadata).encode(),
    }


def _named(members: Sparse, counts: Integers, names: pl.Series) -> pl.DataFrame:
    rows, items = members.tocoo().coords
    pairs = pl.DataFrame({"row": rows, "items": names.gather(items), "freq": counts[rows].astype(np.int64)})
    grouped = pairs.group_by("row", maintain_order=True).agg(pl.col("items").sort(), pl.col("freq").first())
    return grouped.drop("row")

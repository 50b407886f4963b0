"""Hands each fit to Spark MLlib, and takes the chosen model back in Spark's format."""

import base64
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from governance_assets.pipeline.models.clustering import CannotFit, Clustering, State
from governance_assets.pipeline.models.engine import Engine
from governance_assets.pipeline.models.itemsets import Itemsets, Limits
from governance_assets.pipeline.models.model import SPARK_FILES, SPARK_ITEMS
from governance_assets.pipeline.models.spark.clusters import FITS, unsupported
from governance_assets.pipeline.models.spark.features import write_vectors
from governance_assets.pipeline.models.spark.pattern_model import pattern_model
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

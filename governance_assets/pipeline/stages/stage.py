"""The base class of stages."""

from abc import ABC, abstractmethod
from pathlib import Path

import polars as pl

from governance_assets.config import Variant
from governance_assets.pipeline.context import StageContext


class Stage(Variant, ABC):
    """One step from a table to the next."""

    @abstractmethod
    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame: ...

    def cypher_queries(self) -> list[str]:
        """The queries that the stage runs, from which the dependencies between specs follow."""
        return []

    def files(self, folder: Path) -> list[Path]:
        """The files whose content belongs in the spec's code version."""
        return []

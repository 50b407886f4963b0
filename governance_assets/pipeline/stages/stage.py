"""The base class of stages, and the context that a stage is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.config import Variant
from governance_assets.graph.model import ReadModel
from governance_assets.home import Home
from governance_assets.sql.catalogue import Catalogue


@dataclass(frozen=True)
class StageContext:
    """What a stage is given: parameters, the graph, and the tables of earlier phases."""

    folder: Path
    """The spec's folder, where its relative paths and Python files are found."""
    parameters: Mapping[str, Any]
    """The spec's own parameters, with `start`, `end` and `day` of the partition."""
    cypher: Callable[..., pl.DataFrame]
    """`cypher(query, **more_parameters)` reads the graph. It cannot write."""
    catalogue: Callable[[], Catalogue]
    seed: int = 0
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Tables of earlier phases by name, which a `sql` stage can join."""
    trace: Callable[[str, pl.DataFrame], None] = lambda step, table: None
    """Told of each step's output, for `governance preview`."""
    model: Callable[[], ReadModel] = lambda: ReadModel(None)
    """The read model of the graph as it is now."""
    origin: str = ""
    """Under which the journal holds this spec's earlier results."""
    home: Home = field(default_factory=Home.from_environment)


class Stage(Variant, ABC):
    """One step from a table to the next."""

    @abstractmethod
    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame: ...

    def table_name(self) -> str | None:
        """The name under which later stages see its output."""
        return None

    def cypher_queries(self) -> list[str]:
        """The queries that the stage runs, from which the dependencies between specs follow."""
        return []

    def files(self, folder: Path) -> list[Path]:
        """The files whose content belongs in the spec's code version."""
        return []

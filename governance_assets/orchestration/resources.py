"""The context graph as a Dagster resource."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg

from governance_assets.graph.bolt import neo4j_address
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.orchestration.failures import as_failure
from governance_assets.orchestration.storage import PhaseIOManager


class GraphResource(dg.ConfigurableResource[Any]):
    """The context graph of a home: on the Neo4j that `NEO4J_URI` names, or else on the local server."""

    home: str

    @contextmanager
    def opened(self) -> Iterator[ContextGraph]:
        """It connects on first use, so a step that only reads the journal starts no server."""
        with as_failure(), ContextGraph(Home(Path(self.home))) as graph:
            yield graph


def resources(home: Home) -> dict[str, object]:
    return {"graph": GraphResource(home=str(home.path)), "io_manager": PhaseIOManager(home)}


def graph_kind() -> str:
    return "neo4j" if neo4j_address() else "arcadedb"

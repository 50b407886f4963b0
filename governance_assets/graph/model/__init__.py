"""The read model: how everything but a spec's Cypher reads the graph. It needs no graph server."""

from governance_assets.graph.model.changes import Changes
from governance_assets.graph.model.names import Node, UnknownName
from governance_assets.graph.model.read_model import ReadModel
from governance_assets.graph.model.tables import Assertion, Edge, prop

__all__ = ["Assertion", "Changes", "Edge", "Node", "ReadModel", "UnknownName", "prop"]

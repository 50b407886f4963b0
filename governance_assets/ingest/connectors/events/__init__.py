"""What other systems publish: OpenLineage events, and nodes and edges."""

from governance_assets.ingest.connectors.connector import Connector
from governance_assets.ingest.connectors.events.generic import NodesAndEdges
from governance_assets.ingest.connectors.events.openlineage import OpenLineage

CONNECTORS: tuple[type[Connector], ...] = (OpenLineage, NodesAndEdges)

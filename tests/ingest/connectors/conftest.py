import pytest

from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Request, ingest, locations


@pytest.fixture
def load(local_graph):
    def load(*places, source=None, **options):
        request = Request(locations([str(place) for place in places]), Options(**options), source)
        return ingest(local_graph, request)

    return load


@pytest.fixture
def lineage(local_graph):
    """Pairs of (source, target) for a label, under the last parts of their names."""

    def short(uid, parts):
        return ".".join(uid.partition(":")[2].split(".")[-parts:])

    def lineage(label):
        found = local_graph.read(f"MATCH (b:{label})-[:DERIVED_FROM]->(a:{label}) RETURN a.uid, b.uid")
        parts = 1 if label == "Table" else 2
        return {(short(a, parts), short(b, parts)) for a, b in found.values}

    return lineage

import pytest

from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.events.addresses import table_of
from tests.graph.contents import rows
from tests.ingest.connectors.events.examples import dataset, event
from tests.ingest.loading import tables, write


@pytest.mark.parametrize(
    ("namespace", "name", "parts"),
    [
        ("oracle://host:1521", r"lib\.example\.org.APP.LOANS", ("lib.example.org", "APP", "LOANS")),
        ("custom://host", r"lib.v1\.2", ("lib", "v1.2")),
        ("azurekusto://c.kusto.windows.net", "lib/loans", ("lib", "loans")),
        ("azurecosmos://host/dbs/lib", "colls/loans", ("lib", "loans")),
        ("cassandra://host:9042", "lib.csv", ("lib", "csv")),
        ("inmemory://", "frame", None),
    ],
)
def test_the_naming_conventions(namespace, name, parts):
    table = table_of(namespace, name, [], Options())
    assert (table and table.parts) == parts


def test_a_dataset_in_memory_is_shared_only_by_the_tasks_of_one_job(tmp_path, load, local_graph):
    frame = dataset("frame", "inmemory://")
    parent = {"run": {"runId": "dag-1"}, "job": {"namespace": "nightly", "name": "dag"}}
    events = [
        event("COMPLETE", run="1", job="dag.read", reads=["a.b.fees"], writes=[frame], parent=parent),
        event("COMPLETE", run="2", job="dag.write", reads=[frame], writes=["a.b.report"], parent=parent),
        event("COMPLETE", run="3", job="other", reads=["a.b.visits"], writes=[frame]),
    ]
    load(write(tmp_path / "events.jsonl", events))
    assert tables(local_graph) == {"a.b.fees", "a.b.report", "a.b.visits"}
    derived = "MATCH (b:Table)-[:DERIVED_FROM]->()-[:DERIVED_FROM]->(a:Table) RETURN a.name, b.name"
    assert rows(local_graph, derived) == {("a.b.fees", "a.b.report")}

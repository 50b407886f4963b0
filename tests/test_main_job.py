"""A log goes in, the shipped specs train on it, and their results return to the graph."""

import pytest

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.pipeline.project import shipped_specs
from tests.command import Command
from tests.graph.contents import contents, rows

CLUSTERS = "MATCH (t:Table)-[:IN_CLUSTER]->(c:TableCluster) RETURN c.name, collect(t.name)"
SUPPLIERS_EMAIL = "supply.suppliers.contact_email"
ITS_TERMS = f"MATCH (t:Term)-[:ASSIGNED_TO]->(:Column {{qualified_name: '{SUPPLIERS_EMAIL}'}}) RETURN t.name"
LINKED = """
    MATCH (:Person)-[i:ISSUED]->(q:Query) WHERE EXISTS { (q)-[:READS]->(:Table {catalogued: true}) }
    RETURN sum(i.runs)
"""


@pytest.mark.keep_quick
def test_the_sample_from_its_files_to_a_decision(local_home, governance):
    """docs/sample.md lists what is planted."""
    demo = governance.json("demo", "--no-serve")
    shipped = {path.stem for path in shipped_specs().glob("[!_]*.conf")}
    assert {one["spec"]: one["status"] for one in demo["runs"]} == dict.fromkeys(shipped, "success")
    printed = [one for rows in demo["findings"].values() for one in rows if one.get("evidence")]
    assert {(one["kind"], one["subject"]) for one in printed} >= {
        ("uncatalogued_table", "sales.order_margins"),
        ("ungoverned_table", "support.callback_requests"),
        ("policy", "marketing.newsletter_audience.email"),
        ("term", SUPPLIERS_EMAIL),
        ("tag", "finance.payment_cards.cardholder_name"),
    }

    [trained] = (one for one in demo["runs"] if one["spec"] == "table_clusters")
    clusters = [set(row["collect(t.name)"]) for row in governance.json("cypher", CLUSTERS)]
    assert len(clusters) == trained["params"]["k"]
    assert any({"hr.employees", "hr.salaries"} <= one and "sales.orders" not in one for one in clusters)

    [term] = (one for one in printed if (one["kind"], one["subject"]) == ("term", SUPPLIERS_EMAIL))
    with ContextGraph(local_home) as graph:
        assert rows(graph, ITS_TERMS) == set()
        governance("accept", term["id"], "--actor", "steward_01")
        assert rows(graph, ITS_TERMS) == {("Email Address",)}


@pytest.fixture(scope="module")
def on_the_local_server(shared_data, new_home, tmp_path_factory):
    """Its wider scope has it made before a test's environment names Neo4j."""
    home = new_home((folder := tmp_path_factory.mktemp("main-job")) / "home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOVERNANCE_HOME", str(home.path))
        return checked_stack_exchange_graph(home, Command(folder), shared_data)


def test_stack_exchange_on_the_local_server(on_the_local_server):
    nodes, _ = on_the_local_server
    assert {label for label, *_ in nodes} >= {"Table", "Query", "Person", "TableCluster", "Pattern"}


def test_stack_exchange_gives_the_same_graph_on_neo4j(
    on_the_local_server, neo4j_home, governance, shared_data
):
    on_neo4j = checked_stack_exchange_graph(neo4j_home, governance, shared_data)
    for first, last in zip(on_the_local_server, on_neo4j, strict=True):
        assert (sorted(set(first) ^ set(last))[:10], len(first)) == ([], len(last))


def checked_stack_exchange_graph(home, governance, shared_data):
    folder = shared_data / "stackexchange"
    ingest = ("ingest", folder / "schema.sql", *sorted(folder.glob("queries_*.csv")), "--dialect", "tsql")
    schema, *logs = governance.json(*ingest)
    assert (schema["kind"], schema["loaded"]) == ("ddl", 29)
    assert sum(log["read"] for log in logs) == sum(log["loaded"] for log in logs) == 857

    outcomes = {one["spec"]: one for one in governance.json("run")}
    assert (outcomes["table_clusters"]["model"], outcomes["query_patterns"]["model"]) == (
        "kmeans",
        "fp_growth",
    )
    clusters = [set(row["collect(t.name)"]) for row in governance.json("cypher", CLUSTERS)]
    assert len(clusters) == outcomes["table_clusters"]["params"]["k"]
    assert any({"Tags", "PostTags"} <= cluster and "ReviewTasks" not in cluster for cluster in clusters)

    with ContextGraph(home) as graph:
        assert rows(graph, "MATCH (t:Table {catalogued: true}) RETURN count(t)") == {(29,)}
        assert graph.read(LINKED).values[0][0] >= 845
        [(kept,)] = rows(graph, "MATCH (p:Pattern) RETURN count(p.description)")
        assert 500 < kept < outcomes["query_patterns"]["score"]
        assert ("Column", "PostTypeId") in rows(graph, "MATCH (:Pattern)-->(a) RETURN labels(a)[0], a.name")

        position = graph.journal.position
        assert [(one["loaded"], one["duplicates"]) for one in governance.json(*ingest)[1:]] == [
            (0, 416),
            (0, 441),
        ]
        assert {one["written"] for one in governance.json("run")} == {0}
        assert graph.journal.position == position
        return contents(graph)

"""Specs on a graph that was made directly in Neo4j."""

import shutil

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.pipeline.forget import forget
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.project import shipped_specs
from tests.workshop import Workshop

EXAMPLE = (shipped_specs() / "_own_graph_example.conf").read_text(encoding="utf-8")
STORE = """
    UNWIND [[1, 2, 3], [4, 5, 6]] AS numbers
    UNWIND numbers AS n CREATE (:Product {sku: 'P' + n, name: 'product ' + n, shelf: numbers[0]})
    CREATE (:Customer {id: n, shelf: numbers[0]})
    WITH count(*) AS _ MATCH (c:Customer), (p:Product {shelf: c.shelf}) CREATE (c)-[:BOUGHT]->(p)
"""
ALIKE = '''
retrieve.queries.pairs.cypher = """
  MATCH (a:Customer), (b:Customer {shelf: a.shelf}) WHERE a.id < b.id AND b.id <= $last
  RETURN a.id AS a, b.id AS b, $last AS last
"""
retrieve.parameters.last = LAST
persist.graph.edges = [{
  type = KNOWS, properties = [last]
  from { label = Customer, match = id, key = a }, to { label = Customer, match = id, key = b }
}]
'''


@pytest.fixture
def store(tmp_path, neo4j_home, neo4j_driver):
    neo4j_driver.execute_query(STORE)
    with ContextGraph(neo4j_home) as graph:
        yield Workshop(tmp_path, graph)


def everything(driver):
    queries = (
        "MATCH (n) WHERE NOT n:GovernanceJournal RETURN elementId(n), properties(n)",
        "MATCH (a)-[r]->(b) RETURN elementId(r), type(r), properties(r)",
    )
    return sorted(str(row.values()) for query in queries for row in driver.execute_query(query).records)


def test_the_example_writes_onto_their_nodes_and_takes_back_only_that(store, neo4j_driver, governance):
    before = everything(neo4j_driver)
    store.write("product_clusters", EXAMPLE)
    clusters = """MATCH (p:Product)-[:IN_PRODUCT_CLUSTER]->(c) WITH c, p ORDER BY p.sku
        WITH c, collect(p.sku) AS skus RETURN c.size, skus"""
    counts = "MATCH (p:Product) RETURN p.sku, p.buyer_count"

    assert [one["status"] for one in governance.json("run", "product_clusters")] == ["success"]
    assert sorted(store.graph.read(clusters).values) == [(3, ["P1", "P2", "P3"]), (3, ["P4", "P5", "P6"])]
    assert store.rows(counts) == {(f"P{n}", 3) for n in range(1, 7)}
    assert store.phases("product_clusters")["written"] == 0
    store.graph.rebuild()
    assert len(store.graph.read("MATCH ()-[r:IN_PRODUCT_CLUSTER]->() RETURN r").values) == 6

    store.write("product_clusters", EXAMPLE.replace("(p:Product)", "(p:Product) WHERE p.sku <> 'P6'"))
    store.phases("product_clusters")
    assert sorted(store.graph.read(clusters).values) == [(2, ["P4", "P5"]), (3, ["P1", "P2", "P3"])]
    assert ("P6", None) in store.rows(counts)

    forget(store.graph, "product_clusters", "steward_01")
    assert everything(neo4j_driver) == before
    store.phases("product_clusters")
    store.graph.clear_if_ours()
    assert everything(neo4j_driver) == before


def test_their_edges_of_the_same_type_stay(store, neo4j_driver):
    neo4j_driver.execute_query("MATCH (a:Customer {id: 1}), (b:Customer {id: 2}) CREATE (a)-[:KNOWS]->(b)")
    before, edges = everything(neo4j_driver), "MATCH (a)-[r:KNOWS]->(b) RETURN a.id, b.id, r.last"
    for last, ours in ((3, {(1, 2, 3), (1, 3, 3), (2, 3, 3)}), (2, {(1, 2, 2)})):
        store.write("alike", ALIKE.replace("LAST", str(last)))
        store.phases("alike")
        assert store.rows(edges) == {(1, 2, None), *ours}
    store.graph.rebuild()
    assert len(store.graph.read(edges).values) == 2
    forget(store.graph, "alike", "steward_01")
    assert everything(neo4j_driver) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("buyer_count", "shelf", "has a property `shelf` that no spec wrote"),
        ("match = sku, key = sku", "match = code, key = sku", "no row names nodes that exist"),
        ("match = sku, ", "", "name its key property in `match`"),
        ("p.sku AS sku", "1.5 AS sku", "Match by text or a whole number"),
    ],
)
def test_a_mistake_changes_nothing(store, neo4j_driver, old, new, message):
    before = everything(neo4j_driver)
    store.write("example", EXAMPLE.replace(old, new))
    with pytest.raises(GovernanceError, match=message):
        store.phases("example")
    assert everything(neo4j_driver) == before


def test_a_key_that_several_nodes_share_is_refused(store, neo4j_driver):
    neo4j_driver.execute_query("CREATE (:Product {sku: 'P1'})")
    store.write("example", EXAMPLE)
    with pytest.raises(GovernanceError, match="several Product nodes have sku = P1"):
        store.phases("example")


def test_shipped_specs_pass_over_the_tables_and_terms_of_other_tools(store, neo4j_driver):
    for spec in shipped_specs().glob("*.conf"):
        shutil.copy(spec, store.specs)
    store.open_shop().ingest("glossary.csv", "term,assets\nEmail,customers.email\n")
    project, names = (
        store.project,
        (
            "missing_terms",
            "table_risk",
            "unused_tables",
            "duplicate_tables",
            "missing_owners",
            "tag_propagation",
            "table_clusters",
        ),
    )
    store.with_upstream("table_risk")

    def retrieved():
        for name in names:
            tables = SpecRun(project, name, today(), store.graph, store.tables).retrieve().tables
            yield name, {key: table.rows() for key, table in tables.items()}

    before = dict(retrieved())
    neo4j_driver.execute_query("""
        MATCH (ours:Column {name: 'sku'}), (query:Query) WITH ours, collect(query)[0] AS query
        CREATE (t:Table {name: 'theirs', uid: 'table:orders', quality: 1})<-[:PART_OF]-(c:Column),
               (term:Term {name: 'Total'})-[:ASSIGNED_TO]->(c), (term)-[:ASSIGNED_TO]->(ours),
               (query)-[:READS]->(t), (query)-[:READS]->(:Other), (c)-[:DERIVED_FROM]->(ours),
               (:Person {name: 'theirs'})-[:ISSUED {day: date(), runs: 1, failed: 0}]->(query)""")
    assert dict(retrieved()) == before
    assert all(file.spec.retrieve.managed_only for file in project.specs.values())


def test_a_recommendation_to_link_to_nothing_is_left_out_and_counted(shop):
    shop.write(
        "example",
        '''retrieve.queries.rows.cypher = """
          UNWIND ['table:items', null] AS object
          RETURN 'table:orders' AS subject, object, 0.5 AS score, 'why' AS evidence"""
        persist.recommendations { kind = related_table, link.type = RELATED_TO }''',
    )
    assert shop.phases("example")["unmatched"] == {"persist.recommendations": 1}
    assert shop.rows("MATCH (r:Recommendation) RETURN r.object") == {("table:items",)}

"""Neo4j itself, with the tests' limit of 250 MiB on transactions, and with people who write to it."""

import shutil

import pytest

from governance_assets.admin.rebuild import rebuild
from governance_assets.graph.bolt import Bolt
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import Facts
from governance_assets.home import Home
from tests.graph.contents import contents, put, rows
from tests.graph.test_context_graph import chain, terms

THEIRS = """
    MATCH (a:Term {uid: 'term:t0'}), (b:Term {uid: 'term:t2'})
    SET a.note = 'mine', a.description = 'my words', a:Favourite
    CREATE (:Dashboard)-[:SHOWS]->(a), (a)-[:LIKE]->(b), (a)-[:IS_A]->(b)
"""
EDGES = "MATCH (a)-[r]->(b) RETURN a.name, type(r), b.name"


@pytest.fixture
def graph(neo4j_home):
    with ContextGraph(neo4j_home) as graph:
        yield graph


def test_their_properties_and_edges_survive_edits_and_rebuilds(graph, neo4j_driver):
    facts = chain(3)
    facts.named("Term", "t1", description="ours")
    put(graph, "source:a", facts)
    neo4j_driver.execute_query(THEIRS)
    edges = sorted(graph.read(EDGES).values, key=str)
    own = "MATCH (t:Term:Favourite) RETURN t.note, t.description, t.tier"

    put(graph, "steward:edits", terms("t0", tier=1))
    assert rows(graph, own) == {("mine", "my words", 1)}
    put(graph, "steward:edits", Facts())
    assert rows(graph, own) == {("mine", "my words", None)}

    neo4j_driver.execute_query("MATCH (t:Term {uid: 'term:t1'}) SET t.description = 'changed'")
    rebuild(graph)
    assert rows(graph, own) == {("mine", "my words", None)}
    assert rows(graph, "MATCH (t:Term {uid: 'term:t1'}) RETURN t.description") == {("ours",)}
    assert sorted(graph.read(EDGES).values, key=str) == edges


def test_what_a_restored_journal_does_not_hold_goes_and_theirs_stays(graph, neo4j_driver, tmp_path):
    put(graph, "source:a", chain(3))
    shutil.copytree(graph.home.path / "journal", tmp_path / "copy")
    later = terms("t0", "t9", tier=1)
    later.edge("term:t0", "RELATED_TO", "term:t1")
    put(graph, "spec:b", later)
    neo4j_driver.execute_query(THEIRS)
    shutil.rmtree(graph.home.path / "journal")
    shutil.copytree(tmp_path / "copy", graph.home.path / "journal")

    graph.catch_up()
    assert rows(graph, "MATCH (t:Term) RETURN t.name, t.note, t.tier") == {
        ("t0", "mine", None),
        ("t1", None, None),
        ("t2", None, None),
    }
    assert rows(graph, EDGES) == {
        ("t1", "IS_A", "t0"),
        ("t2", "IS_A", "t1"),
        (None, "SHOWS", "t0"),
        ("t0", "LIKE", "t2"),
    }


@pytest.mark.parametrize(
    "damage",
    [
        "MATCH (t:Term {name: 't1'}) DETACH DELETE t",
        "MATCH (:Term {name: 't1'})-[r]->() DELETE r",
        "MATCH (t:Term) DETACH DELETE t",
        "MATCH (n:GovernanceJournal) DELETE n",
        # As in a graph that the last release wrote.
        """MATCH (w:GovernanceJournal), (t:Term {name: 't1'})
        REMOVE w.counts, w.written, w.clearing DETACH DELETE t""",
    ],
)
@pytest.mark.parametrize("is_new_process", [False, True])
def test_what_was_deleted_in_cypher_comes_back(graph, neo4j_driver, damage, is_new_process):
    put(graph, "source:a", chain(3))
    whole = contents(graph)
    neo4j_driver.execute_query(damage)
    with ContextGraph(graph.home) as other:
        assert contents(other if is_new_process else graph) == whole


def test_an_edit_of_a_deleted_node_is_not_lost_though_another_tool_took_its_place(graph, neo4j_driver):
    put(graph, "source:a", terms("a"))
    neo4j_driver.execute_query("MATCH (t:Term) DELETE t CREATE (:Term {uid: 'term:a'}), (:Other)")
    put(graph, "steward:edits", terms("a", tier=1))
    assert rows(graph, "MATCH (t:Term) RETURN t.name, t.tier") == {("a", 1), (None, None)}


def test_rebuild_replaces_the_graph_of_another_home(graph, tmp_path):
    put(graph, "source:a", chain(3))
    with ContextGraph(Home(tmp_path / "other")) as other:
        other.rebuild()
        put(other, "source:a", terms("t0", "x"))
        assert contents(other) == (
            [("Term", f"term:{name}", f'{{"name": "{name}"}}') for name in ("t0", "x")],
            [],
        )


def test_a_large_schema_loads_and_is_rebuilt_within_a_small_instances_memory(graph):
    limit = "SHOW SETTINGS 'dbms.memory.transaction.total.max' YIELD value"
    assert rows(graph, limit) == {("250.00MiB",)}
    facts = Facts()
    for table in (f"warehouse.analytics.table_{n}" for n in range(4500)):
        facts.named("Table", table, catalogued=True)
        for n in range(20):
            name = f"{table}.column_{n}"
            column = facts.node(
                "Column", f"column:{name}", name=f"column_{n}", qualified_name=name, type="text", position=n
            )
            facts.edge(column, "PART_OF", f"table:{table}")
    counted = "MATCH (c:Column)-[r:PART_OF]->(t:Table) RETURN count(r), count(DISTINCT c), count(DISTINCT t)"
    put(graph, "source:a", facts)
    assert rows(graph, counted) == {(90_000, 90_000, 4500)}
    with ContextGraph(graph.home) as other:
        other.rebuild()
        assert rows(other, counted) == {(90_000, 90_000, 4500)}


def test_a_dropped_connection_is_retried_and_a_read_carries_the_writes_bookmark(neo4j_home, neo4j_driver):
    attempts = []

    def work(transaction):
        transaction.run("CREATE (:Try)").consume()
        mine = (
            "SHOW TRANSACTIONS YIELD connectionId AS id, currentQuery AS q WHERE q CONTAINS 'mine' RETURN id"
        )
        attempts.append(transaction.run(mine).single()[0])
        if len(attempts) == 1:
            neo4j_driver.execute_query("CALL dbms.killConnection($id)", id=attempts[0])
        transaction.run("RETURN 1").consume()

    bolt = Bolt(neo4j_home)
    bolt.write(work)
    [written] = bolt._bookmarks.get_bookmarks()
    assert (len(attempts), bolt.read("MATCH (n:Try) RETURN count(n)", {}).values) == (2, [(1,)])
    # A read that did not wait for the bookmark would not notice that it is unusable.
    bolt._bookmarks.update_bookmarks([written], ["not a bookmark"])
    with pytest.raises(Exception, match="bookmark"):
        bolt.read("RETURN 1", {})
    bolt.close()

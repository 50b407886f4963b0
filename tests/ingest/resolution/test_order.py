"""The graph depends on what the sources hold, and never on the order in which they came."""

import random

import pytest

from governance_assets.graph.facts import Facts
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.ingest.store.source_store import Store
from governance_assets.ingest.store.writer import StoreWriter
from governance_assets.pipeline.forget import forget
from tests.graph.contents import contents, put, rows
from tests.ingest.connectors.events.examples import edge, event
from tests.ingest.loading import journalled, load, write

TSQL = {"dialect": "tsql"}
INPUTS = {
    "schema.sql": "CREATE TABLE dbo.Posts (Id int, OwnerId int, Body text);\n"
    "CREATE TABLE dbo.Users (UserId int, Name text);\n"
    "CREATE VIEW dbo.Authors AS SELECT * FROM users;",
    "march.csv": "sql,user,time\n"
    "SELECT body FROM posts JOIN users ON ownerid = userid,analyst_01,2024-03-01 09:00:00\n"
    "INSERT INTO names SELECT name FROM authors,etl,2024-03-01 10:00:00\n",
    "april.csv": "sql,user,time\n"
    "INSERT INTO names SELECT name FROM authors,etl,2024-03-01 10:00:00\n"
    "select BODY from POSTS join USERS on OWNERID = USERID,Analyst_01,2024-04-01 09:00:00\n",
    "glossary.csv": "term,definition,assets\nAuthor,Who wrote a post,posts.ownerid\n",
    "start.json": [event("START", reads=["forum.dbo.posts"], writes=["forum.dbo.digest"])],
    "end.json": [event("COMPLETE", 5)],
    "reports.json": [edge(("Report", "Top"), "READS", ("Table", "digest"))],
}
TAGS = "MATCH (a)-[:TAGGED]->(:Tag) RETURN a.uid"


@pytest.fixture
def files(tmp_path):
    return {name: write(tmp_path / name, content) for name, content in INPUTS.items()}


@pytest.mark.slow
def test_any_order_of_loading_and_forgetting_gives_the_same_graph(local_graph, files):
    load(local_graph, *files.values(), options=TSQL)
    expected = contents(local_graph)
    assert rows(local_graph, "MATCH (t:Table) RETURN t.name, t.catalogued") == {
        *((f"dbo.{name}", True) for name in ("Posts", "Users", "Authors")),
        ("names", False),
        ("forum.dbo.digest", False),
    }
    assert rows(local_graph, "MATCH (a:Column)-[:JOINS]->(b) RETURN a.qualified_name, b.qualified_name") == {
        ("dbo.Posts.OwnerId", "dbo.Users.UserId")
    }
    assert rows(local_graph, "MATCH (:Term)-[:ASSIGNED_TO]-(c) RETURN c.uid") == {
        ("column:dbo.posts.ownerid",)
    }
    forget(local_graph, str(files["schema.sql"].parent), "steward_01")
    assert contents(local_graph) == ([], [])
    others = random.Random(4).sample(list(files.values())[1:], len(files) - 1)
    for file in (*others, files["schema.sql"]):
        load(local_graph, file, options=TSQL)
    assert contents(local_graph) == expected


def test_a_stewards_facts_follow_a_table_to_its_full_name_and_back(local_graph, files):
    load(
        local_graph,
        files["march.csv"],
        write(files["april.csv"], "sql\nSELECT id FROM posts\n"),
        options=TSQL,
    )
    said = Facts()
    for asset in ("table:posts", "column:posts.id", "table:names"):
        said.edge(asset, "TAGGED", said.named("Tag", "pii"))
    said.annotation("Table", "table:posts", description="Checked")
    put(local_graph, "steward:steward_01", said)
    before = journalled(local_graph)

    load(local_graph, files["schema.sql"], options=TSQL)
    assert rows(local_graph, TAGS) == {("table:dbo.posts",), ("column:dbo.posts.id",), ("table:names",)}
    assert rows(local_graph, "MATCH (t:Table {description: 'Checked'}) RETURN t.name") == {("dbo.Posts",)}
    forget(local_graph, "schema.sql", "steward_02")
    assert journalled(local_graph) == before


def test_a_stewards_facts_wait_for_a_forgotten_table_and_move_to_no_other(local_graph, tmp_path):
    archive = write(tmp_path / "archive.sql", "CREATE TABLE archive.orders (id int);")
    load(local_graph, archive, write(tmp_path / "shop.sql", "CREATE TABLE shop.orders (id int);"))
    said = Facts()
    said.edge("table:archive.orders", "TAGGED", said.named("Tag", "stale"))
    put(local_graph, "steward:steward_01", said)
    forget(local_graph, "archive.sql", "steward_02")
    assert rows(local_graph, TAGS) == set()
    load(local_graph, archive)
    assert rows(local_graph, TAGS) == {("table:archive.orders",)}


def test_a_load_that_was_stored_but_not_linked_is_finished(local_graph, files):
    load(local_graph, files["march.csv"], files["start.json"], options=TSQL)
    with local_graph.writing():
        writer = StoreWriter(Store(local_graph.home), local_graph.progress)
        writer.forget("start.json")
        writer.commit()
    assert rows(local_graph, "MATCH (j:Job) RETURN j.name") == {("load",)}
    finish_pending_load(local_graph)
    assert rows(local_graph, "MATCH (j:Job) RETURN j.name") == set()

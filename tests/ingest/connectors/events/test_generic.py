import json
from datetime import UTC, date, datetime

import pytest

from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.registry import read
from governance_assets.ingest.store import load_history
from tests.graph.contents import rows
from tests.ingest.connectors.events.examples import edge, node
from tests.ingest.loading import counts, load, write

SALES = ("Dashboard", "Sales")
NODES = [node(*SALES, address="/d/1"), node("Dashboard", "Stock")]
EDGES = [edge(SALES, "READS", ("Table", "orders"), tile="top")]


def facts(path):
    output = read(path, Options())
    assert (output.kind, output.rejects) == ("graph", [])
    return sorted(row for record in output.records for row in record.rows())


def test_every_layout_says_the_same(tmp_path):
    expected = facts(write(tmp_path / "a.jsonl", [*NODES, *EDGES]))
    assert ("READS", "dashboard:Sales", "table:orders", "", '{"tile":"top"}') in expected
    for whole in ([*NODES, *EDGES], {"nodes": NODES, "edges": EDGES}, [{"nodes": NODES}, {"edges": EDGES}]):
        assert facts(write(tmp_path / "b.json", json.dumps(whole, indent=1))) == expected
    nodes = write(tmp_path / "n.csv", "Label;Key;Address\nDashboard;Sales;/d/1\nDashboard;Stock;\n")
    edges = write(
        tmp_path / "e.csv",
        "type,from_label,from_key,to_label,to_key,tile\nreads,Dashboard,Sales,Table,orders,top\n",
    )
    assert sorted(facts(nodes) + facts(edges)) == expected


@pytest.mark.parametrize(
    "content",
    ["key,label,sql\n1,Daily,SELECT a FROM t\n", [{"key": 1, "label": "Daily", "sql": "SELECT a FROM t"}]],
)
def test_a_log_with_a_key_and_a_label_is_still_a_log(tmp_path, content):
    assert read(write(tmp_path / "saved", content), Options()).kind == "query_log"


def test_ends_meet_what_other_sources_describe(local_graph, tmp_path):
    mine = [*EDGES, edge(SALES, "SHOWS", ("column", "ORDERS.net")), node("Asset", "orders")]
    load(
        local_graph,
        write(tmp_path / "z.jsonl", mine),
        write(tmp_path / "a.jsonl", [node(*SALES, name="Sales by day")]),
        write(tmp_path / "schema.sql", "CREATE TABLE shop.Orders (Net int);"),
    )
    assert rows(local_graph, "MATCH (d:Dashboard)-->(x) RETURN d.name, labels(x)[0], x.name") == {
        ("Sales by day", "Table", "shop.Orders"),
        ("Sales by day", "Column", "Net"),
    }
    assert rows(local_graph, "MATCH (a:Asset) RETURN a.uid") == {("asset:orders",)}


def test_keys_and_values_are_only_ever_data(graph, tmp_path):
    key = "x'}) DETACH DELETE n //`\"\\ $rows"
    values = {"on": {"$date": "2024-03-01"}, "at": {"$time": "2024-03-01T10:00:00+01:00"}, "deep": {"a": [1]}}
    odd = {"mixed": [1, "a"], "large": [1, 2**70], "half": "\ud83d", "in": 1, "out": 2, "nan": [float("nan")]}
    lines = [
        node("Report", key, note=key, **values, **odd),
        edge(("Report", key), "MATCH", ("report", "b"), **odd) | {"key": {"by": key}},
        *(node(label, "k") for label in ("V", "E", "Vertex", "RETURN", "report")),
    ]
    report = load(graph, write(tmp_path / "a.jsonl", lines))
    assert counts(report) == (7, 7, 0, 0)
    assert rows(
        graph, "MATCH (a:Report)-[r:`MATCH`]->() RETURN a.name, a.note, r.by, a.on, a.at, a.deep"
    ) == {(key, key, key, date(2024, 3, 1), datetime(2024, 3, 1, 9, tzinfo=UTC), '{"a": [1]}')}
    assert rows(graph, "MATCH (n) WHERE n.name = 'k' RETURN count(n)") == {(5,)}


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (node("A`) DELETE (n", "k"), "`label` must be letters"),
        (edge(SALES, "R]->() //", SALES), "`type` must be letters"),
        (edge(SALES, "R", SALES) | {"key": {"a` = 1 //": 1}}, "must be letters"),
        (node("A", "k", **{"x`y": 1}), "the property name 'x`y' must be letters"),
        (node("A", "k", managed_by="me"), "`managed_by` is reserved"),
        (node("GovernanceJournal", "journal"), "is reserved"),
        ({"label": "A", "uid": "table:orders"}, "must start with `a:`"),
        ({"label": "A", "key": "k", "propertys": {}}, "Did you mean `properties`?"),
        (node("A", " "), "has no `key`"),
        (node("A", "k" * 1001), "longer than 1,000"),
        (node("A", "k", text="x" * 1_000_001), "longer than 1,000,000"),
        (node("Table", "."), "the key of a Table"),
        (node("Column", "net"), "the key of a Table"),
        (node("Column", "t.c", position="first"), "`position` must be a whole number"),
        (node("Table", "t", name=["t"]), "`name` must be text"),
        (node("A", "k", on={"$date": "March"}), "ISO 8601"),
        ({"type": "R", "from": "table:", "to": "a:b"}, "has no `key`"),
        ({"type": "R", "from": "orders", "to": "a:b"}, "`from` must be a uid"),
        ({"nodes": [node("A", "k"), 3]}, "node 2: a node or an edge must be"),
        ({"version": 2, "nodes": []}, "only version 1"),
        ({"time": "today", "nodes": []}, "`time` must be"),
    ],
)
def test_what_is_rejected(tmp_path, value, reason):
    [reject] = read(write(tmp_path / "a.jsonl", [NODES[0], value]), Options()).rejects
    assert reject.line == 2
    assert reason in reject.reason


def test_a_name_cannot_be_a_label_and_an_edge_type(local_graph, tmp_path):
    load(local_graph, write(tmp_path / "a.jsonl", [node("KPI", "margin")]))
    lines = [
        edge(SALES, "KPI", SALES),
        node("READS", "k"),
        edge(("X", "k"), "X", SALES),
        node("KPI", "churn"),
    ]
    assert counts(load(local_graph, write(tmp_path / "b.jsonl", lines))) == (4, 1, 0, 3)
    assert load_history.rejects(local_graph.home, [])["line"].to_list() == [1, 2, 3]
    assert rows(local_graph, "MATCH (k:KPI) RETURN k.name") == {("margin",), ("churn",)}


def test_a_file_without_times_is_a_snapshot(local_graph, tmp_path):
    load(local_graph, write(tmp_path / "a.jsonl", NODES))
    load(local_graph, write(tmp_path / "a.jsonl", [NODES[0], node("Dashboard", "Costs")]))
    assert rows(local_graph, "MATCH (d:Dashboard) RETURN d.name") == {("Sales",), ("Costs",)}


@pytest.mark.parametrize("step", [1, -1])
def test_dated_change_sets_add_and_remove_in_the_order_of_their_times(local_graph, tmp_path, step):
    sets = [
        {
            "nodes": [node(*SALES, tier=1, old=True), NODES[1]],
            "edges": [edge(SALES, "LINKS", ("Dashboard", "Stock"))],
        },
        {"nodes": [{**node(*SALES), "removed": True}, {**NODES[1], "removed": True}]},
        {"nodes": [node(*SALES, tier=2), {**node("Table", "absent", tier=3), "annotation": True}]},
    ]
    for day, changes in list(enumerate(sets, 1))[::step]:
        load(local_graph, write(tmp_path / "a.jsonl", [{"time": f"2024-03-0{day}", **changes}]))
    assert rows(local_graph, "MATCH (n) WHERE n.managed_by IS NOT NULL RETURN n.name, n.tier, n.old") == {
        ("Sales", 2, None)
    }

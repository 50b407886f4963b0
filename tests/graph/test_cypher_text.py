import pytest

from governance_assets.graph.cypher_text import is_ordered, names_read, returned_columns


@pytest.mark.parametrize(
    ("query", "columns"),
    [
        ("MATCH (t) RETURN t.uid AS table, count(*), t.name", ("table", "count(*)", "t.name")),
        ("CALL { RETURN 1 AS x } RETURN DISTINCT [a, b] as `a, b` // c, d\n ORDER BY x, y", ("a, b",)),
        ("RETURN 'RETURN x, y' AS a, n.limit AS limit LIMIT 3;", ("a", "limit")),
        ("RETURN 1 AS a UNION RETURN 2 AS a", ("a",)),
        ("MATCH (n) RETURN *", ()),
    ],
)
def test_returned_columns(query, columns):
    assert returned_columns(query) == columns


@pytest.mark.parametrize(
    ("query", "names"),
    [
        (
            "MATCH (t:Table {kind: view})-[:A|B*1..2]->(:`My Label`) RETURN {a: b}",
            {"Table", "A", "B", "My Label"},
        ),
        ("MATCH (n) WHERE n:Term OR EXISTS { MATCH (n)--(m) WHERE m:Topic } RETURN n", {"Term", "Topic"}),
        ("RETURN {n: COUNT { (a)-[:IN]->() }, s: ':Text'} // (:Comment)", {"IN"}),
    ],
)
def test_names_read(query, names):
    assert names_read(query).keys() == names


def test_only_the_last_return_orders_the_rows():
    assert is_ordered("MATCH (n) RETURN n ORDER BY n.name")
    assert not is_ordered("MATCH (n) WITH n ORDER BY n.name RETURN collect(n)")

import pytest

from governance_assets.graph.cypher_text import (
    certain_mistake,
    is_ordered,
    names_read,
    on_managed_nodes,
    returned_columns,
)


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


VALID = r"""
MATCH (n:A&!B|(C&%)) RETURN n
MATCH (n WHERE n.a > 1)-[r:R WHERE r.b]->{1,3}(m) RETURN n
MATCH p = SHORTEST 2 GROUPS (a)((x)-[:R]->(y))+(b) RETURN p
MATCH (n) CALL (n) { MATCH (n)--(m) RETURN count(m) AS c } RETURN c
MATCH (n) OPTIONAL CALL (*) { RETURN 1 AS c } RETURN c
MATCH (n) WHERE n.a IS :: LIST<INTEGER NOT NULL> | LOCAL DATETIME RETURN n
MATCH (n) WHERE n.a IS NOT TYPED TIMESTAMP WITH TIME ZONE RETURN n
MATCH (n) WHERE n.a IS NFKC NORMALIZED RETURN normalize(n.a, NFD) || 'x' AS x
MATCH (n) RETURN CASE n.a WHEN > 1, IS NULL THEN 1 ELSE 2 END AS end
MATCH (n:$('A')) RETURN n {.*, .a, b: 1} AS map
RETURN trim(BOTH 'x' FROM 'xax') AS t, 1_000 AS n, 0x1F AS h, 1e-3 AS e, .5 AS f
CYPHER runtime=slotted planner=cost MATCH (n) RETURN n;
MATCH (n) ORDER BY n.a DESCENDING OFFSET 1 LIMIT 2 RETURN n
MATCH (match:Order)-[:IN]->(return) RETURN match.limit AS skip, return AS table
MATCH (n) RETURN COLLECT { MATCH (n)--(m) RETURN m } AS a, COUNT { (n)--() } AS b, [(n)--(m) | m][0..1] AS c
RETURN reduce(s = 0, x IN [1] | s + x) AS s, 'it\'s (' AS `a ``(b`, "//" AS größe /* ) */
SHOW INDEXES YIELD name RETURN name
MATCH (a:Table), (b:Term) USING SCAN a:Table RETURN a, b
CALL db.labels
MATCH (n IS Table) RETURN DISTINCT n.a STARTS WITH 'a' XOR n.b =~ 'x' AS x
""".strip().split("\n")


@pytest.mark.parametrize("query", VALID)
def test_valid_cypher_has_no_certain_mistake(query):
    assert certain_mistake(query) is None


def test_neo4j_accepts_what_is_listed_as_valid(neo4j_driver):
    for query in VALID:
        neo4j_driver.execute_query(f"EXPLAIN {query}")


@pytest.mark.parametrize(
    ("query", "rest"),
    [
        ("MATCH (t:Table RETURN count(t)", "(t:Table RETURN count(t)"),
        ("MATCH (a)-[:R->(b) RETURN a", "[:R->(b) RETURN a"),
        ("MATCH (a {n: 1) RETURN a", "{n: 1) RETURN a"),
        ("MATCH (a)) RETURN a", ") RETURN a"),
        ("RETURN 'a' + 'b", "'b"),
        ("RETURN 1 /* a", "/* a"),
        ("// A note\nMACTH (a) RETURN a", "MACTH (a) RETURN a"),
        ("MATCH (a) WHERE a.b retrun a", "retrun a"),
    ],
)
def test_a_certain_mistake_is_found_at_its_place(query, rest):
    offset, _ = certain_mistake(query)
    assert query[offset:] == rest


@pytest.mark.parametrize(
    "marked",
    [
        "MATCH (t:Table@)<-[:PART_OF*0..1]-(@), (c:A|B@) RETURN count(t), (c), '(x:Y)'",
        "OPTIONAL MATCH(a@)-->(b@)<--(c@) WHERE (a:Table) OR (a:File OR b.n < (c)) RETURN size(a) - (b)",
        "MATCH (t:Table {#catalogued: false}) WHERE EXISTS { (t@)-[:READS]->(:Tag@) } RETURN f(t {.uid})",
    ],
)
def test_only_node_patterns_are_narrowed_to_our_nodes(marked):
    mark = "managed_by: 'governance_assets'"
    narrowed = on_managed_nodes(marked.replace("@", "").replace("#", ""))
    assert narrowed == marked.replace("@", f" {{{mark}}}").replace("#", f"{mark}, ")

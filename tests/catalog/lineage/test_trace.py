import json
import random

import pytest

from governance_assets.errors import GovernanceError

TABLES = "".join(f"CREATE TABLE {name} (x int, y text);" for name in "abcde")


def copy(source, target):
    return f"INSERT INTO {target} (x) SELECT x + 1 FROM {source}"


def test_cycles_depths_and_ranges(workshop, ask, pairs, say):
    workshop.ingest("schema.sql", TABLES + "CREATE VIEW v AS SELECT x FROM c;")
    days = {("a", "b"): 9, ("b", "c"): 5, ("c", "a"): 1}
    logged = (9, "etl", "CREATE VIEW w AS SELECT x FROM v")
    workshop.log([logged, *((day, "etl", copy(*pair)) for pair, day in days.items())])
    views = {("c", "v"), ("v", "w")}
    assert pairs("a --downstream") == {*days, *views}
    assert [(hop["from"], hop["depth"]) for hop in ask("v.x --upstream")] == [
        ("c.x", 1),
        ("b.x", 2),
        ("a.x", 3),
        ("c.x", 4),
    ]
    assert pairs("a --downstream --depth 2") == {("a", "b"), ("b", "c")}
    assert pairs("b --downstream --since 5d --until 5d") == {("b", "c"), *views}
    assert pairs("b --downstream --since 4d") == set()
    assert pairs("b --depth 1") == {("a", "b"), ("b", "c")}
    assert pairs("b --columns --upstream --depth 1") == {("a.x", "b.x")}
    assert [line for line in say("lineage a --upstream").splitlines() if "<" in line] == [
        "└─< c",
        "    └─< b",
        "        └─< a  (continued elsewhere in the tree)",
    ]
    assert say("lineage b.x --upstream --depth 1 --format mermaid").splitlines() == [
        "flowchart LR",
        '  n0["a.x"]',
        '  n1["b.x"]',
        '  n0 -->|"x + ?"| n1',
    ]


def test_a_trace_is_the_transitive_closure_however_deep(workshop, pairs, say):
    chance = random.Random(1)
    edges = {tuple(f"t{n}" for n in chance.sample(range(25), 2)) for _ in range(35)}
    edges |= {(f"deep{n}", f"deep{n + 1}") for n in range(1100)}
    lines = (
        {"type": "DERIVED_FROM", "from": {"label": "Table", "key": to}, "to": {"label": "Table", "key": of}}
        for of, to in sorted(edges)
    )
    workshop.ingest("edges.jsonl", "\n".join(map(json.dumps, lines)))
    for start in sorted({source for source, _ in edges if source[0] == "t"})[:6]:
        reached = {start}
        for _ in range(25):
            reached |= {target for source, target in edges if source in reached}
        assert pairs(f"{start} --downstream") == {edge for edge in edges if edge[0] in reached}
    assert say("lineage deep0 --downstream").splitlines()[-1].endswith("deep1100")


def test_shares_count_consumers_and_not_their_executions(workshop, ask):
    workshop.ingest("schema.sql", TABLES)
    workshop.log(
        [
            *((day, "analyst_01", "SELECT x FROM a WHERE x > 5") for day in range(5)),
            (1, "analyst_02", "SELECT lower(y) FROM a WHERE y IS NOT NULL"),
            (1, "analyst_03", "SELECT lower(t.y) AS low, x FROM a t WHERE t.y IS NOT NULL"),
            (1, "analyst_04", "SELECT * FROM a"),
        ]
    )
    assert [(one["text"], one["share"], one["executions"]) for one in ask("a --consumers")] == [
        ("LOWER(y)", 0.5, 2),
        ("y IS NOT NULL", 0.5, 2),
        ("x > ?", 0.25, 5),
    ]
    assert [(one["text"], one["share"]) for one in ask("a.x --consumers --since today")] == [("x > ?", 1)]


def test_mistakes_are_explained(shop, say):
    for words, message in {
        "ordrs": "Did you mean `orders`",
        "'in/*.csv'": "No file matches",
        "orders --since soon": "--since: `soon` is not a day",
        "orders --since 1d --until 2d": "runs backwards",
        "orders --redo --upstream": "do not go together",
        "orders items --consumers": "takes one dataset",
    }.items():
        with pytest.raises(GovernanceError, match=message):
            say(f"lineage {words}")

import json
import random
import shutil
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph import batches, journal, writer
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import Facts
from governance_assets.home import Home
from tests.graph.contents import contents, put, rows


def terms(*names, **properties):
    facts = Facts()
    for name in names:
        facts.named("Term", name, **properties)
    return facts


def chain(length):
    facts = terms(*(f"t{n}" for n in range(length)))
    for n in range(1, length):
        facts.edge(f"term:t{n}", "IS_A", f"term:t{n - 1}")
    return facts


def test_values_come_back_with_their_types(graph):
    noon = datetime(2026, 3, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    values = {
        "day": date(2026, 3, 1),
        "at": noon,
        "mixed": [1, "a"],
        "numbers": [1, 2.5],
        "nan": float("nan"),
    }
    put(graph, "source:a", terms("Größe 'x' `y`", **values, nested={"b": 1}, none=[], out=True))
    assert graph.read("MATCH (t:Term) RETURN t").dicts()[0]["t"] == {
        "uid": "term:größe 'x' `y`",
        "name": "Größe 'x' `y`",
        "managed_by": "governance_assets",
        "day": date(2026, 3, 1),
        "at": datetime(2026, 3, 1, 10, tzinfo=UTC),
        "mixed": ["1", "a"],
        "numbers": [1.0, 2.5],
        "nested": '{"b": 1}',
        "none": [],
        "out": True,
    }


def test_a_fact_lives_while_any_origin_asserts_it_and_the_higher_rank_wins(graph):
    described = "MATCH (t:Term) RETURN t.description, t.score"
    put(graph, "steward:steward_01", terms("a", description="steward"))
    put(graph, "source:glossary", terms("a", description="catalogue"))
    put(graph, "spec:guess", terms("a", description="inference", score=1))
    assert rows(graph, described) == {("steward", 1)}
    put(graph, "steward:steward_01", Facts())
    assert rows(graph, described) == {("catalogue", 1)}
    put(graph, "spec:guess", Facts())
    assert rows(graph, described) == {("catalogue", None)}
    put(graph, "source:glossary", Facts())
    assert rows(graph, described) == set()


def test_edges_and_annotations_wait_for_their_nodes(graph):
    learned = Facts()
    learned.edge("term:a", "IS_A", "term:b")
    learned.annotation("Term", "term:a", score=3)
    put(graph, "spec:s", learned)
    assert contents(graph) == ([], [])
    for _ in range(2):
        put(graph, "source:g", terms("a", "b"))
        assert rows(graph, "MATCH (a)-[:IS_A]->(b) RETURN a.name, a.score, b.name") == {("a", 3, "b")}
        put(graph, "source:g", terms("b"))
        assert contents(graph) == ([("Term", "term:b", '{"name": "b"}')], [])


@pytest.mark.slow
@pytest.mark.parametrize("part_size", [writer.PART_SIZE, 2])
def test_any_history_of_changes_ends_in_the_graph_of_its_last_facts(graph, monkeypatch, part_size):
    monkeypatch.setattr(writer, "PART_SIZE", part_size)
    monkeypatch.setattr(journal, "_CHECKPOINT_EVERY", 7)
    chance = random.Random(1)
    last = {}
    for _ in range(30):
        names, edges = chance.sample("abcde", chance.randint(0, 4)), {}
        facts = terms(*names)
        for _ in range(6):
            a, b, day = chance.choice("abcde"), chance.choice("abcde"), date(2026, 1, chance.randint(1, 2))
            edges[a, b, day] = chance.randint(1, 2)
            facts.edge(f"term:{a}", "ISSUED", f"term:{b}", {"day": day}, runs=edges[a, b, day])
        origin = chance.choice(["spec:low", "source:high"])
        put(graph, origin, facts)
        last[origin] = names, edges
        low, high = (last.get(origin, ([], {})) for origin in ("spec:low", "source:high"))
        alive = {*low[0], *high[0]}
        expected = [(*edge, runs) for edge, runs in (low[1] | high[1]).items() if set(edge[:2]) <= alive]
        found = graph.read("MATCH (a)-[i:ISSUED]->(b) RETURN a.name, b.name, i.day, i.runs").values
        assert sorted(found) == sorted(expected)
    before = contents(graph)
    graph.rebuild()
    assert contents(graph) == before


def test_an_unchanged_snapshot_has_no_differences():
    assert differences(chain(3).frame(), chain(3).frame()).is_empty()
    assert len(differences(chain(3).frame(), chain(2).frame())) == 2


class Crash(Exception):
    pass


def crash_after(elements):
    def progress(task, done, total):
        if done >= elements:
            raise Crash

    return progress


def test_a_large_change_resumes_where_it_stopped(home, monkeypatch):
    monkeypatch.setattr(batches, "TRANSACTION_CAP", 10)
    monkeypatch.setattr(batches, "_MESSAGE_ROWS", 8)
    with ContextGraph(home, crash_after(45)) as graph, pytest.raises(Crash):
        put(graph, "source:a", chain(30))
    with ContextGraph(home) as graph:
        assert 0 < len(rows(graph, "MATCH (a)-[:IS_A]->() RETURN a.uid")) < 29
        assert [len(part) for part in contents(graph)] == [30, 29]


@pytest.mark.parametrize(("begun_with", "elements"), [(7, 3), (7, 17), (7, 30), (7, 48), (0, 25)])
def test_a_change_in_parts_resumes_in_the_order_in_which_it_began(home, monkeypatch, begun_with, elements):
    def stairs(first, last):
        facts = terms(*(f"t{n}" for n in range(first, last)))
        for n in range(first + 1, last):
            facts.edge(f"term:t{n}", "IS_A", f"term:t{n - 1}", steps=last)
        return facts

    monkeypatch.setattr(batches, "TRANSACTION_CAP", 3)
    monkeypatch.setattr(writer, "PART_SIZE", begun_with)
    with ContextGraph(home) as graph:
        put(graph, "source:a", stairs(0, 20))
    with ContextGraph(home, crash_after(elements)) as graph, pytest.raises(Crash):
        put(graph, "source:a", stairs(10, 30))
    monkeypatch.setattr(writer, "PART_SIZE", 4)
    with ContextGraph(home) as graph:
        assert [len(part) for part in contents(graph)] == [20, 19]
        assert rows(graph, "MATCH (a)-[i:IS_A]->(b) RETURN a.name, b.name, i.steps") == {
            (f"t{n}", f"t{n - 1}", 30) for n in range(11, 30)
        }
        [(counts,)] = rows(graph, "MATCH (w:GovernanceJournal) RETURN w.counts")
        assert json.loads(counts) == {"(Term)": 20, "[IS_A]": 19}


def test_a_change_within_the_cap_is_seen_whole_or_not_at_all(home):
    with ContextGraph(home) as graph:
        put(graph, "spec:a", chain(2))
    with ContextGraph(home, crash_after(28)) as graph, pytest.raises(Crash):
        put(graph, "spec:a", chain(30))
    with ContextGraph(home) as graph:
        assert rows(graph, "MATCH (t:Term) RETURN t.name") == {("t0",), ("t1",)}
        assert [len(part) for part in contents(graph)] == [30, 29]


def test_the_graph_follows_a_journal_that_was_restored_from_a_copy(graph, tmp_path):
    put(graph, "source:a", terms("a"))
    shutil.copytree(graph.home.path / "journal", tmp_path / "copy")
    put(graph, "source:a", terms("a", "b"))
    shutil.rmtree(graph.home.path / "journal")
    shutil.copytree(tmp_path / "copy", graph.home.path / "journal")
    graph.journal.append("source:c", terms("c").frame(), Provenance("while the graph was away"))
    assert [uid for _, uid, _ in contents(graph)[0]] == ["term:a", "term:c"]


def test_a_damaged_journal_file_is_named(local_graph):
    put(local_graph, "source:a", terms("a"))
    for file in (local_graph.home.path / "journal").rglob("*.parquet"):
        file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(GovernanceError, match=f"{file.name} is missing or damaged"):
        local_graph.catch_up()


def test_a_name_is_either_a_label_or_an_edge_type(graph):
    put(graph, "source:a", chain(2))
    facts = Facts()
    facts.named("IS_A", "x")
    with pytest.raises(GovernanceError, match="both a label and an edge type"):
        put(graph, "spec:b", facts)
    assert graph.journal.position == 1


def test_nodes_of_other_tools_are_never_touched(neo4j_home, neo4j_driver):
    neo4j_driver.execute_query("CREATE (:Term {uid: 'term:t0', theirs: true})-[:IS_A]->(:Movie)")
    with ContextGraph(neo4j_home) as graph:
        put(graph, "source:a", chain(2))
        graph.rebuild()
        put(graph, "source:a", terms("t0", description="ours"))
        put(graph, "source:a", Facts())
        graph.clear_if_ours()
    left = neo4j_driver.execute_query("MATCH (n) RETURN properties(n) AS n, COUNT { (n)--() } AS edges")
    assert sorted((tuple(record) for record in left.records), key=str) == [
        ({"uid": "term:t0", "theirs": True}, 1),
        ({}, 1),
    ]


def test_two_homes_do_not_share_one_neo4j(neo4j_home, tmp_path):
    with ContextGraph(neo4j_home) as graph:
        put(graph, "source:a", terms("a"))
    with ContextGraph(Home(tmp_path / "other")) as other:
        with pytest.raises(GovernanceError, match="graph of another home"):
            put(other, "source:a", terms("b"))
        assert rows(other, "MATCH (t:Term) RETURN t.name") == {("a",)}


def test_an_edge_without_a_key_changes_apart_from_its_neighbour_that_has_one(graph):
    def edge(key=None, **properties):
        facts = terms("a", "b")
        facts.edge("term:a", "DERIVED_FROM", "term:b", key, **properties)
        return facts

    edges = "MATCH ()-[r:DERIVED_FROM]->() RETURN r.via, r.score"
    put(graph, "source:a", edge({"via": "q"}))
    put(graph, "spec:b", edge(score=1))
    put(graph, "spec:b", edge(score=2))
    assert rows(graph, edges) == {("q", None), (None, 2)}
    put(graph, "spec:b", Facts())
    assert rows(graph, edges) == {("q", None)}

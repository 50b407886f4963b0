import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.pipeline.run_checks import PersistBlocked, phase_checks
from tests.workshop import RUNS, Workshop, days_ago

GRAPH = "persist.graph.nodes = [{ label = Number, key = n }]\n"


def failures(run):
    checks = phase_checks(run.spec, "retrieve", run.retrieve().note)
    return {check.name: check.blocking for check in checks if not check.passed}


def reading(label, more=""):
    return f'retrieve.queries.a.cypher = "OPTIONAL MATCH (n:{label}) RETURN count(n) AS n"\n{more}'


def numbers(last, more):
    return f'retrieve.queries.a.cypher = "UNWIND range(1, {last}) AS n RETURN n"\n{more}'


def test_a_misspelling_in_an_included_query_keeps_the_earlier_results(shop):
    shop.write("tally", 'include "_runs.conf"')
    shop.write("_runs", RUNS)
    shop.phases("tally")
    shop.write("_runs", RUNS.replace("ISSUED", "ISSUD"))
    with pytest.raises(GovernanceError, match=r"_runs.conf:2: .* `ISSUD`. Did you mean `ISSUED`"):
        shop.phases("tally")
    assert shop.rows("MATCH (t:Tally) RETURN t.runs") == {(3,)}


def test_only_a_likely_misspelling_blocks(shop):
    shop.write("teams", numbers(1, "persist.graph.nodes = [{ label = Tables, key = n }]"))
    expected = {
        ("Table", ""): {},
        ("table", ""): {"known_names": True},
        ("Tabel", ""): {"known_names": True},
        ("Organisaton", ""): {"known_names": True},
        ("Dashboard", ""): {"known_names": False},
        ("Policy", ""): {"core_names_present": False},
        ("Tables", ""): {},
        ("Team", ""): {"known_names": True},
        ("Team", "retrieve.expected_names = Team"): {},
    }
    found = {}
    for case in expected:
        shop.write("one", reading(*case))
        found[case] = failures(shop.start("one"))
    assert found == expected


def test_a_label_that_only_neo4j_has_is_no_misspelling(tmp_path, neo4j_home, neo4j_driver):
    neo4j_driver.execute_query("CREATE (:Team)")
    with ContextGraph(neo4j_home) as graph:
        workshop = Workshop(tmp_path, graph)
        workshop.write("one", reading("Team"))
        assert failures(workshop.start("one")) == {}


def test_a_misspelling_stops_the_propagation_after_an_edit(shop, governance):
    def said(label):
        shop.write("tag_propagation", reading(label, GRAPH))
        done = governance("tag", "orders", label)
        return done.stdout + done.stderr

    assert "Did you mean `Table`" in said("Tabel")
    assert not shop.rows("MATCH (n:Number) RETURN n.uid")
    shop.write("teams", numbers(1, "persist.graph.nodes = [{ label = Team, key = n }]"))
    assert "not propagated" not in said("Team")
    assert shop.rows("MATCH (n:Number) RETURN n.uid")


@pytest.mark.slow
@pytest.mark.parametrize("persist", [GRAPH, ""], ids=["graph", "tables"])
def test_a_sudden_loss_warns_or_blocks_but_not_on_an_older_day(shop, persist):
    def passes(last, more="", day=None):
        shop.write("numbers", numbers(last, persist + more))
        [check] = phase_checks(shop.start("numbers").spec, "persist", shop.phases("numbers", day))
        return check.passed

    limit = "persist.max_loss = 0.25"
    assert [passes(18), passes(9), passes(4), passes(4)] == [True, True, False, True]
    assert passes(1, limit, days_ago(1))
    # A second try is judged against the same result, since the first replaced nothing.
    for _ in range(2):
        with pytest.raises(PersistBlocked, match=r"50% smaller .* from 4 to 2\."):
            passes(2, limit)
    assert passes(3, limit)

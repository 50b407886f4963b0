import dagster as dg
import pytest

from governance_assets.orchestration.graph_asset import unreported_change
from governance_assets.orchestration.instance import opened_instance
from tests.workshop import PAYROLL, RUNS, days_ago

GROUPS = """
    retrieve.queries.points.file = points.csv
    retrieve.min_rows = 4
    train {
      before = [{ type = assemble, input = [x], output = features }]
      model { type = kmeans, grid { k = [2, 3] } }
      min_score = 0.8
    }
    persist.graph.nodes = [{ label = Group, key = cluster, properties { size = cluster_size } }]
"""
READER = 'retrieve.queries.a.cypher = "MATCH (g:Group) RETURN g.size AS size"'


def points(workshop, *values):
    workshop.write("points.csv", "\n".join(map(str, ["x", *values])))


def metadata(instance, *key):
    event = instance.get_latest_materialization_event(dg.AssetKey(key))
    return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}


@pytest.mark.slow
def test_a_run_is_recorded_with_what_an_analyst_needs_to_see(shop):
    points(shop, 0, 1, 2, 50, 51)
    shop.write("groups", GROUPS)
    shop.write("tally", RUNS)
    outcome = shop.run()["groups"]
    assert (outcome.status, outcome.model, outcome.params, outcome.written) == (
        "success",
        "kmeans",
        {"k": 2},
        2,
    )
    with opened_instance(shop.graph.home) as instance:
        assert instance.get_run_by_id(outcome.run).is_success
        assert instance.get_materialized_partitions(dg.AssetKey(["groups", "persist"])) == {str(days_ago(0))}
        retrieved, trained = metadata(instance, "tally", "retrieve"), metadata(instance, "groups", "train")
        persisted = metadata(instance, "groups", "persist")
    assert persisted["Group"] == 2
    assert [column.name for column in persisted["dagster/column_schema"].columns] == ["Group", "Group.size"]
    assert "sum(i.runs)" in retrieved["cypher"]
    assert (retrieved["dagster/row_count"], retrieved["preview"].splitlines()[-1]) == (1, "| all | 3 |")
    assert trained["candidates"].count("| kmeans |") == 2
    assert trained["scores"].startswith("![silhouette of each candidate](data:image/svg+xml")


@pytest.mark.slow
def test_a_failed_check_keeps_the_good_results_and_holds_back_what_depends_on_them(shop):
    points(shop, 0, 1, 2, 50, 51)
    shop.write("groups", GROUPS)
    shop.write("reader", READER)
    shop.write("tally", RUNS)
    shop.run("groups")
    for values, reason in (((0, 50, 51), "`retrieve.min_rows` asks for 4"), (range(9), "asks for 0.8")):
        points(shop, *values)
        outcomes = shop.run()
        assert {name: one.status for name, one in outcomes.items()} == {
            "groups": "blocked",
            "reader": "blocked",
            "tally": "success",
        }
        assert reason in outcomes["groups"].message
        assert shop.rows("MATCH (g:Group) RETURN g.size") == {(3,), (2,)}


@pytest.mark.slow
def test_a_spec_that_fails_or_is_broken_stops_no_other(shop):
    shop.write("broken", "retrieve.query = 1")
    shop.write("failing", 'retrieve.queries.a.cypher = "RETURN nothing"')
    shop.write("tally", RUNS)
    outcomes = shop.run()
    assert [outcomes[name].status for name in ("broken", "failing", "tally")] == [
        "failed",
        "failed",
        "success",
    ]
    assert "failing.conf:1: retrieve.queries.a" in outcomes["failing"].message


def test_values_from_the_environment_are_recorded_nowhere(shop, monkeypatch):
    monkeypatch.setenv("A_TOKEN", "hunter2hunter2")
    shop.write("shown", 'retrieve { parameters.p = ${?A_TOKEN}, queries.a.cypher = "RETURN $p AS p" }')
    shop.write("broken", 'retrieve.queries.a.cypher = "RETURN "${?A_TOKEN}')
    shop.write("failing", """retrieve.queries.a.cypher = "UNWIND ['"${?A_TOKEN}"'] AS t RETURN date(t)" """)
    outcomes = shop.run()
    assert [outcomes[name].status for name in ("shown", "broken", "failing")] == ["success", *["failed"] * 2]
    assert "hunter2" not in repr(outcomes)
    folders = (shop.graph.home.path / name for name in ("dagster", "cache"))
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    assert any(b"failing.conf:1" in file.read_bytes() for file in files)
    assert not [file for file in files if b"hunter2" in file.read_bytes()]


def test_dagster_learns_of_a_plain_ingest(shop):
    shop.write("tally", RUNS)
    shop.run()
    with opened_instance(shop.graph.home) as instance:
        assert unreported_change(shop.graph.home, instance) is None
        shop.log([(0, "analyst_03", PAYROLL)], "more.csv")
        assert unreported_change(shop.graph.home, instance).asset_key.path == ["context_graph"]

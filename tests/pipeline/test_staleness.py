import pytest

from governance_assets.pipeline.staleness import freshness
from tests.workshop import PAYROLL, RUNS

READER = 'retrieve.queries.a.cypher = "MATCH (t:Tally) RETURN t.runs AS runs"'


@pytest.mark.slow
def test_what_makes_a_spec_stale(shop):
    def stale():
        found = freshness(shop.project, shop.graph, shop.tables)
        return {name: one.reasons for name, one in found.items() if one.reasons}

    def run_all():
        for name in shop.project.specs:
            shop.phases(name)
        assert stale() == {}

    shop.write("tally", RUNS)
    shop.write("reader", READER)
    shop.write("list.csv", "n\n1\n")
    shop.write("listed", "retrieve.queries.a.file = list.csv")
    assert set(stale().values()) == {("never run",)}
    run_all()

    shop.write("tally", RUNS + "window = 1")
    assert stale() == {"tally": ("the spec was edited",), "reader": ("tally is stale",)}
    shop.phases("tally")
    assert stale() == {"reader": ("tally has new results",)}
    run_all()

    shop.write("list.csv", "n\n1\n2\n")
    assert stale() == {"listed": ("its files changed",)}
    run_all()

    shop.log([(1, "analyst_03", PAYROLL)], "more.csv")
    assert [reasons[0] for reasons in stale().values()] == ["new input"] * 3


def test_keys_that_cannot_change_the_results_leave_a_spec_fresh(shop):
    shop.write("tally", RUNS + 'schedule.cron = "@daily"')
    shop.phases("tally")
    shop.write(
        "tally",
        RUNS + 'schedule.cron = "@hourly", description = Runs, persist.max_loss = 0.1, depends_on = []\n'
        "retrieve.expected_names = Team",
    )
    assert freshness(shop.project, shop.graph, shop.tables)["tally"].reasons == ()


def test_the_version_that_the_release_stored_is_still_recognised(workshop):
    workshop.write("one", 'description = One, retrieve.queries.a.cypher = "RETURN 1 AS n"')
    assert workshop.project.specs["one"].has_version("4df5f8a491d29f53")
    workshop.write("one", 'description = One, retrieve.queries.a.cypher = "RETURN 2 AS n"')
    assert not workshop.project.specs["one"].has_version("4df5f8a491d29f53")

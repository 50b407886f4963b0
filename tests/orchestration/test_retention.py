import pytest

from governance_assets.errors import GovernanceError
from governance_assets.orchestration.instance import opened_instance
from governance_assets.orchestration.retention import VARIABLE, first_kept_day, remove_expired
from governance_assets.orchestration.spec_assets import spec_keys
from tests.workshop import RUNS, days_ago


@pytest.mark.slow
def test_old_days_go_with_their_runs_except_the_one_in_the_graph(workshop, monkeypatch):
    shop, home = workshop.open_shop(days=6), workshop.graph.home
    for name in ("tally", "idle"):
        shop.write(name, RUNS.replace("Tally", name.title()))
    shop.phases("idle", days_ago(4))
    # Its newest partition never got as far as the graph.
    shop.tables.save("idle", days_ago(0), "retrieve", shop.start("idle").retrieve())
    shop.phases("tally", days_ago(1))
    old = shop.run("tally", day=days_ago(5))["tally"].run
    # A run that the daemon launched has its output here.
    (output := home.path / "dagster" / "storage" / old / "compute_logs").mkdir(parents=True)
    (output / "run.err").write_text("Started")
    shop.phases("tally", days_ago(2))
    with opened_instance(home) as instance:
        assert remove_expired(home, instance) == []
    assert shop.tables.days("tally") == [days_ago(5), days_ago(2), days_ago(1)]

    monkeypatch.setenv(VARIABLE, "2")
    run = shop.run("tally")["tally"].run
    assert shop.tables.days("tally") == [days_ago(1), days_ago(0)]
    assert shop.tables.days("idle") == [days_ago(4), days_ago(0)]
    with opened_instance(home) as instance:
        assert instance.get_run_ids() == [run]
        assert instance.get_materialized_partitions(spec_keys("tally")[-1]) == {str(days_ago(0))}
    assert {file.stem for file in home.path.glob("dagster/history/runs/*-*.db")} == {run}
    assert not output.parent.exists()

    # A run never loses the partition that it is working on.
    assert shop.run("tally", day=days_ago(5))["tally"].status == "success"
    assert len(shop.tables.saved("tally")) == 9


@pytest.mark.parametrize("text", ["0", "-1", "1.5", "30 days", "²", "9" * 30])
def test_a_bad_setting_is_named(monkeypatch, text):
    monkeypatch.setenv(VARIABLE, text)
    with pytest.raises(GovernanceError, match=f"{VARIABLE}: .* is not a number of days"):
        first_kept_day()

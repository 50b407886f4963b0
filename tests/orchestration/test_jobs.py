"""What the UI's buttons launch, and what the UI is told of each spec."""

import dagster as dg
import pytest

from governance_assets.orchestration.build import build_definitions
from governance_assets.orchestration.instance import opened_instance
from tests.workshop import PAYROLL, RUNS, days_ago

pytestmark = pytest.mark.slow
TALLY = "MATCH (t:Tally) RETURN t.runs"


def definitions(workshop):
    return build_definitions(workshop.project, workshop.graph.home)


def add_a_source_of_one_more_run(shop):
    (shop.folder / "more.csv").write_text(
        f"time,user,sql\n{days_ago(0)} 00:00:01,analyst_01,SELECT id FROM staff\n"
    )
    shop.write("sources/z_logs.conf", 'path = "../../more.csv"')


def test_materialize_all_fails_for_each_mistake_and_runs_the_rest_in_order(shop):
    (shop.folder / "notes.txt").write_text("Dear all")
    shop.write("sources/bad.conf", 'path = "../../notes.txt"')
    shop.write(
        "absent",
        'quality { zone = trusted, dataset.path = "none.csv", requirements = [{ type = completeness }] }',
    )
    shop.write("oops", "retrieve.query = 1")
    add_a_source_of_one_more_run(shop)
    shop.write("tally", RUNS)
    job = definitions(shop).resolve_implicit_global_asset_job_def()
    result = job.execute_in_process(partition_key=str(days_ago(0)), raise_on_error=False)
    failed = {event.step_key.partition("__")[0] for event in result.get_step_failure_events()}
    assert (result.success, failed) == (False, {"sources", "absent", "oops"})
    assert shop.rows(TALLY) == {(4,)}


def test_one_job_runs_everything_for_today_and_asks_nothing(shop, capfd):
    def launch():
        return (
            definitions(shop).resolve_job_def("run_everything_today").execute_in_process(raise_on_error=False)
        )

    add_a_source_of_one_more_run(shop)
    shop.write("tally", RUNS)
    shop.write("listed", tables := 'retrieve.queries.a.cypher = "MATCH (t:Table) RETURN t.name AS name"')
    assert launch().success
    assert shop.rows(TALLY) == {(4,)}
    shop.write("oops", "retrieve.query = 1")
    shop.write("listed", tables.replace("AS name", "AS name LIMIT 1"))
    [failure] = launch().get_step_failure_events()
    assert "listed: The result is 80% smaller" in capfd.readouterr().err
    assert "oops.conf:1" in failure.step_failure_data.user_failure_data.description


def test_a_stale_or_broken_spec_fails_a_check_on_its_asset(shop):
    def tick():
        built = definitions(shop)
        with dg.build_sensor_context(instance, definitions=built, resources=built.resources) as context:
            events = built.resolve_sensor_def("spec_status").evaluate_tick(context).asset_events
        for event in events:
            assert event.asset_check_key in built.resolve_asset_graph().asset_check_keys
            instance.report_runless_asset_event(event)
        return {event.asset_key.to_user_string(): (event.passed, event.description) for event in events}

    shop.write("tally", RUNS)
    with opened_instance(shop.graph.home) as instance:
        assert tick() == {"tally/persist": (False, "Stale: never run.")}
        shop.run()
        assert tick() == {}
        shop.log([(0, "analyst_03", PAYROLL)], "more.csv")
        assert (tick(), tick()) == ({"tally/persist": (False, "Stale: new input.")}, {})
        # This run plans the check, and ends before it.
        shop.write("tally", RUNS.replace("ISSUED", "ISSUD"))
        assert shop.run()["tally"].status == "blocked"
        assert (tick()["tally/persist"][0], tick()) == (False, {})
        shop.write("tally", "retrieve.query = 1")
        passed, said = tick()["tally/spec_error"]
        assert (passed, "tally.conf:1" in said) == (False, True)

from collections import Counter
from datetime import UTC, datetime, time, timedelta

import dagster as dg
import pytest

from governance_assets.compose.project import load_project
from governance_assets.orchestration.build import as_dagster_loads, build_definitions
from governance_assets.pipeline.project import shipped_specs
from tests.workshop import PAYROLL, RUNS, days_ago

READER = 'retrieve.queries.a.cypher = "MATCH (t:Tally) RETURN t.runs AS runs"\n'
RUNNING = dg.DefaultScheduleStatus.RUNNING


def requests_of(built, schedule, due=None):
    context = dg.build_schedule_context(
        scheduled_execution_time=due or datetime.now(UTC), repository_def=built.get_repository_def()
    )
    return built.resolve_schedule_def(schedule).evaluate_tick(context).run_requests


def request_of(built, schedule, due=None):
    [request] = requests_of(built, schedule, due)
    return request


def specs_run_by(built, schedule):
    job = built.resolve_job_def(built.resolve_schedule_def(schedule).job_name)
    keys = request_of(built, schedule).asset_selection or job.asset_layer.executable_asset_keys
    return {key.path[0] for key in keys} - {"context_graph"}


def definitions(workshop):
    return build_definitions(workshop.project, workshop.graph.home)


def test_a_schedule_runs_the_utc_day_whatever_its_own_zone(shop):
    shop.write("tally", RUNS + 'schedule { cron = "0 8 * * *", timezone = Asia/Tokyo }')
    built = definitions(shop)
    schedule = built.resolve_schedule_def("tally_schedule")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 8 * * *", "Asia/Tokyo")
    due = datetime.combine(days_ago(1), time(23), UTC)
    assert request_of(built, "tally_schedule", due).partition_key == str(days_ago(1))


@pytest.mark.slow
def test_the_shipped_specs_fit_each_model_once_a_night_and_keep_their_names(local_home):
    project = load_project(shipped_specs())
    built = build_definitions(project, local_home)
    running = [one.name for one in built.schedules if one.default_status == RUNNING]
    assert sorted(running) == ["nightly", "tag_propagation_schedule"]
    runs = Counter(name for schedule in running for name in specs_run_by(built, schedule))
    assert runs == dict.fromkeys(project.specs, 1) | {"tag_propagation": 2}
    for name in project.specs:
        assert built.resolve_schedule_def(f"{name}_schedule").job_name == f"{name}_job"


def test_a_shared_job_leaves_out_a_spec_with_another_time_and_fails_for_a_broken_one(workshop):
    for name, hour in (("a", 5), ("b", 3), ("c", 3)):
        workshop.write(name, READER + f'schedule {{ cron = "0 {hour} * * *", job = nightly }}')
    workshop.write("oops", "retrieve.query = 1")
    built = definitions(workshop)
    running = {one.name: one.cron_schedule for one in built.schedules if one.default_status == RUNNING}
    assert running == {"nightly": "0 3 * * *", "a_schedule": "0 5 * * *"}
    assert specs_run_by(built, "nightly") == {"b", "c", "oops"}


def test_a_schedule_reruns_what_it_needs_only_if_that_could_have_changed(shop):
    def run_by_reader():
        return specs_run_by(definitions(shop), "reader_schedule")

    shop.write("tally", RUNS)
    shop.write("reader", READER + 'schedule.cron = "@daily"')
    shop.phases("tally", days_ago(1))
    assert run_by_reader() == {"tally", "reader"}
    shop.phases("tally")
    shop.phases("reader")
    assert run_by_reader() == {"reader"}
    shop.log([(0, "analyst_03", PAYROLL)], "more.csv")
    assert run_by_reader() == {"tally", "reader"}

    shop.write("same.py", "def same(table, context):\n    return table\n")
    shop.write("tally", RUNS + 'train.before = [{ type = python, function = "same.py:same" }]')
    shop.phases("tally")
    assert run_by_reader() == {"tally", "reader"}


def test_the_hourly_propagation_launches_a_run_only_for_a_new_day_or_a_changed_graph(shop):
    def launches(due=None):
        return len(requests_of(definitions(shop), "tag_propagation_schedule", due))

    for file in (*shipped_specs().glob("_*.conf"), shipped_specs() / "tag_propagation.conf"):
        shop.write(file.name, file.read_text())
    shop.phases("tag_propagation", days_ago(1))
    assert (launches(datetime.now(UTC) - timedelta(1)), launches()) == (0, 1)
    shop.phases("tag_propagation")
    assert launches() == 0
    shop.log([(0, "analyst_03", PAYROLL)], "more.csv")
    assert launches() == 1


def test_a_source_cannot_ask_to_run_only_if_stale(workshop):
    workshop.write("sources/logs.conf", 'path = "*.csv"\nschedule { cron = "@daily", only_if_stale = true }')
    [problem] = as_dagster_loads(workshop.project, workshop.graph.home).broken["sources/logs"]
    assert "logs.conf:2: schedule.only_if_stale: only a pipeline" in str(problem)

from datetime import UTC, datetime, time
from pathlib import Path

import dagster as dg

from governance_assets.orchestration import workspace
from governance_assets.orchestration.build import build_definitions
from tests.workshop import RUNS, days_ago

ROOT = Path(__file__).parents[2]


def definitions(workshop):
    built = build_definitions(workshop.project, workshop.graph.home)
    dg.Definitions.validate_loadable(built)
    return built


def test_the_asset_graph(shop):
    shop.write("tally", RUNS)
    shop.write("top-runs", 'retrieve.queries.a.cypher = "MATCH (t:Tally) RETURN t.runs AS runs"')
    shop.write("half done", "retrieve {")
    specs = definitions(shop).resolve_all_asset_specs()
    assert {s.key.to_user_string(): sorted(d.asset_key.to_user_string() for d in s.deps) for s in specs} == {
        "context_graph": [],
        "tally/retrieve": ["context_graph"],
        "tally/train": ["tally/retrieve"],
        "tally/persist": ["tally/train"],
        "top-runs/retrieve": ["context_graph", "tally/persist"],
        "top-runs/train": ["top-runs/retrieve"],
        "top-runs/persist": ["top-runs/train"],
        "half_done_96d9/spec_error": [],
    }
    days = {tuple(s.partitions_def.get_partition_keys()) for s in specs if s.partitions_def}
    assert days == {tuple(str(days_ago(ago)) for ago in (2, 1, 0))}


def test_an_edit_changes_the_code_version_of_its_own_assets_alone(workshop):
    def versions():
        return {(s.key.path[0], s.code_version) for s in definitions(workshop).resolve_all_asset_specs()}

    workshop.write("edited", RUNS)
    workshop.write("spared", RUNS)
    before = versions()
    workshop.write("edited", RUNS + "window = 7")
    assert [name for name, _ in versions() - before] == ["edited"]


def test_a_schedule_runs_the_utc_day_whatever_its_own_zone(shop):
    shop.write("tally", RUNS + 'schedule { cron = "0 8 * * *", timezone = Asia/Tokyo }')
    built = definitions(shop)
    schedule = built.resolve_schedule_def("tally_schedule")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 8 * * *", "Asia/Tokyo")
    due = datetime.combine(days_ago(1), time(23), UTC)
    context = dg.build_schedule_context(
        scheduled_execution_time=due, repository_def=built.get_repository_def()
    )
    assert [request.partition_key for request in schedule.evaluate_tick(context).run_requests] == [
        str(days_ago(1))
    ]


def test_the_checkout_is_set_up_like_a_new_project():
    assert (ROOT / "workspace.yaml").read_text() == workspace.WORKSPACE
    assert (ROOT / "dagster.yaml").read_text() == workspace.PLAIN_DAGSTER_DEV

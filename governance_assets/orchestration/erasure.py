"""Removes a name from Dagster's history. Every change goes through `DagsterInstance`.

Events cannot be edited. So the runs that hold the name are deleted, their assets are wiped, and the last
materialisation and check results of each partition are reported again without it.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluation
from dagster._core.scheduler.instigation import InstigatorTick
from dagster._record import replace

from governance_assets.home import replacing
from governance_assets.orchestration.instance import delete_runs

Scrub = Callable[[Any], Any]
"""Takes one of Dagster's records as JSON, and returns it without the name."""

# Sensors' events, and those reported here, belong to no run. Dagster files them under this id.
_NO_RUN = ""
_PAGE = 1000


def erase_from_instance(instance: dg.DagsterInstance, scrub: Scrub, pending: Path) -> None:
    """`pending` holds the plan until it is carried out, since a wipe destroys what it was made from."""

    def scrubbed(record: Any) -> Any:
        old = json.loads(dg.serialize_value(record))
        return record if (new := scrub(old)) == old else dg.deserialize_value(json.dumps(new))

    if not pending.exists():
        with replacing(pending) as draft:
            draft.write_text(dg.serialize_value(_plan(instance, scrubbed)), encoding="utf-8")
    plan: Any = dg.deserialize_value(pending.read_text(encoding="utf-8"))
    delete_runs(instance, plan["runs"])
    instance.wipe_assets(plan["assets"])
    for event in plan["events"]:
        instance.report_runless_asset_event(event)
    for tick in _ticks(instance):
        if (new := scrubbed(tick)) is not tick:
            instance.update_tick(new)
    for backfill in instance.get_backfills():
        if (new := scrubbed(backfill)) is not backfill:
            instance.update_backfill(new)
    pending.unlink()


def _plan(instance: dg.DagsterInstance, scrubbed: Callable[[Any], Any]) -> dict[str, Any]:
    def names_them(record: Any) -> bool:
        return scrubbed(record) is not record

    runs, assets, checks = [], set(), _check_results(instance)
    for run_id, run in {_NO_RUN: None, **{run.run_id: run for run in instance.get_runs()}}.items():
        events = instance.all_logs(run_id)
        if names_them(run) or any(map(names_them, events)):
            runs.append(run_id)
            assets |= {event.dagster_event.asset_key for event in events if event.dagster_event}
    # Dagster keeps copies of these two, which outlive their runs.
    entries = (record.asset_entry for record in instance.get_asset_records())
    assets |= {entry.asset_key for entry in entries if names_them(entry.last_materialization)}
    assets |= {result.asset_key for result in checks if names_them(result)}
    wiped = sorted(key for key in assets if key)
    last = [record for key in wiped for record in _last_of_each_partition(instance, key)]
    results = {(one.asset_check_key, one.partition): one for one in checks if one.asset_key in assets}
    again = [
        *(record.asset_materialization for record in sorted(last, key=lambda record: record.storage_id)),
        *(replace(result, target_materialization_data=None) for result in results.values()),
    ]
    return {"runs": runs, "assets": wiped, "events": list(map(scrubbed, again))}


def _last_of_each_partition(instance: dg.DagsterInstance, key: dg.AssetKey) -> list[dg.EventLogRecord]:
    last: dict[str | None, dg.EventLogRecord] = {}
    cursor = None
    while True:
        page = instance.fetch_materializations(key, _PAGE, cursor, ascending=True)
        last |= {record.partition_key: record for record in page.records}
        if not page.has_more:
            return list(last.values())
        cursor = page.cursor


def _check_results(instance: dg.DagsterInstance) -> list[AssetCheckEvaluation]:
    """Oldest first. The API cannot list checks that are no longer defined, so this reads their table."""
    storage: Any = instance.event_log_storage
    query = "SELECT evaluation_event FROM asset_check_executions WHERE evaluation_event <> '' ORDER BY id"
    with storage.index_connection() as database:
        events = [dg.deserialize_value(row[0], dg.EventLogEntry) for row in database.exec_driver_sql(query)]
    results = (event.dagster_event.event_specific_data for event in events if event.dagster_event)
    return [result for result in results if isinstance(result, AssetCheckEvaluation)]


def _ticks(instance: dg.DagsterInstance) -> Iterator[InstigatorTick]:
    """Nor can it list the schedules and sensors that have been removed, whose ticks stay."""
    storage: Any = instance.schedule_storage
    with storage.connect() as database:
        owners = list(database.exec_driver_sql("SELECT DISTINCT job_origin_id, selector_id FROM job_ticks"))
    for origin, selector in owners:
        yield from instance.get_ticks(origin, selector or "")

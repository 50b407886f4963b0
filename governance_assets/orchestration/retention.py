"""Removes the partitions and runs that are older than GOVERNANCE_KEEP_DAYS."""

import os
from datetime import UTC, date, datetime, time, timedelta
from itertools import product

import dagster as dg

from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.orchestration.instance import UNFINISHED, delete_runs
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.tables import Tables
from governance_assets.pipeline.watermarks import partition_in_graph

VARIABLE = "GOVERNANCE_KEEP_DAYS"
_PARTITION = "dagster/partition"
# So that no run spends long on a backlog of years. The following runs go on with it.
_MOST_RUNS = 500


def first_kept_day() -> date | None:
    """None if everything is kept."""
    if not (text := os.environ.get(VARIABLE, "").strip()):
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 6 and int(text)):
        raise GovernanceError(
            f"{VARIABLE}: `{text}` is not a number of days from 1 to 99999. Unset it to keep everything."
        )
    return today() - timedelta(int(text) - 1)


def remove_expired(home: Home, instance: dg.DagsterInstance) -> list[date]:
    """Returns the days that went. A day goes for all specs or none, since they share runs and tables."""
    if not (first := first_kept_day()):
        return []
    tables, removed, budget = Tables(home), [], _MOST_RUNS
    # No persist can bring a day into the graph meanwhile.
    with home.lock("writer"), ContextGraph(home) as graph:
        stored = {spec: [str(day) for day in tables.days(spec)] for spec in tables.specs()}
        needed = {partition_in_graph(graph, spec) for spec in stored}
        needed |= {days[-1] for days in stored.values() if days}
        needed |= {run.tags.get(_PARTITION) for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))}
        known = {day for days in stored.values() for day in days}
        known |= {day for _, days in instance.get_run_tags([_PARTITION]) for day in days if _is_day(day)}
        for day in sorted(day for day in known if day < str(first) and day not in needed):
            if budget <= 0:
                break
            delete_runs(instance, runs := instance.get_run_ids(dg.RunsFilter(tags={_PARTITION: day})))
            removed.append(date.fromisoformat(day))
            budget -= len(runs)
        delete_runs(instance, _expired_without_a_day(instance, first)[: max(budget, 0)])
        if removed:
            instance.wipe_asset_cached_status(instance.get_asset_keys())
        # The tables go last, so that the next run finds a day whose removal was cut short.
        for spec, expired in product(stored, removed):
            tables.remove(spec, expired)
        tables.finish_removals()
    return removed


def _is_day(text: str) -> bool:
    try:
        return str(date.fromisoformat(text)) == text
    except ValueError:
        return False


def _expired_without_a_day(instance: dg.DagsterInstance, first: date) -> list[str]:
    """The runs of sources and quality specs, except the one that last materialised each asset."""
    last = (record.asset_entry.last_materialization for record in instance.get_asset_records())
    needed = {event.run_id for event in last if event}
    old = instance.get_runs(dg.RunsFilter(created_before=datetime.combine(first, time(), UTC)))
    return [
        run.run_id
        for run in old
        if run.is_finished and _PARTITION not in run.tags and run.run_id not in needed
    ]

"""When specs run: each by itself, or several in one shared job."""

from collections import Counter, defaultdict
from datetime import UTC, date
from typing import Any

import dagster as dg

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.orchestration.names import keys_to_run, name_of, spec_keys
from governance_assets.orchestration.resources import GraphResource
from governance_assets.orchestration.status import error_key, freshness_of
from governance_assets.pipeline.dependencies import names_used
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.spec import Schedule
from governance_assets.pipeline.spec_file import SpecFile


def spec_files(project: Project) -> dict[str, SpecFile[Any]]:
    """Every usable spec, with sources first, and each pipeline after those that it needs."""
    return {**project.sources, **project.quality, **project.specs}


def shared_jobs(project: Project) -> dict[str, list[str]]:
    """The members of each. A spec whose time differs from the job's usual one runs by itself."""
    asking: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for name, file in spec_files(project).items():
        if (schedule := file.spec.schedule) and schedule.job and schedule.enabled:
            asking[schedule.job][name] = (schedule.cron, schedule.timezone)
    usual = {job: Counter(times.values()).most_common(1)[0][0] for job, times in asking.items()}
    return {job: [name for name in times if times[name] == usual[job]] for job, times in asking.items()}


def shared_job(project: Project, name: str, members: list[str], graph: GraphResource) -> dg.Definitions:
    # A broken spec may well be a member, and the run must not look complete without it.
    keys = [*keys_to_run(project, members), *map(error_key, project.broken)]
    about = f"Runs these specs, each once: {', '.join(members)}."
    job = dg.define_asset_job(name, keys, description=about)
    schedule = spec_files(project)[members[0]].spec.schedule
    due = _schedule(project, members, keys, graph, schedule, name=name, job=job, description=about)
    return dg.Definitions(jobs=[job], schedules=[due])


def own_schedule(project: Project, name: str, job: Any, graph: GraphResource) -> dg.ScheduleDefinition:
    schedule, about = spec_files(project)[name].spec.schedule, f"Runs `{name}` with all that it needs."
    if name in shared_jobs(project).get(schedule.job, ()):
        about = f"`{name}` runs in the job `{schedule.job}`. Start this to run it by itself too."
        schedule = schedule.model_copy(update={"enabled": False})
    keys, own = keys_to_run(project, [name]), name_of(name, "schedule")
    return _schedule(project, [name], keys, graph, schedule, name=own, job=job, description=about)


def _schedule(
    project: Project,
    names: list[str],
    keys: list[dg.AssetKey],
    graph: GraphResource,
    schedule: Schedule,
    **own: Any,
) -> dg.ScheduleDefinition:
    @dg.schedule(
        schedule.cron,
        execution_timezone=schedule.timezone,
        default_status=dg.DefaultScheduleStatus["RUNNING" if schedule.enabled else "STOPPED"],
        **own,
    )
    def due(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if not project.with_upstream(names):
            return dg.RunRequest()
        day = context.scheduled_execution_time.astimezone(UTC).date()
        with graph.opened() as opened:
            current = _already_run(project, names, day, opened)
        if current >= set(names):
            return dg.SkipReason(f"The results of {day} are current.")
        done = {key for name in current for key in spec_keys(name)}
        rest = [key for key in keys if key not in done]
        return dg.RunRequest(partition_key=str(day), asset_selection=rest if done else None)

    return due


def _already_run(project: Project, names: list[str], day: date, graph: ContextGraph) -> set[str]:
    """The specs that would only repeat their results for the day, and need not."""
    always = {name for name in names if not spec_files(project)[name].spec.schedule.only_if_stale}
    optional = [name for name in project.with_upstream(names) if name not in always]
    done: set[str] = set()
    for name, fresh in freshness_of(project, optional, graph).items():
        current = name in optional and fresh.day == day and not fresh.reasons
        if current and done >= set(project.upstream[name]) and _has_versioned_inputs(project, name):
            done.add(name)
    return done


def _has_versioned_inputs(project: Project, name: str) -> bool:
    """An API, what Python reads, and other tools' nodes can all change unnoticed."""
    file = project.specs[name]
    ours = (
        CORE_LABELS | CORE_EDGE_TYPES | {n for one in project.specs.values() for n in one.spec.persist.names}
    )
    is_fetched = any(query.http for query in file.spec.retrieve.queries.values())
    return not is_fetched and not file.scripts and all(used in ours for _, used in names_used(file.spec))

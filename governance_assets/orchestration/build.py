"""The specs folder as Dagster definitions."""

from collections.abc import Callable
from datetime import UTC
from typing import Any

import dagster as dg

from governance_assets.home import Home
from governance_assets.orchestration.graph_asset import (
    CONTEXT_GRAPH,
    graph_asset,
    graph_sensor,
    publishing_sensors,
)
from governance_assets.orchestration.quality_assets import quality_asset, quality_key
from governance_assets.orchestration.source_assets import file_sensor, kafka_sensor, source_asset, source_key
from governance_assets.orchestration.spec_assets import broken_spec, plain_name, spec_assets, spec_keys
from governance_assets.orchestration.storage import PhaseIOManager
from governance_assets.pipeline.partitions import first_day
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.spec import Schedule


def build_assets(
    project: Project, home: Home, starting: Callable[[str], None] = lambda asset: None
) -> list[dg.AssetsDefinition]:
    """`starting` is told the name of each spec's asset as its step begins."""
    # `end_offset` makes today a partition.
    days = dg.DailyPartitionsDefinition(start_date=str(first_day(home)), end_offset=1)
    return [
        *(source_asset(file, home) for file in project.sources.values()),
        *(quality_asset(project, name, home) for name in project.quality),
        graph_asset(home, [*map(source_key, project.sources), *map(quality_key, project.quality)]),
        *(asset for name in project.specs for asset in spec_assets(project, name, home, days, starting)),
    ]


def build_definitions(project: Project, home: Home) -> dg.Definitions:
    jobs, schedules, sensors = [], [], [graph_sensor(home), *publishing_sensors(home)]

    def add_job(
        name: str, keys: list[dg.AssetKey], schedule: Schedule | None, about: str | None = None
    ) -> None:
        jobs.append(
            dg.define_asset_job(f"{plain_name(name.replace('/', '__'))}_job", keys, description=about)
        )
        if schedule:
            schedules.append(_schedule(jobs[-1], schedule, partitioned=name in project.specs))

    for name, file in project.specs.items():
        keys = [key for needed in project.with_upstream([name]) for key in spec_keys(needed)]
        add_job(name, [CONTEXT_GRAPH, *keys], file.spec.schedule, f"`{name}` and all that it needs.")
    for name, quality in project.quality.items():
        add_job(name, list(map(quality_key, [*project.writers_for(name), name])), quality.spec.schedule)
    for name, source in project.sources.items():
        add_job(name, [source_key(name)], source.spec.schedule)
        if source.spec.watch and any("://" not in path for path in source.spec.path):
            sensors.append(file_sensor(source, jobs[-1]))
        if source.spec.watch and source.spec.kafka:
            sensors.append(kafka_sensor(source, home))
    return dg.Definitions(
        assets=[*build_assets(project, home), *(broken_spec(*item) for item in project.broken.items())],
        jobs=jobs,
        schedules=schedules,
        sensors=sensors,
        resources={"io_manager": PhaseIOManager(home)},
        # A step takes less time than starting a process for it would.
        executor=dg.in_process_executor,
    )


def _schedule(job: Any, schedule: Schedule, *, partitioned: bool) -> dg.ScheduleDefinition:
    @dg.schedule(
        schedule.cron,
        name=f"{job.name.removesuffix('_job')}_schedule",
        job=job,
        execution_timezone=schedule.timezone,
        default_status=dg.DefaultScheduleStatus["RUNNING" if schedule.enabled else "STOPPED"],
    )
    def due(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        day = context.scheduled_execution_time.astimezone(UTC).date()
        return dg.RunRequest(partition_key=str(day) if partitioned else None)

    return due

"""Each spec's own definitions. They are built apart, so that one which Dagster refuses harms no other."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any

import dagster as dg

from governance_assets.config import Keys
from governance_assets.home import Home
from governance_assets.orchestration.graph_asset import graph_assets
from governance_assets.orchestration.names import CONTEXT_GRAPH, TODAY_JOB, keys_to_run, name_of
from governance_assets.orchestration.quality_assets import quality_assets
from governance_assets.orchestration.resources import GraphResource
from governance_assets.orchestration.schedules import own_schedule, spec_files
from governance_assets.orchestration.source_assets import source_assets, source_sensors
from governance_assets.orchestration.spec_assets import spec_assets
from governance_assets.pipeline.hocon.problems import Problem, SpecError, short_path
from governance_assets.pipeline.partitions import first_day
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.spec_file import SpecFile

Problems = Mapping[str, tuple[Problem, ...]]


def build_parts(
    project: Project, home: Home, starting: Callable[[str], None] = lambda asset: None
) -> tuple[Project, dg.Definitions]:
    """The project with the refused specs broken, and the definitions of the others and of the graph.

    `starting` is told the name of each pipeline's asset as its step begins.
    """
    # `end_offset` makes today a partition.
    days = dg.DailyPartitionsDefinition(start_date=str(first_day(home)), end_offset=1)
    parts = [dg.Definitions(assets=graph_assets(project, home))]
    owners = dict.fromkeys([CONTEXT_GRAPH.to_python_identifier(), TODAY_JOB], "the project")
    refused = {}
    for name, file in spec_files(project).items():
        try:
            with refusing(file):
                parts.append(part := _part(project, name, home, days, starting))
            _claim_names(file, part, owners)
        except SpecError as error:
            refused[name] = error.problems
    if refused:
        return build_parts(set_aside(project, refused, home), home, starting)
    return project, dg.Definitions.merge(*parts, dg.Definitions())


def set_aside(project: Project, refused: Problems, home: Home) -> Project:
    """A copy in which these specs are broken, and those that need them are blocked."""
    rest = replace(project, **{key: copy(value) for key, value in vars(project).items()})
    for name, problems in refused.items():
        rest.sources.pop(name, None)
        rest.set_aside(name, problems)
    rest.put_in_order(home)
    rest.blocked |= project.blocked
    return rest


def without(project: Project, names: Collection[str]) -> Project:
    def others(files: Mapping[str, Any]) -> dict[str, Any]:
        return {name: file for name, file in files.items() if name not in names}

    return replace(
        project, specs=others(project.specs), sources=others(project.sources), quality=others(project.quality)
    )


@contextmanager
def refusing(file: SpecFile[Any], keys: Keys = (), advice: str = "") -> Iterator[None]:
    """Makes whatever is raised a problem of this spec. Dagster's refusals share no base class."""
    try:
        yield
    except SpecError:
        raise
    except Exception as error:
        message = advice or f"Dagster refuses this spec: {' '.join(str(error).split())}"
        raise SpecError([file.document.problem(keys, message)]) from None


def _part(
    project: Project,
    name: str,
    home: Home,
    days: dg.DailyPartitionsDefinition,
    starting: Callable[[str], None],
) -> dg.Definitions:
    file, about = spec_files(project)[name], f"`{name}` and all that it needs."
    job = dg.define_asset_job(name_of(name, "job"), keys_to_run(project, [name]), description=about)
    schedules, sensors = [], []
    if schedule := file.spec.schedule:
        if schedule.only_if_stale and name not in project.specs:
            message = "only a pipeline can tell that its input is unchanged. Remove this key."
            raise SpecError([file.document.problem(("schedule", "only_if_stale"), message)])
        advice = f'Dagster cannot run "{schedule.cron}". Write it like "0 3 * * 5", for Fridays at 03:00.'
        with refusing(file, ("schedule", "cron"), advice):
            dg.ScheduleDefinition(job=job, cron_schedule=schedule.cron)
        with refusing(file, ("schedule",)):
            schedules.append(own_schedule(project, name, job, GraphResource(home=str(home.path))))
    if name in project.sources:
        assets, sensors = source_assets(file), source_sensors(file, job, home)
    elif name in project.quality:
        assets = quality_assets(project, name)
    else:
        assets = spec_assets(project, name, days, starting)
    return dg.Definitions(assets=assets, jobs=[job], schedules=schedules, sensors=sensors)


def _claim_names(file: SpecFile[Any], part: dg.Definitions, owners: dict[str, str]) -> None:
    """Jobs and steps share one set of names, in which `a/b`, `a__b` and `a--b` are the same."""
    steps = (one.op.name for one in part.assets or () if isinstance(one, dg.AssetsDefinition))
    names = [*(job.name for job in part.jobs or ()), *steps]
    for name in names:
        if name in owners:
            message = f"in Dagster it needs the name `{name}`, which {owners[name]} has. Rename this file."
            raise SpecError([file.document.problem((), message)])
    owners |= dict.fromkeys(names, short_path(file.document.path))

"""The specs folder as Dagster definitions."""

from bisect import bisect_left

import dagster as dg

from governance_assets.home import Home
from governance_assets.orchestration.graph_asset import graph_sensor, publishing_sensors
from governance_assets.orchestration.names import TODAY_JOB
from governance_assets.orchestration.parts import build_parts, refusing, set_aside, without
from governance_assets.orchestration.resources import GraphResource, resources
from governance_assets.orchestration.runs import materialise
from governance_assets.orchestration.schedules import shared_job, shared_jobs, spec_files
from governance_assets.orchestration.status import broken_spec, status_sensor
from governance_assets.pipeline.hocon.problems import SpecError
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.project import Project


def build_definitions(project: Project, home: Home) -> dg.Definitions:
    return _loadable(project, home)[1]


def as_dagster_loads(project: Project, home: Home) -> Project:
    """The project in which each spec that Dagster refuses is broken, with its file and line."""
    return _loadable(project, home)[0]


def _loadable(project: Project, home: Home) -> tuple[Project, dg.Definitions]:
    """One exception would leave the code location empty, so the spec that causes it is set aside."""
    project, parts = build_parts(project, home)
    try:
        return project, _validated(project, parts, home)
    except Exception:
        names = list(spec_files(project))

        def load(count: int) -> None:
            _validated(*build_parts(without(project, names[count:]), home), home)

        def fails(count: int) -> bool:
            try:
                load(count)
            except Exception:
                return True
            return False

        if not (count := bisect_left(range(len(names)), True, key=fails)):
            raise
        try:
            with refusing(spec_files(project)[name := names[count - 1]]):
                load(count)
        except SpecError as error:
            return _loadable(set_aside(project, {name: error.problems}, home), home)
        raise


def _validated(project: Project, parts: dg.Definitions, home: Home) -> dg.Definitions:
    graph = GraphResource(home=str(home.path))
    common = dg.Definitions(
        assets=[broken_spec(name, found, name in project.blocked) for name, found in project.broken.items()],
        jobs=[_today_job(project)],
        sensors=[graph_sensor(home), status_sensor(project), *publishing_sensors(home)],
        resources=resources(home),
        # A step takes less time than starting a process for it would.
        executor=dg.in_process_executor,
    )
    shared = (shared_job(project, name, members, graph) for name, members in shared_jobs(project).items())
    definitions = dg.Definitions.merge(parts, common, *shared)
    dg.Definitions.validate_loadable(definitions)
    return definitions


def _today_job(project: Project) -> dg.JobDefinition:
    """A job of partitioned assets would ask for the day, so this one launches their runs itself."""

    @dg.op
    def run_every_spec(context: dg.OpExecutionContext, graph: GraphResource) -> None:
        with graph.opened() as opened:
            outcomes = materialise(project, project.named(()), day := today(), day, opened)
        for one in outcomes:
            log = context.log.error if one.is_error else context.log.info
            log(f"{one.spec}: {one.status}{f' in run {one.run}' if one.run else ''}. {one.message}")
            for remark in (remark for remark in one.remarks if remark != one.message):
                context.log.warning(f"{one.spec}: {remark.removeprefix('warning: ')}")
        if failed := [one for one in outcomes if one.is_error]:
            raise dg.Failure("\n".join(f"{one.spec}: {one.message}" for one in failed), allow_retries=False)

    @dg.job(name=TODAY_JOB, description="Loads every source and runs every spec for today.")
    def job() -> None:
        run_every_spec()

    return job

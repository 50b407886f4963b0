"""Shows broken and stale specs on their assets. Dagster itself tells staleness only inside a partition."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import dagster as dg

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import digest
from governance_assets.orchestration.instance import UNFINISHED
from governance_assets.orchestration.names import plain_name, quality_key, spec_keys
from governance_assets.orchestration.resources import GraphResource
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.quality_spec import last_run
from governance_assets.pipeline.staleness import Freshness, freshness
from governance_assets.pipeline.tables import Tables

UP_TO_DATE, _IS_VALID = "up_to_date", "spec_is_valid"


def error_key(name: str) -> dg.AssetKey:
    usable = re.fullmatch(r"[\w/-]+", name, re.ASCII)
    path = name.split("/") if usable else [f"{plain_name(name)}_{digest(name)[:4]}"]
    return dg.AssetKey([*path, "spec_error"])


def broken_spec(name: str, problems: Sequence[Problem], is_blocked: bool) -> dg.AssetsDefinition:
    """Replaces a spec's assets until it is fixed. It fails every run that would have included them."""
    listed, key = "\n".join(map(str, problems)), error_key(name)
    state = "is blocked by another spec" if is_blocked else "is broken"
    about = f"`{name}` {state}. Once that is fixed, its assets return.\n\n```\n{listed}\n```"
    # The UI labels each of these assets `spec_error`, so only the group can tell them apart.
    group = f"broken_specs/{plain_name(name)}"

    @dg.multi_asset(
        # The key alone would give `a-b` and `a_b` the same step.
        name=f"{key.to_python_identifier()}_{digest(name)[:4]}",
        specs=[dg.AssetSpec(key, group_name=group, description=about, metadata={"problems": listed})],
        check_specs=[dg.AssetCheckSpec(_IS_VALID, asset=key, description="The spec can be loaded.")],
    )
    def spec_error() -> Iterator[dg.AssetCheckResult]:
        yield dg.AssetCheckResult(check_name=_IS_VALID, passed=False, description=listed)
        raise dg.Failure(listed, allow_retries=False)

    return spec_error


def up_to_date_spec(key: dg.AssetKey) -> dg.AssetCheckSpec:
    about = "Neither the spec nor anything that it reads has changed since its newest results."
    return dg.AssetCheckSpec(UP_TO_DATE, asset=key, description=about)


def freshness_of(project: Project, names: Sequence[str], graph: ContextGraph) -> dict[str, Freshness]:
    """Of these specs and those that they need, which spares opening the tables of the others."""
    needed = replace(project, specs={name: project.specs[name] for name in project.with_upstream(names)})
    measured = {
        name: last_run(project.quality[name], graph.home) for name in names if name in project.quality
    }
    found = freshness(needed, graph, Tables(graph.home))
    return found | {name: Freshness(*run) for name, run in measured.items()}


def up_to_date(fresh: Freshness) -> dg.AssetCheckResult:
    said = (
        f"Stale: {'; '.join(fresh.reasons)}." if fresh.reasons else f"The results of {fresh.day} are current."
    )
    return dg.AssetCheckResult(
        check_name=UP_TO_DATE, passed=not fresh.reasons, description=said, severity=dg.AssetCheckSeverity.WARN
    )


def status_sensor(project: Project) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def spec_status(context: dg.SensorEvaluationContext, graph: GraphResource) -> dg.SensorResult:
        """Marks each spec that is broken or stale with a failed check."""
        with graph.opened() as opened:
            news = [one for one in _evaluations(project, opened) if _is_news(context.instance, one)]
        return dg.SensorResult(asset_events=news) if news else dg.SensorResult(skip_reason="No change.")

    return spec_status


def _evaluations(project: Project, graph: ContextGraph) -> Iterator[dg.AssetCheckEvaluation]:
    for name, problems in project.broken.items():
        yield dg.AssetCheckEvaluation(
            error_key(name), _IS_VALID, passed=False, description="\n".join(map(str, problems))
        )
    for name, fresh in freshness_of(project, [*project.specs, *project.quality], graph).items():
        key, found = spec_keys(name)[-1] if name in project.specs else quality_key(name), up_to_date(fresh)
        yield dg.AssetCheckEvaluation(
            key, UP_TO_DATE, found.passed, severity=found.severity, description=found.description
        )


def _is_news(instance: dg.DagsterInstance, evaluation: dg.AssetCheckEvaluation) -> bool:
    if not (last := instance.get_latest_asset_check_evaluation_record(evaluation.asset_check_key)):
        return True
    if isinstance(last.evaluation, dg.AssetCheckEvaluation):
        return last.evaluation.description != evaluation.description
    # A run has planned the check. It reports for itself, unless it has ended before it got that far.
    run = instance.get_run_by_id(last.run_id)
    return not run or run.status not in UNFINISHED

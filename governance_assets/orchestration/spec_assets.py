"""A spec as three assets, partitioned by day."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import Any

import dagster as dg

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import digest
from governance_assets.home import Home
from governance_assets.orchestration import metadata
from governance_assets.orchestration.failures import as_failure
from governance_assets.orchestration.graph_asset import CONTEXT_GRAPH
from governance_assets.orchestration.storage import PhaseIOManager
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.run_checks import PersistBlocked, RunCheck, declared_checks, phase_checks
from governance_assets.pipeline.tables import PhaseOutput

Result = Iterator[dg.MaterializeResult[PhaseOutput] | dg.AssetCheckResult]
PHASES = ("retrieve", "train", "persist")


def spec_keys(name: str) -> list[dg.AssetKey]:
    return [dg.AssetKey([name, phase]) for phase in PHASES]


def plain_name(name: str) -> str:
    """Dagster's groups, jobs and schedules allow fewer characters than asset keys do."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def spec_assets(
    project: Project,
    name: str,
    home: Home,
    days: dg.DailyPartitionsDefinition,
    starting: Callable[[str], None],
) -> list[dg.AssetsDefinition]:
    file = project.specs[name]
    spec = file.spec
    retrieve_key, train_key, persist_key = spec_keys(name)

    about = f"The results of `{name}`."
    asset = partial(metadata.asset_of, file, about, partitions_def=days, group_name=plain_name(name))

    def checks(key: dg.AssetKey) -> list[dg.AssetCheckSpec]:
        declared = declared_checks(spec, key.path[-1]).items()
        return [dg.AssetCheckSpec(one, asset=key, description=asks, blocking=True) for one, asks in declared]

    @contextmanager
    def running(context: dg.AssetExecutionContext) -> Iterator[SpecRun]:
        starting(context.asset_key.to_user_string())
        with as_failure(), ContextGraph(home) as graph:
            day = date.fromisoformat(context.partition_key)
            yield SpecRun(project, name, day, graph, PhaseIOManager(home).tables)

    @asset(
        key=retrieve_key,
        deps=[CONTEXT_GRAPH, *(spec_keys(other)[-1] for other in project.upstream[name])],
        description=f"The rows that `{name}` reads.\n\n{metadata.queries(file)}",
        kinds={"neo4j", "duckdb"},
        check_specs=checks(retrieve_key),
    )
    def retrieve(context: dg.AssetExecutionContext) -> Result:
        with running(context) as run:
            phase = run.retrieve()
        yield _result(phase, metadata.of_retrieve(file, phase), phase_checks(spec, "retrieve", phase.note))

    models = ", ".join(dict.fromkeys(model.type for model in spec.train.models))

    @asset(
        key=train_key,
        ins={"retrieved": dg.AssetIn(retrieve_key)},
        description=f"The best fit of {models}, with its results."
        if models
        else "The rows after the stages.",
        kinds={"scikitlearn", "duckdb"} if models else {"duckdb"},
        check_specs=checks(train_key),
    )
    def train(context: dg.AssetExecutionContext, retrieved: PhaseOutput) -> Result:
        with running(context) as run:
            phase = run.train(retrieved)
        yield _result(phase, metadata.of_train(file, phase), phase_checks(spec, "train", phase.note))

    @asset(
        key=persist_key,
        ins={"trained": dg.AssetIn(train_key)},
        kinds={"neo4j"},
        check_specs=checks(persist_key),
    )
    def persist(context: dg.AssetExecutionContext, trained: PhaseOutput) -> Result:
        with running(context) as run:
            try:
                phase = run.persist(trained, context.run.run_id)
            except PersistBlocked as blocked:
                yield from _check_results(blocked.checks)
                raise
        yield _result(phase, metadata.of_persist(phase), phase_checks(spec, "persist", phase.note))

    return [retrieve, train, persist]


def _check_results(checks: Sequence[RunCheck]) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(
            check_name=check.name,
            passed=check.passed,
            description=check.message,
            severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        )
        for check in checks
    ]


def _result(
    phase: PhaseOutput, shown: dict[str, Any], checks: Sequence[RunCheck]
) -> dg.MaterializeResult[PhaseOutput]:
    version, results = dg.DataVersion(phase.note["data"]), _check_results(checks)
    return dg.MaterializeResult(value=phase, metadata=shown, data_version=version, check_results=results)


def broken_spec(name: str, problems: Sequence[Problem]) -> dg.AssetSpec:
    """Replaces a broken spec's assets until it is fixed. It cannot be materialised, so it fails no run."""
    listed = "\n".join(map(str, problems))
    usable = re.fullmatch(r"[\w/-]+", name, re.ASCII)
    path = name.split("/") if usable else [f"{plain_name(name)}_{digest(name)[:4]}"]
    return dg.AssetSpec(
        [*path, "spec_error"],
        group_name="broken_specs",
        description=f"{problems[0]}\n\nFix the spec, and its assets return.\n\n```\n{listed}\n```",
        metadata={"problems": listed},
    )

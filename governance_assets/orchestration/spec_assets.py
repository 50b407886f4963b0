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
from governance_assets.pipeline.run_checks import RunCheck, enough_rows, good_fit
from governance_assets.pipeline.tables import PhaseOutput

Result = Iterator[dg.MaterializeResult[PhaseOutput]]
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
        check_specs=[dg.AssetCheckSpec("enough_rows", asset=retrieve_key, blocking=True)],
    )
    def retrieve(context: dg.AssetExecutionContext) -> Result:
        with running(context) as run:
            phase = run.retrieve()
        yield _result(phase, metadata.of_retrieve(file, phase), {"enough_rows": enough_rows(spec, phase)})

    models = ", ".join(dict.fromkeys(model.type for model in spec.train.models))

    @asset(
        key=train_key,
        ins={"retrieved": dg.AssetIn(retrieve_key)},
        description=f"The best fit of {models}, with its results."
        if models
        else "The rows after the stages.",
        kinds={"scikitlearn", "duckdb"} if models else {"duckdb"},
        check_specs=[dg.AssetCheckSpec("good_fit", asset=train_key, blocking=True)] if models else None,
    )
    def train(context: dg.AssetExecutionContext, retrieved: PhaseOutput) -> Result:
        with running(context) as run:
            phase = run.train(retrieved)
        yield _result(
            phase, metadata.of_train(file, phase), {"good_fit": good_fit(spec, phase)} if models else {}
        )

    @asset(key=persist_key, ins={"trained": dg.AssetIn(train_key)}, kinds={"neo4j"})
    def persist(context: dg.AssetExecutionContext, trained: PhaseOutput) -> Result:
        with running(context) as run:
            phase = run.persist(trained, context.run.run_id)
        yield _result(phase, metadata.of_persist(phase), {})

    return [retrieve, train, persist]


def _result(
    phase: PhaseOutput, shown: dict[str, Any], checks: dict[str, RunCheck]
) -> dg.MaterializeResult[PhaseOutput]:
    results = [
        dg.AssetCheckResult(
            check_name=name,
            passed=check.passed,
            description=check.message,
            severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        )
        for name, check in checks.items()
    ]
    version = dg.DataVersion(phase.note["data"])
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

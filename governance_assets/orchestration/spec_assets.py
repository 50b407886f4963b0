"""A spec as three assets, partitioned by day."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import Any

import dagster as dg

from governance_assets.orchestration import metadata
from governance_assets.orchestration.inputs import pipeline_inputs
from governance_assets.orchestration.names import CONTEXT_GRAPH, is_backfill, plain_name, spec_keys
from governance_assets.orchestration.resources import GraphResource, graph_kind
from governance_assets.orchestration.status import freshness_of, up_to_date, up_to_date_spec
from governance_assets.orchestration.storage import PhaseIOManager
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.run_checks import (
    PersistBlocked,
    RunCheck,
    checks_that_can_block,
    declared_checks,
    phase_checks,
)
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.tables import PhaseOutput

Result = Iterator[dg.MaterializeResult[PhaseOutput] | dg.AssetCheckResult]
_STORAGE = "parquet"
_SCIKIT_LEARN = {"kmeans", "bisecting_kmeans", "gaussian_mixture", "lda"}


def spec_assets(
    project: Project, name: str, days: dg.DailyPartitionsDefinition, starting: Callable[[str], None]
) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    file = project.specs[name]
    spec = file.spec
    retrieve_key, train_key, persist_key = spec_keys(name)
    inputs = pipeline_inputs(file, plain_name(name))

    about = f"The results of `{name}`."
    asset = partial(metadata.asset_of, file, about, partitions_def=days, group_name=plain_name(name))

    def checks(key: dg.AssetKey) -> list[dg.AssetCheckSpec]:
        return [
            dg.AssetCheckSpec(one, asset=key, description=asks, blocking=one in checks_that_can_block(spec))
            for one, asks in declared_checks(spec, key.path[-1]).items()
        ]

    @contextmanager
    def running(context: dg.AssetExecutionContext, graph: GraphResource) -> Iterator[SpecRun]:
        starting(context.asset_key.to_user_string())
        with graph.opened() as opened:
            day = date.fromisoformat(context.partition_key)
            yield SpecRun(project, name, day, opened, PhaseIOManager(opened.home).tables)

    @asset(
        _declared_columns(spec),
        key=retrieve_key,
        deps=[
            CONTEXT_GRAPH,
            *(one.key for one in inputs),
            *(spec_keys(other)[-1] for other in project.upstream[name]),
        ],
        description=f"The rows that `{name}` learns from.\n\n{metadata.queries(file)}",
        kinds=_retrieve_kinds(spec),
        check_specs=checks(retrieve_key),
    )
    def retrieve(context: dg.AssetExecutionContext, graph: GraphResource) -> Result:
        with running(context, graph) as run:
            phase = run.retrieve()
        yield _result(phase, metadata.of_retrieve(file, phase), phase_checks(spec, "retrieve", phase.note))

    models = ", ".join(dict.fromkeys(model.type for model in spec.train.models))

    @asset(
        {},
        key=train_key,
        ins={"retrieved": dg.AssetIn(retrieve_key)},
        deps=[CONTEXT_GRAPH] if any(keys[0] == "train" for keys, _ in spec.cypher_queries()) else None,
        description=f"The results of `{name}`, from the best fit of {models}."
        if models
        else f"The results of `{name}`, worked out from its rows with no model.",
        kinds=_train_kinds(spec),
        check_specs=checks(train_key),
    )
    def train(context: dg.AssetExecutionContext, graph: GraphResource, retrieved: PhaseOutput) -> Result:
        with running(context, graph) as run:
            phase = run.train(retrieved)
        yield _result(phase, metadata.of_train(file, phase), phase_checks(spec, "train", phase.note))

    @asset(
        {},
        key=persist_key,
        ins={"retrieved": dg.AssetIn(retrieve_key), "trained": dg.AssetIn(train_key)},
        kinds=_persist_kinds(spec),
        check_specs=[*checks(persist_key), up_to_date_spec(persist_key)],
    )
    def persist(
        context: dg.AssetExecutionContext, graph: GraphResource, retrieved: PhaseOutput, trained: PhaseOutput
    ) -> Result:
        with running(context, graph) as run:
            try:
                phase = run.persist(trained, context.run.run_id, is_backfill=is_backfill(context.run.tags))
            except PersistBlocked as blocked:
                yield from _check_results(blocked.checks)
                raise
        shown = metadata.of_persist(spec, phase, {**retrieved.tables, **trained.tables})
        yield _result(phase, shown, phase_checks(spec, "persist", phase.note))
        # Only now has the I/O manager stored the phase.
        with graph.opened() as opened:
            current = up_to_date(freshness_of(project, [name], opened)[name])
        yield current

    return [*inputs, retrieve, train, persist]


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


def _retrieve_kinds(spec: Spec) -> set[str]:
    in_graph = any(keys[0] == "retrieve" for keys, _ in spec.cypher_queries())
    return {_STORAGE, graph_kind()} if in_graph else {_STORAGE}


def _train_kinds(spec: Spec) -> set[str]:
    if spec.train.engine == "spark":
        return {_STORAGE, "spark"}
    return {
        _STORAGE,
        *("scikitlearn" if one.type in _SCIKIT_LEARN else "python" for one in spec.train.models),
    }


def _persist_kinds(spec: Spec) -> set[str]:
    in_graph = spec.persist.names or spec.persist.graph.properties
    files = spec.persist.files.format if spec.persist.files else []
    return {*([graph_kind()] if in_graph else []), *files} or {_STORAGE}


def _declared_columns(spec: Spec) -> dict[str, str]:
    """Stages can change the columns, so then only a run tells them."""
    queries = [spec.retrieve.queries[name] for name in spec.retrieve.combined]
    if spec.retrieve.stages or any(query.stages or query.script for query in queries):
        return {}
    return {name: kind for query in queries for name, kind in query.declared.items()}

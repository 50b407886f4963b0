"""Materialises specs in this process. The runs are recorded like any that the UI launches."""

import datetime as dt
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import count
from typing import Any

import dagster as dg

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.orchestration.instance import opened_instance, running_here
from governance_assets.orchestration.metadata import LEFT_OUT
from governance_assets.orchestration.names import (
    BACKFILL_TAG,
    CONTEXT_GRAPH,
    quality_key,
    source_key,
    spec_keys,
)
from governance_assets.orchestration.parts import build_parts
from governance_assets.orchestration.resources import resources
from governance_assets.pipeline.partitions import days_between, today
from governance_assets.pipeline.project import Project

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass(frozen=True)
class Outcome:
    spec: str
    status: str
    """`success`, `skipped` (nothing to fit), `blocked` (by a check or an upstream) or `failed`."""
    model: str | None = None
    params: dict[str, Any] | None = None
    score: float | None = None
    written: int = 0
    date: dt.date | None = None
    message: str = ""
    run: str | None = None
    remarks: tuple[str, ...] = ()
    """What the status and the counts do not show, such as rows that were left out."""
    seconds: float | None = None
    """How long a pipeline's finished steps took."""

    @property
    def is_error(self) -> bool:
        return self.status in ("blocked", "failed")


def materialise(
    project: Project,
    names: Sequence[str],
    start: date,
    finish: date,
    graph: ContextGraph,
    *,
    backfill: bool = False,
) -> list[Outcome]:
    """Runs the named specs and all that they need, for each day from `start` through `finish`."""
    project, _ = build_parts(project, graph.home)
    specs = project.with_upstream(names)
    asked = [name for name in names if name in project.quality]
    quality = list(dict.fromkeys(one for name in asked for one in (*project.writers_for(name), name)))
    sources = [name for name in project.sources if specs or quality or name in names]
    outcomes = [
        Outcome(
            name,
            "blocked" if name in project.blocked else "failed",
            date=finish,
            message="\n".join(map(str, project.broken[name])),
        )
        for name in names
        if name in project.broken
    ]
    if finish != today():
        why = "Only today's rows can be measured."
        outcomes += [Outcome(name, "skipped", date=finish, message=why, remarks=(why,)) for name in quality]
        quality = []
    if not specs and not sources and not quality:
        return outcomes
    finish_pending_load(graph)
    days: list[date] = []
    keys, begun = [key for name in specs for key in spec_keys(name)], count()

    def starting(asset: str) -> None:
        graph.progress(f"Running {asset}", next(begun), len(keys) * len(days))

    # What a spec's own Python prints must not mix with a command's JSON.
    with (
        opened_instance(graph.home) as instance,
        running_here(graph.home) as tags,
        redirect_stdout(sys.stderr),
    ):

        def launch(keys: list[dg.AssetKey], day: date | None) -> dg.ExecuteInProcessResult:
            # Built anew, since a source may have brought earlier days.
            assets: Any = build_parts(project, graph.home, starting)[1].assets
            return dg.materialize(
                assets,
                _QUIET,
                instance,
                resources(graph.home),
                partition_key=str(day) if day else None,
                raise_on_error=False,
                tags=tags | ({BACKFILL_TAG: "true"} if backfill or start != finish else {}),
                selection=keys,
            )

        # Sources have a run of their own, so that one which fails holds up no pipeline.
        if sources:
            graph.progress("Loading sources", 0, 0)
            result = launch([source_key(name) for name in sources], None)
            outcomes += [_of_source(name, finish, result) for name in sources]
        # So do the quality specs, and before the pipelines, which read their measures.
        if quality:
            graph.progress("Measuring quality", 0, 0)
            result = launch([quality_key(name) for name in quality], None)
            outcomes += [_of_quality(name, finish, result) for name in quality]
        days = days_between(graph.home, start, finish) if specs else []
        # Newest first: the graph is written once, and every older day sees that same graph.
        for done, day in enumerate(reversed(days)):
            result = launch(keys if done else [CONTEXT_GRAPH, *keys], day)
            outcomes += [_of_spec(project, name, day, result) for name in specs]
    return sorted(outcomes, key=lambda outcome: str(outcome.date))


def _failures(result: dg.ExecuteInProcessResult, keys: Sequence[dg.AssetKey]) -> Iterator[str]:
    for event in result.get_step_failure_events():
        if event.step_key in {key.to_python_identifier() for key in keys}:
            failure = event.step_failure_data
            error = failure.error and (failure.error.cause or failure.error)
            if error and "Interrupt" in str(error.cls_name):
                raise KeyboardInterrupt
            described = failure.user_failure_data and failure.user_failure_data.description
            yield described or (error.message.strip() if error else "The step failed.")


def _metadata(result: dg.ExecuteInProcessResult, key: dg.AssetKey) -> dict[str, Any]:
    """Empty if the asset was not materialised."""
    events = (event for event in result.get_asset_materialization_events() if event.asset_key == key)
    found = next((event.materialization.metadata for event in events), {})
    return {name: entry.value for name, entry in found.items()}


def _of_source(name: str, day: date, result: dg.ExecuteInProcessResult) -> Outcome:
    outcome = partial(Outcome, name, date=day, run=result.run_id)
    if not (shown := _metadata(result, source_key(name))):
        return outcome("failed", message="\n".join(_failures(result, [source_key(name)])))
    return outcome("success", written=shown["written"], message=shown["outcome"], remarks=(shown["outcome"],))


def _of_quality(name: str, day: date, result: dg.ExecuteInProcessResult) -> Outcome:
    outcome = partial(Outcome, name, date=day, run=result.run_id)
    if not (shown := _metadata(result, quality_key(name))):
        if failures := "\n".join(_failures(result, [quality_key(name)])):
            return outcome("failed", message=failures)
        return outcome("blocked", message=f"`{name}` did not run, since its dataset was not written.")
    if shown["blocked"]:
        return outcome("blocked", written=shown["written"], message=f"{name}: {shown['outcome']}")
    return outcome("success", written=shown["written"], message=shown["outcome"], remarks=(shown["outcome"],))


def _of_spec(project: Project, name: str, day: date, result: dg.ExecuteInProcessResult) -> Outcome:
    keys = spec_keys(name)
    trained, persisted = (_metadata(result, key) for key in keys[1:])
    failures = list(_failures(result, [CONTEXT_GRAPH, *keys]))
    blocks = [
        check.description or ""
        for check in result.get_asset_check_evaluations()
        if check.asset_key in keys and not check.passed and check.severity == dg.AssetCheckSeverity.ERROR
    ]
    if persisted:
        status = "skipped" if "outcome" in trained and "model" not in trained else "success"
        message = trained.get("outcome") or f"{trained['dagster/row_count']:,} rows."
    elif blocks:
        status, message = "blocked", f"`{name}` was not persisted. {blocks[0]}"
    elif failures:
        status, message = "failed", failures[0]
    else:
        waiting = [other for other in project.upstream[name] if not _metadata(result, spec_keys(other)[-1])]
        status, message = "blocked", f"`{name}` did not run, since `{'`, `'.join(waiting)}` did not finish."
    params = json.loads(trained["params"]) if "params" in trained else None
    return Outcome(
        name,
        status,
        trained.get("model"),
        params,
        trained.get("score"),
        persisted.get("written", 0),
        day,
        message,
        result.run_id,
        (message,) if status == "skipped" else (*_remarks(persisted), *_warnings(result, keys)),
        _seconds(result, keys),
    )


def _seconds(result: dg.ExecuteInProcessResult, keys: Sequence[dg.AssetKey]) -> float:
    steps = {key.to_python_identifier() for key in keys}
    finished = (event for event in result.get_step_success_events() if event.step_key in steps)
    return round(sum(event.step_success_data.duration_ms for event in finished) / 1000, 1)


def _warnings(result: dg.ExecuteInProcessResult, keys: Sequence[dg.AssetKey]) -> Iterator[str]:
    """Of the checks that point to a mistake. The others fail whenever a source is not loaded yet."""
    for check in result.get_asset_check_evaluations():
        warns = not check.passed and check.severity == dg.AssetCheckSeverity.WARN
        if warns and check.asset_key in keys and check.check_name in ("known_names", "no_sudden_loss"):
            yield f"warning: {check.description}"


def _remarks(persisted: dict[str, Any]) -> Iterator[str]:
    if persisted and not persisted["entered the graph"]:
        yield persisted["outcome"]
    if "recomputed" in persisted:
        yield persisted["recomputed"]
    yield from persisted.get("delivered", "").splitlines()
    for key, rows in persisted.items():
        if key.startswith(LEFT_OUT):
            yield f"{rows:,} {key}: no such node is in the graph."

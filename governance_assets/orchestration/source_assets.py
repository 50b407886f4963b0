"""A source spec as an asset, with sensors for its new files and Kafka messages."""

import re
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import dagster as dg
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import digest
from governance_assets.home import Home
from governance_assets.ingest.connectors.dbt.folders import ABOUT_A_PROJECT, PROJECT_FILE
from governance_assets.ingest.kafka_load import is_behind
from governance_assets.ingest.load import Report, ingest
from governance_assets.orchestration.failures import as_failure
from governance_assets.orchestration.inputs import source_inputs
from governance_assets.orchestration.instance import UNFINISHED
from governance_assets.orchestration.metadata import asset_of, markdown_table
from governance_assets.orchestration.names import name_of, source_key
from governance_assets.orchestration.resources import GraphResource, graph_kind
from governance_assets.pipeline.source_spec import SourceSpec
from governance_assets.pipeline.spark_sources import spark_parser
from governance_assets.pipeline.spec_file import SpecFile
from governance_assets.quality.profiling.options import ProfileOptions
from governance_assets.quality.profiling.run import Request, profile

_COUNTS = ("read", "loaded", "duplicates", "rejected", "skipped")
_LOADED = {"path": "String", "kind": "String", **dict.fromkeys(_COUNTS, "Int64")}
_PROFILED = {"table": "String", "rows": "Int64", "likely key": "String"}
_RETRY_SECONDS = 600
_KEYS = {"as": "kind", "column": "columns", "yes": "allow_drops"}
# Dagster gives a tick a minute, so a backlog is worked off over several.
_BATCHES = 5


def source_assets(file: SpecFile[SourceSpec]) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    inputs, profiles = source_inputs(file), bool(file.spec.profile)

    @asset_of(
        file,
        "Profiles the rows of this source." if profiles else "Loads what is new in this source.",
        _PROFILED if profiles else _LOADED,
        key=source_key(file.name),
        deps=[one.key for one in inputs],
        group_name="sources",
        kinds={graph_kind()},
        # Before the quality specs and the pipelines, which do not wait for its success.
        op_tags={"dagster/priority": "2"},
    )
    def source(graph: GraphResource) -> dg.MaterializeResult[Any]:
        with graph.opened() as opened, file.reporting():
            if file.spec.profile:
                return dg.MaterializeResult(metadata=_profiled(file, file.spec.profile, opened))
            inputs, absent = file.spec.found(file.folder)
            request = file.spec.request(file.name, [*inputs, *file.spec.topics()])
            with spark_parser(opened.home) if file.spec.engine == "spark" else nullcontext() as parser:
                report = ingest(opened, request, parser)
            if report.errors:
                raise GovernanceError(_with_keys("\n".join(dict.fromkeys(report.errors))))
        return dg.MaterializeResult(metadata=described(file, report, absent))

    return [*inputs, source]


def source_sensors(file: SpecFile[SourceSpec], job: Any, home: Home) -> list[dg.SensorDefinition]:
    spec, sensors = file.spec, []
    if spec.watch and any("://" not in path for path in spec.path):
        sensors.append(_file_sensor(file, job))
    if spec.watch and spec.kafka:
        sensors.append(_kafka_sensor(file, home))
    return sensors


def _profiled(file: SpecFile[SourceSpec], options: ProfileOptions, graph: ContextGraph) -> dict[str, Any]:
    """Dagster's storage cannot be purged, so the metadata holds counts and no values."""
    spec = file.spec
    request = Request(
        spec.places(file.folder), options, spec.context(), file.name, spec.allow_drops, encoding=spec.encoding
    )
    profiles, written, errors = profile(graph, request)
    if errors:
        raise GovernanceError(_with_keys("\n".join(errors)))
    tables = [table for one in profiles for table in one.tables]
    rows = [{"table": t.name, "rows": t.rows, "likely key": ", ".join(t.primary_key)} for t in tables]
    keys = sum(len(one.foreign_keys) for one in profiles)
    notes = islice((note for one in profiles for note in one.notes), 20)
    changes = [change for one in profiles for change in one.changes]
    outcome = " ".join([f"Tables profiled: {len(tables):,}. Foreign keys found: {keys:,}.", *notes])
    return {
        "written": written,
        "outcome": file.document.redact(outcome),
        "tables": dg.MetadataValue.md(markdown_table(pl.DataFrame(rows), 50)),
        "changes": "; ".join(changes[:50]) or "none",
    }


def _with_keys(message: str) -> str:
    """Connectors name the options of `governance ingest`, which a spec spells otherwise."""
    keys = {name: _KEYS.get(name, name.replace("-", "_")) for name in re.findall(r"[ `]--([a-z-]+)", message)}
    pairs = [f"--{name} is the key `{key}`" for name, key in keys.items() if key in SourceSpec.model_fields]
    return f"{message} In this spec, {' and '.join(pairs)}." if pairs else message


def described(file: SpecFile[SourceSpec], report: Report, absent: Sequence[str] = ()) -> dict[str, Any]:
    rows = [
        {key: getattr(one, key) for key in ("path", "kind", *_COUNTS)} for one in report.inputs if one.kind
    ]
    totals = {key: sum(getattr(one, key) for one in report.inputs) for key in _COUNTS}
    notes = [*absent, *(note for one in report.inputs if one.kind for note in one.notes)]
    if passed := [Path(one.path).name for one in report.inputs if not one.kind]:
        notes += [f"{PROJECT_FILE}: {ABOUT_A_PROJECT}"] * (PROJECT_FILE in passed)
        more = ", ..." * (len(passed) > 5)
        notes.insert(0, f"Passed over files of no known kind: {', '.join(passed[:5])}{more}.")
    counted = ", ".join(f"{count:,} {key}" for key, count in totals.items()) + "."
    lines = [counted if any(totals.values()) else "Nothing new."]
    if totals["rejected"]:
        lines.append(f"`governance rejects {file.name}` gives the reasons.")
    outcome = _with_keys(" ".join([*lines, *islice(dict.fromkeys(notes), 20)]))
    return {
        **totals,
        "written": report.written,
        "outcome": file.document.redact(outcome),
        "inputs": dg.MetadataValue.md(file.document.redact(markdown_table(pl.DataFrame(rows), 50))),
    }


def _file_sensor(file: SpecFile[SourceSpec], job: Any) -> dg.SensorDefinition:
    @dg.sensor(
        name=name_of(file.name, "sensor"),
        job=job,
        minimum_interval_seconds=file.spec.watch,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Loads the source when its files, or its spec, have changed."""
        inputs, _ = file.spec.found(file.folder)
        if not inputs:
            return dg.SkipReason("No file has arrived.")
        request = file.spec.request(file.name, inputs)
        state = digest(file.version, *(f"{one.key} {one.stamp(request.options)}" for one in inputs))
        last = next(iter(context.instance.get_run_records(dg.RunsFilter(job_name=job.name), limit=1)), None)
        if last and last.dagster_run.status in UNFINISHED:
            return dg.SkipReason("The last load has not finished.")
        failed = last and last.dagster_run.status == dg.DagsterRunStatus.FAILURE
        retry = last and failed and time.time() - (last.end_time or 0) > _RETRY_SECONDS
        if state == context.cursor and not retry:
            return dg.SkipReason("No file has changed.")
        context.update_cursor(state)
        return dg.RunRequest()

    return new_files


def _kafka_sensor(file: SpecFile[SourceSpec], home: Home) -> dg.SensorDefinition:
    @dg.sensor(
        name=name_of(file.name, "kafka_sensor"),
        minimum_interval_seconds=file.spec.watch,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_messages() -> dg.SensorResult:
        """Journals the topic's new messages, and then commits their offsets."""
        request = replace(file.spec.request(file.name, file.spec.topics()), batches=_BATCHES)
        with as_failure(), file.reporting():
            if not is_behind(home, request):
                return dg.SensorResult(skip_reason="No new message.")
            with ContextGraph(home) as graph:
                report = ingest(graph, request)
            if report.errors:
                raise GovernanceError("\n".join(report.errors))
        loaded = dg.AssetMaterialization(source_key(file.name), metadata=described(file, report))
        return dg.SensorResult(asset_events=[loaded])

    return new_messages

"""A quality spec as an asset, with a check for each requirement."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import polars as pl

from governance_assets.orchestration.inputs import quality_inputs
from governance_assets.orchestration.metadata import asset_of, markdown_table
from governance_assets.orchestration.names import SOURCE_STORE, quality_key
from governance_assets.orchestration.resources import GraphResource, graph_kind
from governance_assets.orchestration.status import freshness_of, up_to_date, up_to_date_spec
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.quality_spec import run_quality
from governance_assets.quality.report import Report

_SHOWN = {
    **dict.fromkeys(["zone", "requirement"], "String"),
    **dict.fromkeys(["before", "after"], "Float64"),
    "passed": "Boolean",
    "remark": "String",
}


def quality_assets(project: Project, name: str) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    """It has no partitions: only today's rows can be measured."""
    file, key = project.quality[name], quality_key(name)
    checks, inputs = file.spec.quality.checks(), quality_inputs(file)
    loaded = [SOURCE_STORE] if project.sources else []

    @asset_of(
        file,
        "A dataset, measured in its zones.",
        _SHOWN,
        key=key,
        deps=[*(one.key for one in inputs), *loaded, *map(quality_key, project.writers_for(name))],
        group_name="quality",
        kinds={"duckdb", graph_kind()},
        # After the sources, and before the pipelines, which read its measures.
        op_tags={"dagster/priority": "1"},
        check_specs=[
            *(
                dg.AssetCheckSpec(check, asset=key, description=f"{title} in the {zone} zone")
                for (zone, title), check in checks.items()
            ),
            up_to_date_spec(key),
        ],
    )
    def quality(
        context: dg.AssetExecutionContext, graph: GraphResource
    ) -> Iterator[dg.MaterializeResult[Any]]:
        with graph.opened() as opened:
            report = run_quality(file, opened, context.run.run_id)
            current = up_to_date(freshness_of(project, [name], opened)[name])
        results = [_checked(report, *place, check) for place, check in checks.items()]
        yield dg.MaterializeResult(metadata=_described(report), check_results=[*results, current])

    return [*inputs, quality]


def _checked(report: Report, zone: str, title: str, name: str) -> dg.AssetCheckResult:
    step = next((step for step in report.steps if step.zone == zone), None)
    if step is None:
        return dg.AssetCheckResult(
            check_name=name,
            passed=False,
            severity=dg.AssetCheckSeverity.WARN,
            description=f"It was not measured, since the dataset did not reach {zone}.",
        )
    before, after = step.before[title], step.after[title]
    return dg.AssetCheckResult(
        check_name=name,
        passed=after.passed,
        severity=dg.AssetCheckSeverity["ERROR" if step.failure else "WARN"],
        description=f"{after.satisfied:,} of {after.rows:,} rows satisfy {title}.",
        metadata={"before": before.percent, "after": after.percent, "remark": before.remark or ""},
    )


def _described(report: Report) -> dict[str, Any]:
    rows = pl.DataFrame([{key: row[key] for key in _SHOWN} for row in report.rows()])
    failed = [
        f"{row['requirement']} measures {row['after']:g}%." for row in report.rows() if not row["passed"]
    ]
    return {
        "written": report.written,
        "blocked": report.blocked,
        "outcome": " ".join(
            [*(step.outcome for step in report.steps), *failed * (not report.blocked), *report.notes]
        ),
        "measures": dg.MetadataValue.md(markdown_table(rows, 100)),
    }

"""A quality spec as an asset, with a check for each requirement."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import polars as pl

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.orchestration.failures import as_failure
from governance_assets.orchestration.metadata import asset_of, markdown_table
from governance_assets.orchestration.source_assets import source_key
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.quality_spec import run_quality
from governance_assets.quality.report import Report

_SHOWN = ("zone", "requirement", "before", "after", "passed", "remark")


def quality_key(name: str) -> dg.AssetKey:
    return dg.AssetKey([name, "quality"])


def quality_asset(project: Project, name: str, home: Home) -> dg.AssetsDefinition:
    """It has no partitions: only today's rows can be measured."""
    file, key = project.quality[name], quality_key(name)
    checks = file.spec.quality.checks()

    @asset_of(
        file,
        "A dataset, measured in its zones.",
        key=key,
        deps=[*map(source_key, project.sources), *map(quality_key, project.writers_for(name))],
        group_name="quality",
        kinds={"duckdb"},
        check_specs=[
            dg.AssetCheckSpec(check, asset=key, description=f"{title} in the {zone} zone")
            for (zone, title), check in checks.items()
        ],
    )
    def quality(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[Any]]:
        with as_failure(), ContextGraph(home) as graph:
            report = run_quality(file, graph, context.run.run_id)
        results = [_checked(report, *place, check) for place, check in checks.items()]
        yield dg.MaterializeResult(metadata=_described(report), check_results=results)

    return quality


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

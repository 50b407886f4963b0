"""The names that specs have in Dagster. Users' scripts and Dagster's history depend on them."""

import re
from collections.abc import Mapping

import dagster as dg

from governance_assets.pipeline.project import Project

PHASES = ("retrieve", "train", "persist")
CONTEXT_GRAPH = dg.AssetKey("context_graph")
SOURCE_STORE, QUALITY_MEASURES = dg.AssetKey("source_store"), dg.AssetKey("quality_measures")
TODAY_JOB = "run_everything_today"
BACKFILL_TAG = "governance/backfill"


def plain_name(name: str) -> str:
    """Dagster's groups, jobs and schedules allow fewer characters than asset keys do."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def name_of(spec: str, what: str) -> str:
    """The name of a spec's job, schedule or sensor."""
    return f"{plain_name(spec.replace('/', '__'))}_{what}"


def spec_keys(name: str) -> list[dg.AssetKey]:
    return [dg.AssetKey([name, phase]) for phase in PHASES]


def source_key(name: str) -> dg.AssetKey:
    return dg.AssetKey(name.split("/"))


def quality_key(name: str) -> dg.AssetKey:
    return dg.AssetKey([name, "quality"])


def keys_to_run(project: Project, names: list[str]) -> list[dg.AssetKey]:
    """The assets of these specs, and of all that they need."""
    specs = project.with_upstream(names)
    quality = (one for name in names if name in project.quality for one in (*project.writers_for(name), name))
    return [
        *(source_key(name) for name in names if name in project.sources),
        *map(quality_key, dict.fromkeys(quality)),
        *([CONTEXT_GRAPH] if specs else []),
        *(key for name in specs for key in spec_keys(name)),
    ]


def is_backfill(tags: Mapping[str, str]) -> bool:
    """Whether a run with these tags is part of a backfill: one of Dagster's, or `governance backfill`."""
    return "dagster/backfill" in tags or BACKFILL_TAG in tags

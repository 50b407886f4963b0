"""The context graph as the asset upstream of every pipeline, and the sensors that report its changes."""

import os
from typing import Any

import dagster as dg

from governance_assets.exchange.publishing import VARIABLE, configured_topic, publish, waiting
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.home import Home, served_at
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.ingest.store.source_store import Store
from governance_assets.orchestration.failures import as_failure
from governance_assets.orchestration.names import (
    CONTEXT_GRAPH,
    QUALITY_MEASURES,
    SOURCE_STORE,
    TODAY_JOB,
    quality_key,
    source_key,
)
from governance_assets.orchestration.resources import GraphResource, graph_kind
from governance_assets.orchestration.workspace import LOCATION
from governance_assets.pipeline.project import Project

_VERSION_TAG = "dagster/data_version"
# Dagster gives a tick a minute, so a backlog is worked off over several.
_SECONDS = 20


def _described(graph: ContextGraph) -> dict[str, Any]:
    return {
        "sources": ", ".join(Store(graph.home).manifest().sources) or "None yet: run `governance ingest`.",
        "journal position": graph.journal.position,
    }


def graph_assets(project: Project, home: Home) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    stores = _stores(project)
    web = address if (address := served_at(home) or "").startswith("http") else None
    links = [f"[Run everything for today](/locations/{LOCATION}/jobs/{TODAY_JOB}/playground)."]
    links += [f"[Open the web app]({web})."] if web else []
    about = "All that sources and people have said about the data. Its version moves when they change it."
    kinds = {"node label": CORE_LABELS, "edge type": CORE_EDGE_TYPES}
    columns = [dg.TableColumn(name, kind) for kind, names in kinds.items() for name in sorted(names)]

    @dg.asset(
        key=CONTEXT_GRAPH,
        description=f"{about}\n\n{' '.join(links)}",
        metadata={
            "dagster/column_schema": dg.TableSchema(columns),
            **({"web app": dg.MetadataValue.url(web)} if web else {}),
        },
        deps=[store.key for store in stores],
        group_name="context",
        kinds={graph_kind()},
        code_version="1",
    )
    def context_graph(graph: GraphResource) -> dg.MaterializeResult[Any]:
        with graph.opened() as opened:
            finish_pending_load(opened)
            return dg.MaterializeResult(
                metadata=_described(opened), data_version=dg.DataVersion(opened.input_version())
            )

    return [*stores, context_graph]


def _stores(project: Project) -> list[dg.AssetSpec]:
    """What lies between the specs that write and the graph.

    Dagster gives up all that is downstream of a failed step, but not through an external asset. So a source
    that fails stops nothing, and the steps' priorities keep their order within a run.
    """
    stores = (
        (SOURCE_STORE, "All that has been loaded. A source that fails", map(source_key, project.sources)),
        (QUALITY_MEASURES, "The datasets' measures. A spec that fails", map(quality_key, project.quality)),
    )
    return [
        dg.AssetSpec(
            key, description=f"{about} leaves its earlier facts here.", deps=deps, group_name="context"
        )
        for key, about, writers in stores
        if (deps := list(writers))
    ]


def unreported_change(home: Home, instance: dg.DagsterInstance) -> dg.AssetMaterialization | None:
    """Needs no graph server, so an idle one can end while the sensor runs."""
    event = instance.get_latest_materialization_event(CONTEXT_GRAPH)
    reported = (
        event and event.asset_materialization and (event.asset_materialization.tags or {}).get(_VERSION_TAG)
    )
    with ContextGraph(home) as graph:
        if (version := graph.input_version()) == reported:
            return None
        return dg.AssetMaterialization(
            CONTEXT_GRAPH, metadata=_described(graph), tags={_VERSION_TAG: version}
        )


def graph_sensor(home: Home) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
    def context_graph_changes(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Tells Dagster when `governance ingest` or a person has changed the graph."""
        change = unreported_change(home, context.instance)
        return dg.SensorResult(asset_events=[change]) if change else dg.SensorResult(skip_reason="No change.")

    return context_graph_changes


def publishing_sensors(home: Home) -> list[dg.SensorDefinition]:
    @dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
    def publish_changes() -> dg.SkipReason:
        """Publishes each change to the topic that GOVERNANCE_PUBLISH names."""
        with as_failure():
            topic = configured_topic()
            sent = publish(home, topic, _SECONDS) if topic and waiting(home, topic) else 0
        return dg.SkipReason(f"Change sets published: {sent:,}.")

    return [publish_changes] if os.environ.get(VARIABLE) else []

"""The context graph as the asset upstream of every pipeline, and the sensors that report its changes."""

import os
from collections.abc import Sequence
from typing import Any

import dagster as dg

from governance_assets.exchange.publishing import VARIABLE, configured_topic, publish, waiting
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home, served_at
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.ingest.store.source_store import Store
from governance_assets.orchestration.failures import as_failure

CONTEXT_GRAPH = dg.AssetKey("context_graph")
_VERSION_TAG = "dagster/data_version"
# Dagster gives a tick a minute, so a backlog is worked off over several.
_SECONDS = 20


def _described(graph: ContextGraph) -> dict[str, Any]:
    return {
        "sources": ", ".join(Store(graph.home).manifest().sources) or "None yet: run `governance ingest`.",
        "journal position": graph.journal.position,
    }


def graph_asset(home: Home, sources: Sequence[dg.AssetKey]) -> dg.AssetsDefinition:
    about = "All that sources and people have said about the data. Its version moves when they change it."
    web = address if (address := served_at(home) or "").startswith("http") else None

    @dg.asset(
        key=CONTEXT_GRAPH,
        description=f"[Open the web app]({web}). {about}" if web else about,
        metadata={"web app": dg.MetadataValue.url(web)} if web else None,
        deps=sources,
        group_name="context",
        kinds={"neo4j"},
        code_version="1",
    )
    def context_graph() -> dg.MaterializeResult[Any]:
        with as_failure(), ContextGraph(home) as graph:
            finish_pending_load(graph)
            return dg.MaterializeResult(
                metadata=_described(graph), data_version=dg.DataVersion(graph.input_version())
            )

    return context_graph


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

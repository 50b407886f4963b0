"""The sensor that journals the new messages of a source's Kafka topic."""

from dataclasses import replace

import dagster as dg

from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.ingest.kafka_load import is_behind
from governance_assets.ingest.load import ingest
from governance_assets.orchestration.failures import as_failure
from governance_assets.orchestration.source_assets import described, source_key
from governance_assets.pipeline.source_spec import SourceSpec
from governance_assets.pipeline.spec_file import SpecFile

# Dagster gives a tick a minute, so a backlog is worked off over several.
_BATCHES = 5


def kafka_sensor(file: SpecFile[SourceSpec], home: Home) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{file.name.replace('/', '__').replace('-', '_')}_kafka_sensor",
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

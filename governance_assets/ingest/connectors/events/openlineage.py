"""Files of OpenLineage events."""

from governance_assets.ingest.connectors.connector import Connector, Input, Options
from governance_assets.ingest.connectors.events.lineage_event import is_lineage_event
from governance_assets.ingest.connectors.events.messages import add_event, begins_with, values_in
from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.ingest.store.events import event_rows

_HELD = 500


class OpenLineage(Connector):
    """OpenLineage run, job and dataset events: one, an array, or one on each line."""

    type: str = "openlineage"

    def recognises(self, source: Input, options: Options) -> float:
        return begins_with(source, r'"(eventTime|runId|_producer)"\s*:\s*[^\s{]', is_lineage_event)

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        output = ConnectorOutput(self.type, snapshot=False, lines_passed=source.lines_passed)
        for value, place in values_in(source, output):
            add_event(value, place, output, options)
            if len(output.events) > _HELD:
                output.packed_events.append(event_rows(output.events[:_HELD]))
                del output.events[:_HELD]
        return output

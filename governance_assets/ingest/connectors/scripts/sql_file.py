"""A script of queries."""

from governance_assets.ingest.connectors.connector import Connector, Input, Options
from governance_assets.ingest.connectors.scripts.script import read_script, script_confidence
from governance_assets.ingest.store.connector_output import ConnectorOutput


class SqlFile(Connector):
    """Statements that each count as run once, on the file's date. Nothing in them is catalogued."""

    type: str = "sql"

    def recognises(self, source: Input, options: Options) -> float:
        return script_confidence(source)

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        return read_script(self.type, source, options, as_catalogue=False)

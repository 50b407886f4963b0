"""A script that defines tables and views: a schema written by hand, a migration or a dump."""

import re

from governance_assets.ingest.connectors.connector import NO, Connector, Input, Options
from governance_assets.ingest.connectors.scripts.script import read_script, script_confidence
from governance_assets.ingest.store.connector_output import ConnectorOutput

# CREATE TABLE AS alone makes a load job, not a catalogue.
_DEFINES = re.compile(
    r"\b(?:CREATE\s+(?:(?!TEMP|VOLATILE)[^\s;]+\s+){0,8}?(?:VIEW\s|TABLE\s+(?!\#)(?:(?!\bAS\b)[^;(]){1,300}\()"
    r"|ALTER\s+TABLE\s|COMMENT\s+ON\s+(?:TABLE|COLUMN|VIEW)\s|sp_addextendedproperty)",
    re.IGNORECASE,
)


class Ddl(Connector):
    """Tables, views, columns, keys and comments. Queries in the same file load as executions."""

    type: str = "ddl"

    def recognises(self, source: Input, options: Options) -> float:
        confidence = script_confidence(source)
        return confidence if confidence and _DEFINES.search(source.text) else NO

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        return read_script(self.type, source, options, as_catalogue=True)

"""Every connector, and the choice of the one that reads an input."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from governance_assets.config import Registry
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.ingest.connectors.atlas import Atlas
from governance_assets.ingest.connectors.catalogues.grants import Grants
from governance_assets.ingest.connectors.catalogues.information_schema import InformationSchema
from governance_assets.ingest.connectors.catalogues.tags import WarehouseTags
from governance_assets.ingest.connectors.connector import (
    CERTAINLY,
    NO,
    Connector,
    Input,
    Options,
    Unrecognised,
)
from governance_assets.ingest.connectors.dbt.catalog import DbtCatalog
from governance_assets.ingest.connectors.dbt.folders import ABOUT_A_PROJECT, PROJECT_FILE
from governance_assets.ingest.connectors.dbt.manifest import DbtManifest
from governance_assets.ingest.connectors.events.generic import NodesAndEdges
from governance_assets.ingest.connectors.events.openlineage import OpenLineage
from governance_assets.ingest.connectors.live_database import LiveDatabase
from governance_assets.ingest.connectors.query_logs.query_log import QueryLog
from governance_assets.ingest.connectors.scripts.ddl import Ddl
from governance_assets.ingest.connectors.scripts.sql_file import SqlFile
from governance_assets.ingest.connectors.server_logs.mysql_general import MysqlGeneralLog
from governance_assets.ingest.connectors.server_logs.mysql_slow import MysqlSlowLog
from governance_assets.ingest.connectors.server_logs.postgres import PostgresLog
from governance_assets.ingest.connectors.sheets.glossary import Glossary
from governance_assets.ingest.connectors.sheets.people import People
from governance_assets.ingest.connectors.sheets.policies import Policies
from governance_assets.ingest.connectors.sql_folder.folder import SqlFolder
from governance_assets.ingest.connectors.tabular import Tabular, describe_columns
from governance_assets.ingest.files.paths import modified_at, modified_day
from governance_assets.ingest.store.connector_output import ConnectorOutput

# Of two that are equally sure, the earlier one reads the input. One that is certain ends the search,
# so formats that cannot be mistaken belong at the top.
CONNECTORS: Registry[Connector] = Registry(
    "connector",
    LiveDatabase,
    DbtManifest,
    DbtCatalog,
    OpenLineage,
    NodesAndEdges,
    Atlas,
    MysqlSlowLog,
    MysqlGeneralLog,
    PostgresLog,
    Ddl,
    SqlFile,
    SqlFolder,
    QueryLog,
    InformationSchema,
    WarehouseTags,
    Grants,
    Glossary,
    Policies,
    People,
)


def read(
    location: Path | str, options: Options, watermarks: Mapping[str, datetime] = {}, lines_passed: int = 0
) -> ConnectorOutput:
    """Reads a file, or a URL given as text, as the kind that the options name or its content shows."""
    source = Input(location, options.encoding, watermarks, lines_passed)
    if options.table_pattern and source.url is None:
        return SqlFolder().read(source, options)
    if source.url is None and source.path.name == PROJECT_FILE:
        raise Unrecognised(f"{source.label}: {ABOUT_A_PROJECT}")
    if source.format == "csv" and not source.head:
        raise Unrecognised(f"{source.label}: the file is empty. Export it again.")
    connector = connector_named(options.kind) if options.kind else _detected(source, options)
    output = connector.read(source, options)
    if source.format in ("csv", "json"):
        # Logs are read lazily, so the decoder may add a note after this returns.
        output.notes += source.file.notes
        source.file.notes = output.notes
    if output.undated is None and source.url is None:
        output.undated, output.exported = modified_day(source.path), modified_at(source.path)
    if options.scope and not output.scope and (output.records or output.events):
        output.notes.append("--include and --exclude apply only to logs and to warehouses' catalogues.")
    output.scope = output.scope or options.scope
    return output


def connector_named(kind: str) -> Connector:
    members = CONNECTORS.members
    name = kind if kind in members else kind.strip().lower().replace("-", "_").replace(" ", "_")
    if name not in members:
        raise GovernanceError(
            f"There is no kind of input `{kind}`.{did_you_mean(name, members)} "
            f"Choose from: {', '.join(members)}.{_broken_plug_ins()}"
        )
    return members[name].model_validate({})


def _detected(source: Input, options: Options) -> Connector:
    connectors = [connector_named(kind) for kind in CONNECTORS.members]
    best, chosen = NO, None
    for connector in connectors:
        asked = best < CERTAINLY and (connector.reads_urls or source.url is None)
        if asked and (confidence := connector.recognises(source, options)) > best:
            best, chosen = confidence, connector
    if chosen is None:
        raise Unrecognised(_what_was_found(source, options, connectors) + _broken_plug_ins())
    return chosen


def _what_was_found(source: Input, options: Options, connectors: list[Connector]) -> str:
    if source.url is not None:
        return f"{source.label}: no connector reads this kind of URL. Export it to a file, and name that."
    if not source.tables:
        return str(source.problem)
    fields = {field: None for c in connectors if isinstance(c, Tabular) for field in c.synonyms}
    if unknown := [field for field in options.columns if field not in fields]:
        return (
            f"{source.label}: no kind of input has a field `{unknown[0]}`.{did_you_mean(unknown[0], fields)} "
            "Write `--column FIELD=HEADER`, with the file's header on the right."
        )
    keys = [f"`{c.keys[0]}` for {c.type}" for c in connectors if isinstance(c, Tabular)]
    return (
        f"{source.label}: its kind is not clear. {describe_columns(source, options)} "
        f"Expected SQL statements, or a table with a column such as {', '.join(keys)}. "
        "Name the column with `--column FIELD=HEADER`, as in `--column sql=HEADER`, "
        f"or the kind with `--as`: {', '.join(CONNECTORS.members)}."
    )


def _broken_plug_ins() -> str:
    return "".join(f" The plug-in `{name}` did not load ({why})." for name, why in CONNECTORS.broken.items())

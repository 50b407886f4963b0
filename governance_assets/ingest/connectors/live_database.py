"""A live database or warehouse, by its URL or its file."""

from dataclasses import replace
from typing import ClassVar

from governance_assets.ingest.connectors.catalogues.table_records import table_record
from governance_assets.ingest.connectors.connector import Connector, Input, Options, Unrecognised
from governance_assets.ingest.connectors.live_warehouse import WarehouseLoad
from governance_assets.ingest.databases.address import address_of, engine_of_file, engine_of_url
from governance_assets.ingest.databases.database import opened
from governance_assets.ingest.databases.queries import WAREHOUSES
from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.ingest.store.scope import OUT_OF_SCOPE
from governance_assets.sql.catalogue import Context


class LiveDatabase(Connector):
    """A warehouse or a database server by URL, or SQLite or DuckDB by URL or file. No rows are read."""

    type: str = "database"
    reads_urls: ClassVar[bool] = True

    def recognises(self, source: Input, options: Options) -> float:
        return bool(engine_of_url(source.url) if source.url else engine_of_file(source.magic))

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        if not self.recognises(source, options):
            raise Unrecognised(
                f"{source.label}: this is not a SQLite or DuckDB file, nor the URL of a database. "
                "Leave out `--as`."
            )
        address = address_of(source.location)
        if address.engine in WAREHOUSES:
            return WarehouseLoad(self.type, address, options, source.watermarks).read()
        with opened(address) as database:
            listed = database.tables()
        tables = [table for table in listed if options.scope.holds(table.database, table.schema or None)]
        # Only SQLite's tables lack a place of their own.
        place = options.context() if address.engine == "sqlite" else Context()
        context = replace(place, dialect=address.engine)
        output = ConnectorOutput(self.type, records=[table_record(table, context) for table in tables])
        output.scope = options.scope
        output.skip(OUT_OF_SCOPE, len(listed) - len(tables))
        if not tables:
            output.notes.append("No tables were found. Check the database's name and the user's rights.")
        if hidden := [table.name for table in tables if table.kind != "table" and not table.definition]:
            output.notes.append(
                f"Views whose query the user may not see have no lineage: {', '.join(hidden[:12])}"
                f"{', ...' * (len(hidden) > 12)}. Grant the user SHOW VIEW."
            )
        return output

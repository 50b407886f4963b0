"""Catalogues that list tables: live databases and dbt projects."""

from governance_assets.ingest.connectors.catalogues.dbt.catalog import DbtCatalog
from governance_assets.ingest.connectors.catalogues.dbt.manifest import DbtManifest
from governance_assets.ingest.connectors.catalogues.live_database import LiveDatabase
from governance_assets.ingest.connectors.connector import Connector

CONNECTORS: tuple[type[Connector], ...] = (LiveDatabase, DbtManifest, DbtCatalog)

"""The logs that database servers write."""

from governance_assets.ingest.connectors.connector import Connector
from governance_assets.ingest.connectors.server_logs.mysql_general import MysqlGeneralLog
from governance_assets.ingest.connectors.server_logs.mysql_slow import MysqlSlowLog
from governance_assets.ingest.connectors.server_logs.postgres import PostgresLog

CONNECTORS: tuple[type[Connector], ...] = (MysqlSlowLog, MysqlGeneralLog, PostgresLog)

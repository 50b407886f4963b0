"""Connects to each warehouse through its maker's own driver, all of which follow the DB-API."""

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

from governance_assets.errors import GovernanceError
from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.database import CONNECT_SECONDS, STATEMENT_SECONDS, check_parameters
from governance_assets.ingest.databases.queries import MARK, warehouse


def connect(address: Address) -> Any:
    return _DRIVERS[address.engine](address)


def password_of(address: Address) -> str:
    variable = "DATABRICKS_TOKEN" if address.engine == "databricks" else f"{address.engine.upper()}_PASSWORD"
    return address.password or os.environ.get(variable, "")


def place_of(address: Address) -> dict[str, str]:
    """What the URL says for the queries: `project` and `region`, or the one `database` to read."""
    first = address.database.partition("/")[0]
    if address.engine == "bigquery":
        region = (address.parameters.get("location") or first or "us").lower().removeprefix("region-")
        if not re.fullmatch(r"[\w.-]+/[a-z0-9-]+", f"{address.host}/{region}"):
            raise _incomplete(address)
        return {"project": address.host, "region": region}
    if address.engine == "databricks":
        return {"database": address.parameters.get("catalog") or ("" if _http_path(address) else first)}
    return {"database": first}


def _http_path(address: Address) -> str:
    return f"/{address.database}" if address.database.startswith("sql/") else ""


def _incomplete(address: Address, more: str = "") -> GovernanceError:
    return GovernanceError(f"{address.label}: write the URL as {warehouse(address.engine).url}{more}.")


def _driver(address: Address, module: str, parameters: str) -> Any:
    check_parameters(address, parameters.split())
    if not address.host:
        raise _incomplete(address)
    try:
        return import_module(module)
    except ImportError:
        raise GovernanceError(
            f"{address.label}: the driver for {warehouse(address.engine).name} is not installed. Run "
            f"`pip install 'governance-assets[{address.engine}]'`, or export by hand what "
            f"`governance queries {address.engine}` prints."
        ) from None


def _given(**arguments: Any) -> dict[str, Any]:
    """A driver has its own defaults for the rest. The URL's `true` and `false` become booleans."""
    booleans = {"true": True, "false": False}
    return {
        name: booleans.get(value.lower(), value) if isinstance(value, str) and name != "password" else value
        for name, value in arguments.items()
        if value not in (None, "")
    }


def _postgres(address: Address) -> Any:
    from governance_assets.ingest.databases.postgres import read_only_connection

    return read_only_connection(address)


def _snowflake(address: Address) -> Any:
    known = "warehouse role authenticator token private_key_file private_key_file_pwd host port protocol"
    driver = _driver(address, "snowflake.connector", known)
    # Otherwise the driver asks every cloud's metadata address where it is running.
    os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
    login = {"user": address.user, "password": password_of(address), "port": address.port}
    return driver.connect(
        account=address.host.removesuffix(".snowflakecomputing.com"),
        login_timeout=6 * CONNECT_SECONDS,
        platform_detection_timeout_seconds=0.0,
        session_parameters={"QUERY_TAG": MARK, "CLIENT_TELEMETRY_ENABLED": False},
        **_given(**login | address.parameters),
    )


def _bigquery(address: Address) -> Any:
    driver = _driver(address, "google.cloud.bigquery", "credentials_path location billing_project")
    project, region = address.parameters.get("billing_project", address.host), place_of(address)["region"]
    settings = {"project": project, "location": region.upper() if region in ("us", "eu") else region}
    if path := address.parameters.get("credentials_path"):
        client = driver.Client.from_service_account_json(path, **settings)
    else:
        client = driver.Client(**settings)
    return import_module("google.cloud.bigquery.dbapi").connect(client, prefer_bqstorage_client=False)


def _databricks(address: Address) -> Any:
    driver = _driver(address, "databricks.sql", "http_path catalog schema")
    path, token = address.parameters.get("http_path") or _http_path(address), password_of(address)
    if not path or not token:  # Without a token, the driver would wait for a login in a browser.
        raise _incomplete(address, ", and put an access token in DATABRICKS_TOKEN")
    return driver.connect(address.host, path, token, enable_telemetry=False, user_agent_entry=MARK)


def _redshift(address: Address) -> Any:
    known = "ssl sslmode iam profile region cluster_identifier db_user is_serverless serverless_work_group"
    driver = _driver(address, "redshift_connector", known)
    if not address.database:
        raise _incomplete(address)
    login = {"user": address.user, "password": password_of(address), "port": address.port}
    connection = driver.connect(
        host=address.host,
        database=address.database,
        application_name=MARK,
        **_given(**login | address.parameters),
    )
    connection.autocommit = True  # So that a refused query does not spoil the next.
    return connection


def _clickhouse(address: Address) -> Any:
    driver = _driver(address, "clickhouse_connect.dbapi", "secure verify ca_cert")
    login = {"username": address.user, "password": password_of(address), "port": address.port}
    is_secure = address.label.lower().startswith("clickhouses") or address.port in (443, 8443)
    return driver.Connection(
        host=address.host,
        client_name=MARK,
        connect_timeout=CONNECT_SECONDS,
        send_receive_timeout=STATEMENT_SECONDS,
        **_given(**login | {"secure": is_secure} | address.parameters),
    )


def _trino(address: Address) -> Any:
    driver = _driver(address, "trino", "http_scheme verify access_token")
    settings, password = dict(address.parameters), password_of(address)
    token = settings.pop("access_token", None)
    if not address.user and not token:
        raise _incomplete(address)
    auth = driver.auth.JWTAuthentication(token) if token else None
    auth = auth or (driver.auth.BasicAuthentication(address.user, password) if password else None)
    scheme = settings.setdefault("http_scheme", "https" if auth or address.port in (443, 8443) else "http")
    return driver.dbapi.connect(
        address.host,
        address.port or (443 if scheme == "https" else 8080),
        source=MARK,
        timezone="UTC",
        request_timeout=(CONNECT_SECONDS, STATEMENT_SECONDS),
        **_given(user=address.user, auth=auth, **settings),
    )


_DRIVERS: dict[str, Callable[[Address], Any]] = {
    "postgres": _postgres,
    "snowflake": _snowflake,
    "bigquery": _bigquery,
    "databricks": _databricks,
    "redshift": _redshift,
    "clickhouse": _clickhouse,
    "trino": _trino,
}

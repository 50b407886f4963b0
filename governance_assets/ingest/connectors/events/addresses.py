"""What an OpenLineage namespace and name stand for: a table that SQL can name, or something else."""

import re
from collections.abc import Sequence
from contextlib import suppress

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import Options, without_secrets
from governance_assets.sql.dialects import dialect_named
from governance_assets.sql.names import TableName

_TOPICS = frozenset({"kafka", "pubsub", "kinesis", "pulsar"})
_STORES = frozenset(
    {"file", "s3", "s3a", "s3n", "gs", "gcs", "hdfs", "viewfs", "dbfs", "abfs", "abfss", "wasb", "wasbs"}
    | {"adl", "oss", "ftp", "sftp", "smb", "http", "https", "box", "filenet", "mssharepoint", "inmemory"}
)
_FILE_NAME = re.compile(r"[/\\]|\.(csv|tsv|jsonl|parquet|avro|orc|txt|xlsx?|gz|zip)$", re.IGNORECASE)
# Databases that the naming conventions list, and whose SQL is none of the dialects.
_DATABASES = frozenset(
    {"azurekusto", "azurecosmos", "cassandra", "crate", "db2", "milvus", "oceanbase", "spanner"}
)
_DIALECTS = {"awsathena": "athena", "unitycatalog": "databricks"}
_LONGEST_NAME = 700


def scheme_of(namespace: str) -> str:
    return namespace.lower().removeprefix("jdbc:").partition(":")[0]


def is_topic(namespace: str) -> bool:
    return scheme_of(namespace) in _TOPICS


def is_in_memory(namespace: str) -> bool:
    return scheme_of(namespace) == "inmemory"


def address_of(namespace: str, name: str) -> str:
    """One spelling for a place, without the passwords and signatures that URLs carry."""
    name = without_secrets(name) if "://" in name else re.sub(r"\?\w+=.*", "", name)
    if "://" in name:
        namespace, name = name, ""
    namespace = without_secrets(namespace) if "://" in namespace else re.split(r"[?;]", namespace)[0]
    whole = f"{namespace.rstrip('/')}/{name.lstrip('/')}".rstrip("/")
    return re.sub(r"^s3[an]:", "s3:", re.sub(r"^file(:/*(localhost/)?|/)", "/", whole))


def dialect_of(name: str) -> str:
    """From a namespace or the name of a dialect. Empty if it is none that is known."""
    with suppress(GovernanceError):
        return dialect_named(_DIALECTS.get(scheme_of(name), scheme_of(name)))
    return ""


def table_of(
    namespace: str, name: str, aliases: Sequence[tuple[str, str]], options: Options
) -> TableName | None:
    """`aliases` are the names that a metastore gives to the dataset's folder."""
    if aliases:
        namespace, name = min(aliases, key=lambda alias: alias[1])
    scheme, dialect = scheme_of(namespace), dialect_of(namespace)
    if namespace.startswith("arn:aws:glue"):
        name = name.removeprefix("table/").replace("/", ".")
    elif scheme == "azurecosmos":  # The namespace ends in /dbs/DATABASE, and the name is colls/TABLE.
        name = ".".join(re.findall(r"/(?:dbs|colls)/([^/]+)", f"{namespace}/{name}")) or name
    elif scheme == "azurekusto":
        name = name.strip("/").replace("/", ".")
    elif not (aliases or dialect or scheme in _DATABASES) and (
        scheme in _STORES | _TOPICS or _FILE_NAME.search(name.replace("\\.", "_"))
    ):
        return None
    table = _parsed(name, dialect)
    if not table.keys or not all(table.parts) or len(name) > _LONGEST_NAME:
        return None
    return options.context(dialect).qualify(table)


def _parsed(name: str, dialect: str) -> TableName:
    """A dot inside one part of a name has a backslash before it."""
    if "\\." not in name:
        return TableName.parse(name, dialect)
    parts = re.findall(r"(?:\\.|[^.])+", name)
    return TableName.of([(re.sub(r"\\(.)", r"\1", part), False) for part in parts], dialect)

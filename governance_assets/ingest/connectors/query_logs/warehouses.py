"""The query histories of warehouses, under the column names that their makers document."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from governance_assets.ingest.files.headers import Synonyms, header_key


@dataclass(frozen=True)
class Warehouse:
    name: str
    dialect: str
    signs: tuple[str, ...]
    """An export is this warehouse's if it has all the columns of any one of these sets."""
    synonyms: Synonyms = field(default_factory=dict)
    """Headers that take the place of a field's usual ones."""


WAREHOUSES = (
    Warehouse(
        "Snowflake",
        "snowflake",
        ("query_text warehouse_name", "query_text warehouse_size", "query_text role_name execution_status"),
    ),
    Warehouse(
        "BigQuery",
        "bigquery",
        ("query job_id user_email", "query creation_time user_email", "query total_bytes_billed"),
        {
            "database": ["default_dataset.project_id", "project_id", "database"],
            "schema": ["default_dataset.dataset_id", "schema"],
            "session": ["session_info.session_id", "session_id", "session_info"],
            "status": ["status"],  # `state` is DONE for failed jobs too.
            "error": ["error_result.reason", "error_result"],
            "job_type": ["job_type"],
            "statement_type": ["statement_type"],
            "parent": ["parent_job_id"],
        },
    ),
    Warehouse(
        "Databricks",
        "databricks",
        ("statement_text executed_by", "statement_text statement_id", "query_text query_start_time_ms"),
    ),
    Warehouse(
        "Redshift",
        "redshift",
        (
            "querytxt",
            "text sequence query",
            "text sequence query_id",
            "text sequence xid",
            "query_text transaction_id user_id",
            "query_text result_cache_hit",
            "query_text redshift_version",
        ),
        {
            "sql": ["text", "querytxt", "query_text"],
            "id": ["query_id", "query"],
            "sequence": ["sequence"],
            "transaction": ["xid", "transaction_id"],
        },
    ),
)


def warehouse_of(columns: Iterable[str]) -> Warehouse | None:
    keys = set(map(header_key, columns))
    for warehouse in WAREHOUSES:
        if any(keys.issuperset(map(header_key, sign.split())) for sign in warehouse.signs):
            return warehouse
    return None

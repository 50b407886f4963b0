"""The query histories of warehouses, under the column names that their makers document.

Redshift's system views also cut a statement into numbered pieces, and escape its line breaks.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from governance_assets.ingest.files.headers import Synonyms, header_key
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject

_STL_PIECE, _SYS_PIECE = 200, 4000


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


def unescaped(sql: pl.Expr) -> pl.Expr:
    """Left as it is, a `--` comment would swallow the rest of the statement."""
    return sql.str.replace_many(["\\\\", "\\r\\n", "\\n", "\\r", "\\t"], ["\\", "\n", "\n", "\n", "\t"])


def whole_statements(pieces: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    """One row for each statement, at the line of its first piece. The other pieces count as skipped."""
    keys: list[str] = [name for name in ("id", "transaction", "session", "time") if name in pieces.columns]
    number = pl.col("sequence").str.strip_chars().cast(pl.Int64, strict=False).fill_null(0)
    pieces = pieces.with_columns(pl.col("sql").fill_null(""), sequence=number)
    if not keys:
        pieces, keys = pieces.with_columns(start=(pl.col("sequence") == 0).cum_sum()), ["start"]
    # The column is CHAR, so an export may have trimmed the blanks that ended a piece.
    width = pl.when(pl.col("sql").str.len_chars().max() > _STL_PIECE).then(_SYS_PIECE).otherwise(_STL_PIECE)
    gap = pl.when(pl.col("sql").str.len_bytes() < width).then(pl.lit(" ")).otherwise(pl.lit(""))
    statements = (
        pieces.with_columns(pl.col("sql") + gap)
        .unique([*keys, "sequence"], keep="first", maintain_order=True)
        .sort("sequence", maintain_order=True)
        .group_by(keys)
        .agg(
            pl.exclude("sql", *keys).first(),
            pl.col("sql").str.join("").str.strip_chars_end(),
            complete=pl.col("sequence").max() + 1 == pl.len(),
        )
        .sort("line")
    )
    output.skipped += len(pieces) - len(statements)
    reason = "a piece of the statement is missing: export every `sequence` of it"
    output.rejects += [Reject(line, reason) for line in statements.filter(~pl.col("complete"))["line"]]
    return statements.filter("complete")

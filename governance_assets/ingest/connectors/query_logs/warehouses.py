"""The query histories of warehouses, under the column names that their makers document."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from governance_assets.ingest.connectors.query_logs import bigquery, databricks, redshift, snowflake
from governance_assets.ingest.connectors.query_logs.counters import COUNTER_FIELDS
from governance_assets.ingest.files.headers import Synonyms, header_key
from governance_assets.ingest.store.connector_output import ConnectorOutput

Rewrite = Callable[[pl.DataFrame, ConnectorOutput], pl.DataFrame]
_SQL = pl.col("sql")


def _setting(**fields: pl.Expr) -> Rewrite:
    return lambda frame, output: frame.with_columns(**fields)


def _words(**fields: str) -> Synonyms:
    return {name: headers.split() for name, headers in fields.items()}


def _counters(**fields: str) -> Synonyms:
    return _words(**dict.fromkeys(COUNTER_FIELDS, "") | fields)


@dataclass(frozen=True, eq=False)
class Warehouse:
    name: str
    dialect: str
    signs: tuple[str, ...]
    """An export is this warehouse's if it has all the columns of any one of these sets."""
    synonyms: Synonyms = field(default_factory=dict)
    """Headers that take the place of a field's usual ones, and fields of its own."""
    skips: Mapping[str, pl.Expr] = field(default_factory=dict)
    """The rows that are no statement of a user, by the reason."""
    rewrite: Rewrite = field(default_factory=_setting)
    cut_at: Mapping[str, int] = field(default_factory=dict)
    """The length at which the text in each column is cut."""
    cut_remedy: str = ""
    follows_use: bool = False
    """Whether only a session's USE statements tell its schema."""
    row_time: str = ""
    """The header of a time that differs among the rows of one query."""
    bare: str = ""
    """An export with the first two of these columns, and none that is not among them, is a sign too."""

    @property
    def fields(self) -> list[str]:
        """Those that its rules may use. The absence of the others has a meaning."""
        usual = ["id", "user", "session", "database", "schema"] if self.signs else []
        return [name for name in {*usual, *self.synonyms} if name not in ("time", "date", "sequence", "runs")]

    def rows_stand_alone(self, headers: Mapping[str, str]) -> bool:
        """Whether a row can be understood without those before it. `headers` is by field."""
        is_row_time = self.row_time and header_key(headers.get("time", "")) == header_key(self.row_time)
        return not (is_row_time or {"sequence", "runs"} & headers.keys())

    def is_cut(self, header: str) -> pl.Expr:
        limit = next((n for name, n in self.cut_at.items() if header_key(name) == header_key(header)), None)
        if limit is None:
            return pl.lit(False)
        # Some count bytes, and an export may pad the text with blanks.
        fills = (_SQL.str.len_bytes() >= limit) & (_SQL.str.strip_chars_end().str.len_bytes() >= limit - 8)
        return (fills & (_SQL.str.len_chars() <= limit) & ~_SQL.str.contains(r";\s*$")).fill_null(False)


def _in_events(**fields: str) -> Synonyms:
    """Trino's Kafka listener wraps the event that its HTTP listener sends."""
    return {f: [*names, *(f"eventPayload.{name}" for name in names)] for f, names in _words(**fields).items()}


def _bigquery_tables(suffix: str, to: str, original: str = "", copy: str = "") -> dict[str, str]:
    """The fields of the records that name a query's destination, and the two ends of a copy."""
    return {
        f"{prefix}_{part}": record and f"{record}.{part}{suffix}"
        for prefix, record in (("to", to), ("from", original), ("copy", copy))
        for part in ("project", "dataset", "table")
    }


_NO_QUERY_JOBS = {
    "load and export jobs": ~pl.col("job_type").str.to_uppercase().is_in(["QUERY", "COPY"]),
    "scripts, whose statements are jobs of their own": bigquery.IS_PARENT,
}
_PG_COLUMNS = (
    "queryid userid dbid rolname usename datname toplevel plans total_plan_time total_exec_time total_time "
    "mean_exec_time mean_time max_exec_time max_time stddev_exec_time shared_blks_hit shared_blks_read "
    "temp_blks_written wal_bytes hit_percent stats_since"
)
# Query Store is often exported as a sum over its intervals, under one of these names.
_STORE_COUNTS = "count_executions execution_count total_executions total_execution_count executions"
_REDSHIFT_COLUMNS = "transaction_id query_type query_label returned_rows queue_time"
# `(@P1 int,@P2 nvarchar(50))SELECT ...`
_PARAMETERS = r"^\s*\(@(?:[^()]|\([^()]*\))*\)"


def _from_its_start(frame: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    """ClickHouse has a row for a query's start and one for its end, and their `event_time` differs."""
    types = {"1": "QueryStart", "3": "Exception", "4": "Exception"}
    frame = frame.with_columns(pl.col("status").replace(types))
    if "time" not in frame.columns:
        return frame
    is_start = (pl.col("status") == "QueryStart") & pl.col("id").is_not_null()
    started = pl.when(is_start).then("time").forward_fill(1).over("id", order_by=["time", ~is_start])
    return frame.with_columns(time=pl.coalesce(started, "time"))


ANY_LOG = Warehouse("a query log", "", ())
WAREHOUSES = (
    Warehouse(
        "Snowflake's query history",
        "snowflake",
        (
            "query_text warehouse_name",
            "query_text warehouse_size",
            "query_text role_name execution_status",
            "query_text user_name total_elapsed_time",
            "query_text user_name query_type execution_status",
            "query_text direct_objects_accessed",
            "query_text base_objects_accessed",
        ),
        rewrite=_setting(query_id=pl.col("id")),
        cut_at={"query_text": 100_000},
        cut_remedy="Load ACCESS_HISTORY too, which lists what they touched.",
    ),
    Warehouse(
        "Snowflake's access history",
        "snowflake",
        ("query_id direct_objects_accessed", "query_id base_objects_accessed", "query_id objects_modified"),
        _words(
            sql="direct_objects_accessed base_objects_accessed objects_modified",
            base="base_objects_accessed",
            modified="objects_modified",
        ),
        rewrite=snowflake.reconstructed,
    ),
    Warehouse(
        "BigQuery's query history",
        "bigquery",
        ("query job_id user_email", "query creation_time user_email", "query total_bytes_billed"),
        _words(
            database="default_dataset.project_id project_id database",
            schema="default_dataset.dataset_id schema",
            session="session_info.session_id session_id session_info",
            status="status",  # `state` is DONE for failed jobs too.
            error="error_result.reason error_result",
            job_type="job_type",
            statement_type="statement_type",
            parent="parent_job_id",
            destination="destination_table",
            sources="referenced_tables",
            **_bigquery_tables("_id", to="destination_table"),
        ),
        _NO_QUERY_JOBS,
        bigquery.with_destinations,
    ),
    Warehouse(
        "BigQuery's list of jobs",
        "bigquery",
        ("configuration.query.query",),
        _words(
            sql="configuration.query.query",
            id="jobReference.jobId",
            time="statistics.creationTime",
            database="configuration.query.defaultDataset.projectId jobReference.projectId",
            schema="configuration.query.defaultDataset.datasetId",
            session="statistics.sessionInfo.sessionId",
            status="",
            error="status.errorResult.reason errorResult.reason",
            job_type="configuration.jobType",
            statement_type="statistics.query.statementType",
            parent="statistics.parentJobId",
            destination="",
            sources="configuration.copy.sourceTables",
            **_bigquery_tables(
                "Id",
                to="configuration.query.destinationTable",
                original="configuration.copy.sourceTable",
                copy="configuration.copy.destinationTable",
            ),
        ),
        _NO_QUERY_JOBS,
        bigquery.with_destinations,
    ),
    Warehouse(
        "Databricks' query history",
        "databricks",
        ("statement_text executed_by", "statement_text statement_id", "query_text query_start_time_ms"),
        skips={
            "texts that Databricks hides from this user": _SQL.str.contains(r"(?i)^\s*<redacted>\s*$"),
            "notebook cells that are not SQL": databricks.IS_OTHER_CODE,
        },
        rewrite=_setting(sql=databricks.WITHOUT_MAGIC),
        follows_use=True,
    ),
    Warehouse(
        "Redshift's query history",
        "redshift",
        (
            "querytxt",
            "text sequence query",
            "text sequence query_id",
            "text sequence xid",
            *(f"query_text user_id {other}" for other in _REDSHIFT_COLUMNS.split()),
            "query_text result_cache_hit",
            "query_text redshift_version",
        ),
        _words(
            sql="text querytxt query_text",
            id="query_id query",
            sequence="sequence",
            transaction="xid transaction_id",
            user_number="user_id",
        ),
        {"internal queries of Redshift": redshift.IS_INTERNAL},
        redshift.unescaped,
        {"query_text": 4000, "querytxt": 4000},
        "Export SYS_QUERY_TEXT, which holds the whole text: `governance queries redshift` shows how.",
    ),
    Warehouse(
        "ClickHouse's query log",
        "clickhouse",
        (
            "query is_initial_query",
            "query type query_start_time",
            "query type event_time current_database",
            "query exception_code",
            "query query_kind",
        ),
        _words(
            time="query_start_time event_time",
            status="type",
            error="exception_code exception",
            session="",
            initial="is_initial_query",
        ),
        {
            "parts of distributed queries": pl.col("initial").is_in(["0", "false"]),
            "commands to the server, such as SYSTEM and KILL": _SQL.str.contains(
                r"(?i)^\s*(SYSTEM|KILL|EXISTS|CHECK)\s"
            ),
        },
        _from_its_start,
        {"query": 100_000},
        "Raise the server's log_queries_cut_to_length.",
        row_time="event_time",
    ),
    Warehouse(
        "Trino's query history",
        "trino",
        (
            "metadata.query metadata.queryId",
            "eventPayload.metadata.query",
            "query query_id last_heartbeat",
            "query query_id query_state catalog",
            "query queryId queryStats.createTime",
        ),
        _in_events(
            sql="metadata.query query",
            user="context.user session.user user",
            time="createTime queryStats.createTime created create_time",
            id="metadata.queryId query_id",
            database="context.catalog session.catalog catalog",
            schema="context.schema session.schema schema",
            status="metadata.queryState query_state state",
            prepared="metadata.preparedQuery prepared_query",
        ),
        rewrite=_setting(sql=pl.coalesce("prepared", "sql")),
    ),
    Warehouse(
        "pg_stat_statements",
        "postgres",
        tuple(f"query calls {other}" for other in _PG_COLUMNS.split()),
        _counters(
            runs="calls",
            user="user_name usename rolname user userid",
            time="snapshot_time snapshot_at captured_at collected_at sample_time exported_at",
            variant="toplevel",
            instance="dbid",
            counted_since="stats_since stats_reset",
            work="total_exec_time total_time",
        ),
        {"texts that are hidden without the role pg_read_all_stats": _SQL == "<insufficient privilege>"},
        _setting(by_snapshot=pl.lit(True)),
        bare="query calls rows",
    ),
    Warehouse(
        "SQL Server's query statistics",
        "tsql",
        (
            *(f"query_sql_text {runs}" for runs in _STORE_COUNTS.split()),
            "execution_count last_execution_time",
        ),
        _counters(
            runs=_STORE_COUNTS,
            time="last_execution_time",
            status="execution_type_desc execution_type",
            variant="plan_id plan_handle",
            counted_since="runtime_stats_interval_id",
            interval_start="first_execution_time creation_time start_time",
        ),
        rewrite=_setting(
            sql=_SQL.str.replace(_PARAMETERS, ""),
            status=pl.col("status").replace(["3", "4"], ["Aborted", "Exception"]),
            counted_since=pl.coalesce("counted_since", "interval_start"),
            by_interval=pl.lit(True),
        ),
    ),
    Warehouse(
        "Oracle's V$SQL",
        "oracle",
        ("sql_fulltext executions", "sql_text executions sql_id", "sql_text executions parsing_schema_name"),
        _counters(
            sql="sql_fulltext sql_text",
            runs="executions",
            id="sql_id",
            user="user_name parsing_user_name",
            schema="parsing_schema_name",
            time="last_active_time",
            variant="child_number",
            instance="inst_id",
            counted_since="last_load_time",
            work="elapsed_time cpu_time",
        ),
        {"internal queries of Oracle": pl.col("schema") == "SYS"},
        cut_at={"sql_text": 1000},
        cut_remedy="Export SQL_FULLTEXT, which holds the whole text.",
    ),
)


def warehouse_of(columns: Iterable[str]) -> Warehouse:
    keys = set(map(header_key, columns))
    for warehouse in WAREHOUSES:
        if any(keys.issuperset(map(header_key, sign.split())) for sign in warehouse.signs):
            return warehouse
        bare = [header_key(name) for name in warehouse.bare.split()]
        if bare and set(bare[:2]) <= keys <= set(bare):
            return warehouse
    return ANY_LOG

"""Names that belong to the database itself, or to one session, and so are not data assets."""

import re

from governance_assets.sql.ir import Names, spelling_of
from governance_assets.sql.tokens import MYSQL, SPARK, TSQL

_SCHEMAS = frozenset({"information_schema", "pg_catalog", "pg_toast", "pg_internal", "performance_schema"})
_POSTGRES = r"pg_\w+"
_TSQL = (
    r"(.*\.)?sys\..*|(master|msdb)\.dbo\.(spt_|sys).*|(\w+\.)?(dbo\.)?sys(objects|columns|indexes|types"
    r"|comments|databases|processes|users|constraints|foreignkeys|depends|files|logins)"
)
_MYSQL = r"(mysql|sys)\.[^.]*|dual"
_SQLITE = r"(\w+\.)?sqlite_\w+"
_BY_DIALECT = {
    **dict.fromkeys(TSQL, _TSQL),
    **dict.fromkeys(MYSQL, _MYSQL),
    **dict.fromkeys(SPARK | {"trino", "presto"}, r"system\.\w+\.\w+"),
    "": "|".join((_POSTGRES, _TSQL, _MYSQL, _SQLITE)),
    "postgres": _POSTGRES,
    "redshift": rf"{_POSTGRES}|(stl|stv|svl|svv|svcs|sys)_\w+",
    "snowflake": r"(snowflake\.)?(account_usage|organization_usage|reader_account_usage)\..*|dual",
    "bigquery": r".*\.__tables(_summary)?__",
    "duckdb": rf"{_POSTGRES}|{_SQLITE}|duckdb_\w+",
    "sqlite": _SQLITE,
    "oracle": r"sys\..*|dual|g?v\$.*|dba_\w+|(all|user)_(tables|views|objects|tab_columns|indexes)",
    "clickhouse": r"system\..*",
}
_PATTERNS = {dialect: re.compile(pattern) for dialect, pattern in _BY_DIALECT.items()}
_SESSION_SCHEMAS = frozenset({"pg_temp", "_session", "global_temp"})


def is_system(parts: Names, dialect: str) -> bool:
    dotted = ".".join(map(spelling_of, parts)).lower()
    if not _SCHEMAS.isdisjoint(dotted.split(".")[:-1]):
        return True
    return dialect in _PATTERNS and _PATTERNS[dialect].fullmatch(dotted) is not None


def is_temporary(parts: Names) -> bool:
    """Whether the name alone says so."""
    in_session_schema = len(parts) > 1 and spelling_of(parts[-2]).lower() in _SESSION_SCHEMAS
    return in_session_schema or spelling_of(parts[-1]).startswith(("#", "@"))

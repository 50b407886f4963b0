"""Which dialect a user named, and which one a log is written in."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from sqlglot.dialects import DIALECTS

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.sql.syntax import understands

_KNOWN = frozenset(name.lower() for name in DIALECTS) - {"dax", "prql", "tableau"}
_SYNONYMS = {
    **dict.fromkeys(("", "ansi", "generic", "sql"), ""),
    **dict.fromkeys(("postgresql", "pg", "pgsql", "psql", "greenplum"), "postgres"),
    **dict.fromkeys(("mssql", "sqlserver", "transactsql", "azuresql", "synapse"), "tsql"),
    **dict.fromkeys(("sparksql", "pyspark"), "spark"),
    **dict.fromkeys(("bq", "googlesql"), "bigquery"),
    "mariadb": "mysql",
    "sqlite3": "sqlite",
    "plsql": "oracle",
}
_SAMPLE, _PARSED_SAMPLE, _CHARACTERS = 500, 40, 20_000
_NOISE = re.compile(r"'(?:[^']++|'')*+'|--[^\n]*|/\*(?!!).*?(?:\*/|\Z)", re.DOTALL)
# Each sign is shared among the dialects that have it, the likeliest first.
_MARKERS = {
    "tsql": r"(?<![\w\])])(?<!ARRAY )\[[a-z_][\w ]*\]|\bDECLARE\s+@|\bNOLOCK\b|\b(?:CROSS|OUTER) APPLY\b"
    r"|^GO\s*$|\bdbo\.|\b(?:DATETIME2|UNIQUEIDENTIFIER|GETUTCDATE)\b|VARCHAR\s*\(MAX|@@ROWCOUNT",
    "tsql snowflake redshift": r"\bSELECT\s+(?:DISTINCT\s+)?TOP\b|\bGETDATE\(|\bDATEADD\(",
    "tsql redshift": r"\b(?:INTO|FROM|TABLE)\s+#\w",
    "postgres": r"\bpg_\w|\b(?:JSONB|BIGSERIAL|SERIAL|BYTEA|REGCLASS|PLPGSQL|NEXTVAL)\b|\bFROM stdin\b"
    r"|\bOWNER TO\b|\bsearch_path\b",
    "postgres duckdb": r"\bON CONFLICT\b|\bDISTINCT ON\b|\bRETURNING\b|[=(,]\s*\$\d|\bGENERATE_SERIES\(",
    "postgres snowflake redshift duckdb databricks": r"::\s*[a-z]|\bILIKE\b",
    "mysql": r"\bAUTO_INCREMENT\b|\bENGINE\s*=\s*(?:InnoDB|MyISAM)|\bON DUPLICATE KEY\b|\bLIMIT \d+\s*,|/\*!"
    r"|^DELIMITER\b|\b(?:UNSIGNED|STRAIGHT_JOIN|SQL_NO_CACHE|CURDATE|GROUP_CONCAT)\b|\bSET NAMES\b",
    "mysql bigquery spark databricks": r"`\w+`",
    "snowflake": r"\b(?:IFF|FLATTEN|OBJECT_CONSTRUCT|ZEROIFNULL)\s*\(|\b(?:TIMESTAMP_[NL]?TZ|VARIANT)\b"
    r"|\b(?:TRANSIENT|DYNAMIC) TABLE\b|\bUSE WAREHOUSE\b|\baccount_usage\.|\w:\w+::",
    "snowflake bigquery duckdb databricks redshift": r"\bQUALIFY\b",
    "bigquery": r"`[\w-]+\.[\w.*-]+`|\b(?:SAFE_CAST|SAFE_DIVIDE|INT64|FLOAT64|_TABLE_SUFFIX|_PARTITIONTIME)\b"
    r"|\bAS STRUCT\b",
    "bigquery databricks": r"\*\s*EXCEPT\s*\(",
    "redshift": r"\b(?:DISTKEY|SORTKEY|DISTSTYLE|UNLOAD|IAM_ROLE)\b|\b(?:stl|svv|svl|stv)_\w",
    "spark databricks": r"\bLATERAL VIEW\b|\bINSERT OVERWRITE TABLE\b|\bUSING (?:DELTA|PARQUET)\b"
    r"|\b(?:TBLPROPERTIES|COLLECT_LIST|COLLECT_SET|EXPLODE|ZORDER)\b",
    "duckdb": r"\bread_(?:csv|parquet|json)\w*\(|\b(?:HUGEINT|STRUCT_PACK|LIST_TRANSFORM)\b",
    "duckdb snowflake": r"\*\s*EXCLUDE\b",
    "oracle": r"\b(?:VARCHAR2|ROWNUM)\b|\(\+\)",
    "sqlite": r"\bPRIMARY KEY AUTOINCREMENT\b|\bWITHOUT ROWID\b|\bsqlite_\w|^PRAGMA\b",
}
_SIGNS = [(names.split(), re.compile(sign, re.I | re.M)) for names, sign in _MARKERS.items()]
_COMMONEST = ("postgres", "mysql", "tsql", "snowflake", "bigquery", "redshift", "spark", "duckdb")


def dialect_named(name: str) -> str:
    """sqlglot's name for a dialect. The generic dialect is the empty string."""
    plain = re.sub(r"[\s_-]", "", name.lower())
    if plain in _KNOWN or plain in _SYNONYMS:
        return _SYNONYMS.get(plain, plain)
    hint = did_you_mean(plain, sorted({*_KNOWN, *_SYNONYMS}))
    raise GovernanceError(f"There is no SQL dialect `{name}`.{hint} Use one of: {', '.join(sorted(_KNOWN))}.")


def detect_dialect(statements: Iterable[str]) -> str:
    """The dialect that the first statements point to, or the generic one when nothing tells."""
    sample = list(dict.fromkeys(text[:_CHARACTERS] for text in islice(statements, _SAMPLE)))
    votes: Counter[str] = Counter()
    for text in sample:
        code = _NOISE.sub(" ", text)
        for names, sign in _SIGNS:
            found = len({match.lower() for match in sign.findall(code)})
            for rank, name in enumerate(names):
                votes[name] += min(found, 3) * (600 // len(names) - rank)
    ranked = sorted((name for name in votes if votes[name]), key=lambda name: (-votes[name], name))
    close = [name for name in ranked if votes[name] * 1.25 >= votes[ranked[0]]]
    if len(close) == 1:
        return close[0]
    if not close:
        sample = [text for text in sample[:_PARSED_SAMPLE] if not understands(text, "")]
    sample = sample[:_PARSED_SAMPLE]
    return max(close or ["", *_COMMONEST], key=lambda name: sum(understands(text, name) for text in sample))

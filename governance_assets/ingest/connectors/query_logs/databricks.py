"""Databricks' history holds notebook cells in any language, and has no column for a statement's schema."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

import polars as pl

from governance_assets.sql.tokens import scan, unquoted

_BEFORE = r"(?is)^(?:[\s(]|--[^\n]*|/\*.*?\*/)*"
_VERBS = (
    "SELECT|INSERT|UPDATE|DELETE|MERGE|CREATE|REPLACE|ALTER|DROP|TRUNCATE|COPY|USE|SET|RESET|SHOW|DESC|DESCRIBE"
    "|EXPLAIN|GRANT|REVOKE|DENY|COMMENT|OPTIMIZE|VACUUM|ANALYZE|REFRESH|RESTORE|CACHE|UNCACHE|CLEAR|MSCK|REPAIR"
    "|FSCK|REORG|CONVERT|CALL|DECLARE|EXECUTE|BEGIN|COMMIT|ROLLBACK|TABLE|VALUES|LIST|LOAD|SYNC|UNDROP|UNSET"
    "|GET|PUT|REMOVE|APPLY|GENERATE|FROM"
)
# Python also opens with `from`, `with`, and variables such as `table` or `values`.
_SQL = rf"{_BEFORE}(?:(?:{_VERBS})(?:\s+[^\s=]|\s*;?\s*$)|SELECT[*(`'\x22]|WITH\s[^:=]*?\bAS\s*\()"
_IMPORT = r"^\s*from\s+[\w.]+\s+import\s"

WITHOUT_MAGIC = pl.col("sql").str.replace(r"^\s*%sql\b", "")
IS_OTHER_CODE = WITHOUT_MAGIC.str.contains(r"\S") & (
    ~WITHOUT_MAGIC.str.contains(_SQL) | WITHOUT_MAGIC.str.contains(_IMPORT)
)
MAY_MOVE = WITHOUT_MAGIC.str.contains(rf"{_BEFORE}(?:USE|SET\s+CATALOG)\s")

_SESSION = pl.concat_str(pl.col("session").fill_null(""), pl.col("user").fill_null(""), separator="\0")
_MOVES = pl.Schema(
    {"who": pl.String(), "at": pl.Int64(), "to_database": pl.String(), "to_schema": pl.String()}
)


class Sessions:
    """The catalog and schema that each session had at each time."""

    def __init__(self, moves: Iterable[pl.DataFrame]) -> None:
        frames = [_in_order(frame).select("who", "at", "line", WITHOUT_MAGIC) for frame in moves]
        self._moves = pl.DataFrame(_followed(pl.concat(frames).sort("at", "line")), _MOVES, orient="row")

    def placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._moves.is_empty():
            return rows
        joined = _in_order(rows).sort("at").join_asof(self._moves, on="at", by="who", check_sortedness=False)
        return joined.sort("line").with_columns(
            database=pl.coalesce("database", "to_database"), schema=pl.coalesce("schema", "to_schema")
        )


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of the same millisecond, and rows without a time, go by their lines."""
    time = pl.col("time").dt.epoch("ms").fill_null(0) if "time" in rows.columns else pl.lit(0, pl.Int64)
    return rows.with_columns(who=_SESSION, at=time * 1_000_000 + pl.col("line") % 1_000_000)


def _followed(moves: pl.DataFrame) -> Iterator[tuple[str, int, str | None, str | None]]:
    catalogs: dict[str, str] = {}
    for who, at, _, sql in moves.iter_rows():
        _, *tokens = takewhile(lambda token: token.tag != ";", scan(sql, "databricks"))
        what = tokens[0].tag if len(tokens) > 1 and tokens[1].tag != "." else ""
        tokens = tokens[what in ("CATALOG", "SCHEMA", "DATABASE", "NAMESPACE") :]
        named = [token for token in tokens if token.kind != "symbol" and token.tag != "IDENTIFIER"]
        if not named or any(token.kind not in ("word", "quoted", "string") for token in named):
            catalogs[who] = "" if what == "CATALOG" else catalogs.get(who, "")
            yield who, at, catalogs[who] or None, None  # A parameter hides the name.
            continue
        names = [part for token in named for part in unquoted(token).split(".")]
        if what == "CATALOG":
            names.append("default")
        if len(names) > 1:
            catalogs[who] = names[-2]
        yield who, at, catalogs.get(who) or None, names[-1]

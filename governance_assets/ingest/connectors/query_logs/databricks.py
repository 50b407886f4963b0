"""Databricks' history holds notebook cells in any language, and has no column for a statement's schema."""

from collections.abc import Iterable, Iterator

import polars as pl

from governance_assets.sql.script import split
from governance_assets.sql.tokens import Token, scan, unquoted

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
MAY_MOVE = ~IS_OTHER_CODE & WITHOUT_MAGIC.str.contains(r"(?i)\b(?:USE|SET\s+CATALOG)\s")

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


def _uses(moves: pl.DataFrame) -> Iterator[tuple[str, int, list[Token]]]:
    """What follows each USE. One that comes after a cell's query holds only from the next cell on."""
    for who, at, _, sql in moves.iter_rows():
        has_run = False
        for statement in split(sql, "databricks"):
            tokens = [token for token in scan(statement.text, "databricks") if token.tag != ";"]
            tags = [token.tag for token in tokens[:2]]
            if tags[:1] == ["USE"] or tags == ["SET", "CATALOG"]:
                yield who, at + has_run, tokens[1:]
            else:
                has_run = True


def _followed(moves: pl.DataFrame) -> Iterator[tuple[str, int, str | None, str | None]]:
    catalogs: dict[str, str] = {}
    for who, at, tokens in _uses(moves):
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

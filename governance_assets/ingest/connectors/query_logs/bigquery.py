"""BigQuery's jobs. A query's text does not say that it filled a table, and a copy has no text at all."""

import polars as pl

from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.sql.script import split

# An export without `parent_job_id` may hold the scripts alone.
IS_PARENT = (pl.col("statement_type") == "SCRIPT") & pl.col("lists_parents")
_IS_COPY = pl.col("job_type").str.to_uppercase().eq_missing("COPY")
# Every other result goes to an anonymous table in a hidden dataset.
_ANONYMOUS = r"^_([0-9a-f]{6,}\.|script|SESSION\.|[^.]*\.anon)"
_PARTS = ("project", "dataset", "table")
_DOTTED = r"^`?(?:(?<project>[\w.:-]+)[.:])?(?<dataset>\w+)\.(?<table>[^.`{}]+)`?$"


def with_destinations(jobs: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    jobs = _with_copies(jobs, output)
    is_query = pl.col("statement_type").fill_null("SELECT") == "SELECT"
    targets = jobs.select(pl.when(is_query).then(_table("to", pl.col("destination")))).to_series()
    at = (targets.is_not_null() & jobs["sql"].is_not_null()).arg_true()
    filled = pl.Series(map(_filling, jobs["sql"].gather(at), targets.gather(at)), dtype=pl.String)
    return jobs.with_columns(
        jobs["sql"].clone().scatter(at, filled) if len(at) else "sql",
        # The statements of one script share its temp tables.
        session=pl.coalesce("session", "parent"),
    )


def _with_copies(jobs: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    """A copy job gets the statement that does the same."""
    if not jobs.select(_IS_COPY.any()).item():
        return jobs
    listed = pl.when(_IS_COPY).then("sources").str.extract_all(r"\{[^{}]*\}")
    several = listed.list.eval(_table("", pl.element())).list.drop_nulls()
    read = pl.coalesce(_table("from"), several.list.join("` UNION ALL SELECT * FROM `").replace("", None))
    target = pl.coalesce(_table("copy"), _table("to", pl.col("destination")))
    copy = pl.format("CREATE TABLE `{}` AS SELECT * FROM `{}`", target, read)
    kept = jobs.with_columns(sql=pl.when(_IS_COPY).then(copy).otherwise("sql"))
    kept = kept.filter(~_IS_COPY | pl.col("sql").is_not_null())
    output.skip("copy jobs that do not name both a source and a destination table", len(jobs) - len(kept))
    return kept


def _table(prefix: str, cell: pl.Expr | None = None) -> pl.Expr:
    """The name in three fields, or in one cell: as JSON, as Python prints it, or with dots."""

    def said(part: str) -> pl.Expr:
        ways = [pl.col(f"{prefix}_{part}")] if prefix else []
        if cell is not None:
            ways.append(cell.str.extract(rf"""["']{part}(?:_id|Id)["']\s*:\s*["']([^"']+)"""))
            ways.append(cell.str.extract(_DOTTED, _PARTS.index(part) + 1))
        return pl.coalesce(ways).str.replace_all("`", "")

    project, dataset, table = map(said, _PARTS)
    # `$` names a partition, and `@` a time.
    inner = pl.concat_str(dataset, table.str.replace(r"[$@].*", ""), separator=".")
    whole = pl.concat_str(project, inner, separator=".", ignore_nulls=True)
    return pl.when(~inner.str.contains(_ANONYMOUS)).then(whole)


def _filling(sql: str, table: str) -> str:
    """Temporary functions may stand before the query."""
    *before, query = [statement.text for statement in split(sql, "bigquery")] or [""]
    if not query.upper().startswith(("SELECT", "WITH", "(", "FROM")):
        return sql
    return ";\n".join([*before, f"CREATE TABLE `{table}` AS {query}"])

"""BigQuery's jobs. A query's text does not say that the job wrote its result to a table."""

import polars as pl

from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.sql.script import split

# An export without `parent_job_id` may hold the scripts alone.
IS_PARENT = (pl.col("statement_type") == "SCRIPT") & pl.col("lists_parents")
# Every other result goes to an anonymous table in a hidden dataset.
_ANONYMOUS = r"^_([0-9a-f]{6,}\.|script|SESSION\.|[^.]*\.anon)"


def with_destinations(jobs: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    project, dataset, table = (
        pl.coalesce(f"to_{part}", pl.col("destination").str.extract(rf'"{part}(?:_id|Id)"\s*:\s*"([^"]+)"'))
        for part in ("project", "dataset", "table")
    )
    inner = pl.concat_str(dataset, table.str.replace(r"\$.*", ""), separator=".")
    is_kept = ~inner.str.contains(_ANONYMOUS) & (pl.col("statement_type").fill_null("SELECT") == "SELECT")
    target = pl.when(is_kept).then(pl.concat_str(project, inner, separator=".", ignore_nulls=True))
    targets = jobs.select(target).to_series()
    at = (targets.is_not_null() & jobs["sql"].is_not_null()).arg_true()
    filled = pl.Series(map(_filling, jobs["sql"].gather(at), targets.gather(at)), dtype=pl.String)
    return jobs.with_columns(
        jobs["sql"].clone().scatter(at, filled) if len(at) else "sql",
        # The statements of one script share its temp tables.
        session=pl.coalesce("session", "parent"),
    )


def _filling(sql: str, table: str) -> str:
    """Temporary functions may stand before the query."""
    *before, query = [statement.text for statement in split(sql, "bigquery")] or [""]
    if not query.upper().startswith(("SELECT", "WITH", "(", "FROM")):
        return sql
    return ";\n".join([*before, f"CREATE TABLE `{table.replace('`', '')}` AS {query}"])

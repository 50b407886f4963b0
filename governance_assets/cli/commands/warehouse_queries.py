"""`queries` prints what a live load asks a warehouse, for people who must export by hand."""

from datetime import date
from typing import Annotated

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.errors import GovernanceError, did_you_mean


def queries(
    warehouse: Annotated[
        str, Argument(help="postgres, snowflake, bigquery, databricks, redshift, clickhouse or trino.")
    ],
    database: Annotated[
        str | None, Option(help="The database or catalog, or BigQuery's PROJECT.DATASET.")
    ] = None,
    region: Annotated[str, Option(help="BigQuery's region.")] = "us",
    user: Annotated[str, Option(help="The user or role that is given the privileges.")] = "governance_reader",
    since: Annotated[
        str | None, Option(metavar="DAY", help="Where the history starts. By default, 30 days ago.")
    ] = None,
) -> None:
    """Print the queries that `ingest URL` runs in a warehouse, and the privileges that they need."""
    from governance_assets.ingest.databases import queries as data
    from governance_assets.ingest.databases.address import engine_of_url

    engine = engine_of_url(f"{warehouse.partition('://')[0]}://")
    if engine is None or engine not in data.WAREHOUSES:
        name = warehouse.partition("://")[0]
        raise GovernanceError(
            f"There are no queries for `{name}`.{did_you_mean(name, data.WAREHOUSES)} "
            f"Choose from: {', '.join(data.WAREHOUSES)}."
        )
    try:
        day = date.fromisoformat(since) if since else None
    except ValueError:
        raise GovernanceError(f"--since {since}: write the day as 2024-03-31.") from None
    known = data.warehouse(engine)
    project, _, dataset = (database or "").partition(".")
    each = (dataset or "my_dataset") if engine == "bigquery" else database or "MY_DATABASE"
    values = {"each": each, "project": project or "my-project", "region": region, "user": user}
    grants = known.grants([*known.needs, *(need for query in known.queries for need in query.needs)], values)
    statements = {
        query: known.statement(query.sql, {**values, "since": data.history_start(query, day)})
        for query in known.queries
    }
    output.result(
        [
            {
                "name": q.name,
                "gives": q.gives,
                "sql": sql,
                "grants": known.grants([*known.needs, *q.needs], values),
            }
            for q, sql in statements.items()
        ]
    )
    output.say(f"-- {known.name}: an administrator gives these privileges once.\n" + "\n".join(grants))
    for query, sql in statements.items():
        output.say(f"\n-- Save the result with its header row as {query.name}.csv.\n{sql};")
    output.say(f"\n-- Then: governance ingest FOLDER --dialect {engine} --source {engine}")

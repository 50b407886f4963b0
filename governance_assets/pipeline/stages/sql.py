"""A DuckDB query over the tables of the run."""

from typing import Any

import polars as pl
from pydantic import Field, field_validator

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Sql(Stage):
    """Runs a DuckDB SELECT, in which the current table is `input`. It cannot reach files or the network.

    The tables of earlier phases can be joined by name, and the spec's parameters are `$name`.
    `counted(n, 'query', 'queries')` gives `1 query` or `2 queries`. `listed(names, 2)` gives `a and b`, or
    `a, b and 3 more`, or null if there are none. `saturated(n, half)` grows from 0 towards 1, and is 0.5 at
    `half`.

    ```hocon
    { type = sql, query = "SELECT role, sum(runs) AS runs FROM input GROUP BY role" }
    ```
    """

    type: str = "sql"
    query: str
    """One SELECT statement."""
    name: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    """A name for the result, which `preview` shows. Later stages in the same list can join it."""

    @field_validator("name")
    @classmethod
    def _is_free(cls, name: str | None) -> str | None:
        if name and name.lower() == "input":
            raise ValueError("`input` is always the current table. Choose another name.")
        return name

    def table_name(self) -> str | None:
        return self.name

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        return run_query(self.query, table, context)


_SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    # With one thread, sums and unordered results are the same on every run.
    "threads": 1,
}
_MACROS = """
    CREATE MACRO counted(n, one, many) AS n || ' ' || if(n = 1, one, many);
    CREATE MACRO saturated(n, half) AS if(n > 0, n / (n + half), 0);
    CREATE MACRO _listed(names, most) AS CASE
        WHEN len(names) > most
            THEN list_aggregate(names[:most], 'string_agg', ', ') || ' and ' || (len(names) - most) || ' more'
        WHEN len(names) > 1 THEN list_aggregate(names[:-2], 'string_agg', ', ') || ' and ' || names[-1]
        ELSE names[1] END;
    CREATE MACRO listed(names, most) AS _listed([one FOR one IN names::TEXT[] IF one IS NOT NULL], most);
"""


def run_query(query: str, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
    import duckdb

    tables = {**context.tables, "input": table}
    with duckdb.connect(config=_SEALED) as connection:
        connection.execute(_MACROS)
        connection.execute("SET TimeZone = 'UTC'; SET lock_configuration = true")
        try:
            statements = connection.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise GovernanceError("the query must be one SELECT statement.")
            parameters = {name: _parameter(name, context) for name in statements[0].named_parameters}
            for name, frame in tables.items():
                if frame.width:
                    connection.register(name, frame.to_arrow())
            result = pl.DataFrame(connection.sql(query, params=parameters).to_arrow_table())
        except duckdb.PermissionException:
            raise GovernanceError(
                "SQL cannot reach files or the network. Read files in `retrieve`."
            ) from None
        except duckdb.Error as error:
            known = f"\nTables: {', '.join(tables)}." if "Table with name" in str(error) else ""
            raise GovernanceError(f"{error}{known}") from None
    return result.with_columns(
        _plain_number(values) for values in result if isinstance(values.dtype, pl.Decimal)
    )


def _parameter(name: str, context: StageContext) -> Any:
    if name not in context.parameters:
        known = ", ".join(context.parameters) or "none"
        raise GovernanceError(
            f"no parameter `{name}`.{did_you_mean(name, context.parameters)} Parameters: {known}."
        )
    return context.parameters[name]


def _plain_number(values: pl.Series) -> pl.Series:
    """DuckDB gives a sum of integers, or a literal like 0.5, as a decimal, which the graph cannot store."""
    whole = isinstance(values.dtype, pl.Decimal) and not values.dtype.scale
    return values.cast(pl.Int64 if whole else pl.Float64)

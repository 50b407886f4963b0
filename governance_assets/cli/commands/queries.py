"""`cypher` queries the graph, and `parse` explains a piece of SQL."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import opened_graph
from governance_assets.cli.options import Encoding
from governance_assets.errors import GovernanceError


def cypher(
    query: Annotated[
        str, Argument(help="The query, or - for standard input. It can use $start, $end and $day.")
    ],
    timeout: Annotated[
        float | None, Option(min=0.001, max=86_400, help="Seconds until it is stopped.")
    ] = None,
    limit: Annotated[int, Option(min=1, help="The most rows in the table. --json gives all.")] = 1000,
) -> None:
    """Run a read-only Cypher query on the context graph."""
    from governance_assets.ingest.resolution.resolve import finish_pending_load
    from governance_assets.pipeline.partitions import time_parameters, today

    text = sys.stdin.read() if query == "-" else query
    if not text.strip():
        raise GovernanceError('The query is empty. Try: governance cypher "MATCH (t:Table) RETURN t.name"')
    with opened_graph() as graph:
        finish_pending_load(graph)
        rows, empty = graph.read(text, time_parameters(today(), None), timeout), not graph.journal.position
    output.result(rows.dicts())
    if rows.values:
        output.table(rows.columns, rows.values[:limit])
    else:
        output.say("No rows. Nothing is loaded yet: governance ingest PATH" if empty else "No rows.")
    if len(rows.values) > limit:
        output.hint(f"{len(rows.values) - limit:,} more rows are not shown. Use --limit or --json.")


def parse(
    sql: Annotated[str | None, Argument(help="The SQL, or - for standard input.")] = None,
    batch: Annotated[
        str | None, Option(metavar="FILE", help="JSON Lines of {sql, dialect, schema}, or -.")
    ] = None,
    dialect: Annotated[str | None, Option(help="The SQL dialect. By default it is detected.")] = None,
    schema: Annotated[
        str | None, Option(metavar="JSON", help='{"table": ["column"]}, or a file of it.')
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Show what is understood of SQL: tables, joins and column lineage. It needs no graph."""
    from governance_assets.cli.batches import answer_lines
    from governance_assets.sql.dialects import dialect_named
    from governance_assets.sql.explain import explain

    if (sql is None) == (batch is None):
        raise GovernanceError(
            'Give either SQL or --batch FILE, as in: governance parse "SELECT id FROM orders"'
        )
    defaults: dict[str, Any] = {
        "dialect": dialect and dialect_named(dialect),
        "schema": _schema(schema, encoding) if schema else None,
    }

    def answer(line: dict[str, Any]) -> dict[str, Any]:
        asked = defaults | {key: value for key, value in line.items() if value is not None}
        if not isinstance(asked.get("sql"), str) or not isinstance(asked["dialect"] or "", str):
            raise GovernanceError("`sql` and `dialect` must be text.")
        return explain(asked["sql"], asked["dialect"], _checked(asked["schema"]))

    if batch is not None:
        answer_lines(
            batch, encoding, answer, lambda error: {"reads": [], "writes": [], "lineage": [], "error": error}
        )
        return
    found = answer({"sql": sys.stdin.read() if sql == "-" else sql})
    output.result(found)
    for key in ("dialect", "status", "error", "reads", "writes", "ambiguous"):
        if value := found[key]:
            output.say(f"{key:<10}{value if isinstance(value, str) else ', '.join(value)}")
    for left, right in found["joins"]:
        output.say(f"{'join':<10}{left} = {right}")
    if found["lineage"]:
        output.say()
        output.table(list(found["lineage"][0]), (list(row.values()) for row in found["lineage"]))
    if found["status"] == "failed":
        output.fail_with(
            [f"The SQL was not understood: {str(found['error']).removesuffix('.')}. Check it, or --dialect."]
        )


def _schema(given: str, encoding: str | None) -> dict[str, list[str]] | None:
    from governance_assets.ingest.files.text import TextFile

    if not given.lstrip().startswith("{"):
        file = TextFile(Path(given), encoding)
        given = file.read()
        file.log_notes()
    try:
        return _checked(json.loads(given))
    except ValueError as error:
        raise GovernanceError(f'--schema: {error}. Write it like {{"orders": ["id", "total"]}}.') from None


def _checked(schema: Any) -> dict[str, list[str]] | None:
    if schema is None:
        return None
    lists = isinstance(schema, dict) and all(isinstance(columns, list | dict) for columns in schema.values())
    if not lists or not all(isinstance(name, str) for columns in schema.values() for name in columns):
        raise GovernanceError('`schema` must give each table its columns, like {"orders": ["id", "total"]}.')
    return {table: list(columns) for table, columns in schema.items()}

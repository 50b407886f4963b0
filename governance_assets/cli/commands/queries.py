"""`cypher` queries the graph, `parse` explains a piece of SQL, and `suggest` completes one."""

import io
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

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
        _answer_lines(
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
        file = TextFile(Path(given), encoding, or_pipe=True)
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


def suggest(
    sql: Annotated[str | None, Argument(help="The unfinished SQL, or - for standard input.")] = None,
    cursor: Annotated[int | None, Option(help="How many characters precede it. By default, all.")] = None,
    batch: Annotated[str | None, Option(metavar="FILE", help="JSON Lines of {sql, cursor}, or -.")] = None,
    top: Annotated[int, Option(min=1, help="The most suggestions to give.")] = 10,
    dialect: Annotated[str | None, Option(help="The SQL dialect. By default, that of the logs.")] = None,
    user: Annotated[str | None, Option(help="Favour what this person's role, team and follows use.")] = None,
    encoding: Encoding = None,
) -> None:
    """Rank what comes next at the cursor: tables, joins, columns, predicates and functions."""
    from governance_assets.catalog.assist.assistant import Assistant
    from governance_assets.sql.dialects import dialect_named

    if (sql is None) == (batch is None):
        raise GovernanceError('Give either SQL or --batch FILE, as in: governance suggest "SELECT * FROM "')
    defaults = {"cursor": cursor, "dialect": dialect and dialect_named(dialect), "user": user}
    assistant = Assistant()
    if user and not assistant.knows(user):
        output.warn(f"There is no person `{user}`, so the suggestions are those for anyone.")

    def answer(line: dict[str, Any]) -> list[dict[str, Any]]:
        asked: dict[str, Any] = defaults | {key: value for key, value in line.items() if value is not None}
        texts = (asked.get("sql"), asked["dialect"] or "", asked["user"] or "")
        if not all(isinstance(text, str) for text in texts) or type(asked["cursor"]) not in (int, type(None)):
            raise GovernanceError("`sql`, `dialect` and `user` must be text, and `cursor` a whole number.")
        found = assistant.suggest(
            asked["sql"], asked["cursor"], top=top, dialect=asked["dialect"], user=asked["user"]
        )
        return [asdict(one) for one in found]

    def on_error(problem: str) -> list[Any]:
        output.problem(problem)
        failed.append(problem)
        return []

    if batch is not None:
        failed: list[str] = []
        _answer_lines(batch, encoding, answer, on_error)
        if failed:
            raise Exit(1)
        return
    found = answer({"sql": sys.stdin.read() if sql == "-" else sql})
    output.result(found)
    if found:
        rows = (
            [one["text"], one["kind"], f"{one['confidence']:.0%}", "; ".join(one["evidence"])]
            for one in found
        )
        output.table(["suggestion", "kind", "confidence", "evidence"], rows)
    else:
        output.say("Nothing to suggest here.")
    if assistant.is_empty:
        output.hint("No tables are loaded yet: governance ingest PATH")


def _answer_lines(
    file: str, encoding: str | None, answer: Callable[[dict[str, Any]], Any], on_error: Callable[[str], Any]
) -> None:
    """Prints a JSON line in answer to each. A bad line is answered by `on_error`, and stops no other."""
    from governance_assets.ingest.files.text import TextFile

    file = "-" if file == "/dev/stdin" else file
    saved = TextFile(Path(file), encoding, or_pipe=file != "-")
    if file == "-" and encoding and isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding=encoding, errors="replace")
    for number, line in enumerate(sys.stdin if file == "-" else saved.lines(), 1):
        try:
            reply = answer(_question(line))
        except GovernanceError as error:
            reply = on_error(f"{file}:{number}: {error}")
        print(output.to_json(reply), flush=file == "-")
    saved.log_notes()


def _question(line: str) -> dict[str, Any]:
    try:
        if isinstance(question := json.loads(line), dict):
            return question
    except (ValueError, RecursionError):
        pass
    raise GovernanceError('the line is not a JSON object. Write it like {"sql": "SELECT 1"}.')

"""The command that completes unfinished SQL."""

import sys
from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Exit, Option

from governance_assets.cli import output
from governance_assets.cli.options import Encoding
from governance_assets.errors import GovernanceError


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
    from governance_assets.cli.batches import answer_lines
    from governance_assets.sql.dialects import dialect_named

    if (sql is None) == (batch is None):
        raise GovernanceError('Give either SQL or --batch FILE, as in: governance suggest "SELECT * FROM "')
    defaults = {"cursor": cursor, "dialect": dialect and dialect_named(dialect), "user": user}
    assistant = Assistant()
    if user and not assistant.knows(user):
        output.problem(f"There is no person `{user}`, so the suggestions are those for anyone.", "yellow")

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
        answer_lines(batch, encoding, answer, on_error)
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

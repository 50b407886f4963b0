"""The command that checks a proposed change against the graph."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home
from governance_assets.cli.options import Encoding


def review(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="SQL files, folders of them, or dbt's target folder.")
    ],
    dialect: Annotated[str | None, Option(help="The SQL dialect. By default it is detected.")] = None,
    default_schema: Annotated[str, Option(help="What an unqualified table name means.")] = "",
    default_database: Annotated[str, Option(help="The database of a name that has none.")] = "",
    user: Annotated[str | None, Option(help="Also check that this person may read what it reads.")] = None,
    format: Annotated[Literal["text", "json", "markdown", "sarif"], Option(help="Of the report.")] = "text",
    backup: Annotated[Path | None, Option(metavar="FILE", help="Compare with this backup of a home.")] = None,
    encoding: Encoding = None,
) -> None:
    """Say what proposed SQL or a dbt build would break or violate. An error gives exit status 1."""
    from governance_assets.catalog.compliance.copies import Copies
    from governance_assets.catalog.compliance.review import finding, proposals
    from governance_assets.catalog.compliance.review.review import Reviewer
    from governance_assets.graph.model import ReadModel
    from governance_assets.home import Home
    from governance_assets.pipeline.masking_rules import masking_rules
    from governance_assets.sql.catalogue import Context
    from governance_assets.sql.dialects import dialect_named

    context = Context(dialect_named(dialect) if dialect else "", default_database, default_schema)
    proposed, home = proposals.of_paths(paths, context, encoding), current_home()
    with ExitStack() as stack:
        if backup:
            from governance_assets.exchange.backup import restore

            restore(home := Home(Path(stack.enter_context(TemporaryDirectory()))), backup)
        found = Reviewer(Copies(ReadModel.of(home), masking_rules())).review(proposed, user)
    output.use_json(output.wants_json() or format in ("json", "sarif"))
    output.result(finding.as_sarif(found) if format == "sarif" else [asdict(one) for one in found])
    if format == "markdown":
        output.say(finding.as_markdown(found))
    else:
        for one in found:
            output.say(
                f"{one.path}:{one.line}: {one.severity}: {one.message}",
                fg="red" if one.severity == "error" else "yellow",
            )
        output.say(f"Statements reviewed: {len(proposed):,}. {finding.summary(found)}")
    if any(one.severity == "error" for one in found):
        raise Exit(1)

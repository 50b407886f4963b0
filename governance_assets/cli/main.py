"""The `governance` command. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from governance_assets.cli import output
from governance_assets.cli.commands import (
    admin,
    compliance,
    edits,
    exchange,
    protocols,
    queries,
    recommendations,
    sources,
    specs,
)
from governance_assets.cli.commands.adopt import adopt
from governance_assets.cli.commands.assets import history, show
from governance_assets.cli.commands.compose import compose
from governance_assets.cli.commands.gaps import gaps
from governance_assets.cli.commands.lineage import lineage
from governance_assets.cli.commands.people import mark, merge, people, unmerge
from governance_assets.cli.commands.profile import profile, profiles
from governance_assets.cli.commands.quality import archive, land, promote, quality, unarchive, zones
from governance_assets.cli.commands.review import review
from governance_assets.cli.commands.search import search
from governance_assets.cli.commands.serve import serve, token
from governance_assets.cli.commands.tags import block, override, tag, untag
from governance_assets.cli.commands.warehouse_queries import queries as warehouse_queries
from governance_assets.cli.demo import demo
from governance_assets.errors import GovernanceError, naming_a_full_disk

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="New here? `governance demo` shows it all on a sample.",
)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Start": (demo, admin.init, adopt, serve, token),
    "Input": (sources.ingest, warehouse_queries, sources.sources, sources.rejects, sources.forget),
    "Data": (profile, profiles),
    "Specs": (specs.check, specs.preview, specs.run, specs.backfill, specs.reference, compose),
    "Questions": (search, show, history, queries.suggest, lineage, gaps, queries.cypher, queries.parse),
    "Compliance": (compliance.audit, compliance.access, compliance.impact, review),
    "Quality": (quality, zones, land, promote, archive, unarchive),
    "Recommendations": (recommendations.recommend, recommendations.accept, recommendations.dismiss),
    "Stewards": (tag, untag, block, override, edits.set_, edits.link, edits.unlink, edits.undo),
    "People": (people, merge, unmerge, mark),
    "Other programs": (protocols.lsp, protocols.mcp),
    "Exchange": (exchange.export, exchange.import_, exchange.publish, exchange.backup, exchange.restore),
    "The home": (admin.status, admin.stop, admin.rebuild, admin.reset),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_"), rich_help_panel=panel)(command)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("governance-assets"))
        raise typer.Exit


@app.callback()
def _options(
    json: Annotated[
        bool, typer.Option("--json", help="Print one JSON value. It can follow any command.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print it.")
    ] = False,
) -> None:
    """Data governance that learns from how data is really used."""
    output.use_json(json)


def _arranged(words: list[str]) -> list[str]:
    """Moves `--json` to the front, and keeps SQL that opens with a comment from being an option."""
    end = words.index("--") if "--" in words else len(words)
    head = [word for word in words[:end] if word != "--json"]
    texts = [
        word
        for word in head
        if (word.startswith("--") and "\n" in word.partition("=")[0]) or word[:3] == "-- "
    ]
    rest = [*texts, *words[end + 1 :]]
    json = ["--json"] * ("--json" in words[:end])
    return [*json, *(word for word in head if word not in texts), *(["--", *rest] if rest else [])]


def main() -> None:
    # Imports and plans are many small objects that live long, which Python would search for cycles too often.
    gc.set_threshold(50_000)
    try:
        with naming_a_full_disk("the home or the command's output"):
            try:
                app(_arranged(sys.argv[1:]), prog_name="governance")
            finally:
                sys.stdout.flush()
    except GovernanceError as error:
        output.problem(str(error))
        sys.exit(1)
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        output.problem(f"{place}{error.strerror or error}. Put that right, and repeat the command.")
        sys.exit(1)

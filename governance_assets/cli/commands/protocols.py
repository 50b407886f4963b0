"""The commands that editors and AI assistants start."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from governance_assets.cli.context import current_home
from governance_assets.errors import GovernanceError


def lsp(
    dialect: Annotated[str | None, Option(help="The SQL dialect. By default, that of the logs.")] = None,
    user: Annotated[str | None, Option(help="Who is typing, for ranking and for rules on readers.")] = None,
    stdio: Annotated[bool, Option("--stdio", hidden=True, help="Some editors always pass it.")] = True,
) -> None:
    """Serve completion, hover and review to an editor, by the Language Server Protocol."""
    from governance_assets.protocols.language_server import language_server
    from governance_assets.protocols.session import Session
    from governance_assets.sql.dialects import dialect_named

    language_server(Session(current_home()), dialect and dialect_named(dialect), user).start_io()


def mcp() -> None:
    """Serve the catalogue to an AI assistant, read-only, by the Model Context Protocol."""
    if not find_spec("mcp"):
        raise GovernanceError("This needs the extra `mcp`: pip install 'governance-assets[mcp]'")
    from governance_assets.protocols.mcp_server import mcp_server
    from governance_assets.protocols.session import Session

    mcp_server(Session(current_home())).run("stdio")

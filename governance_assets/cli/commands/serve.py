"""The commands that start the web app and Dagster, and manage access tokens."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home
from governance_assets.errors import GovernanceError

if TYPE_CHECKING:
    from governance_assets.pipeline.project import Project

Role = Literal["viewer", "steward"]
Port = Annotated[
    int | None, Option(min=1, max=65535, help="The Dagster UI's port. By default 3000, if it is free.")
]
WebPort = Annotated[
    int | None, Option(min=1, max=65535, help="The web app's port. By default 8000, if it is free.")
]


def _shared(help: str, metavar: str | None = None, *names: str) -> object:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Beyond this machine")


def serve(
    port: Port = None,
    web_port: WebPort = None,
    dagster: Annotated[
        str | None, Option(metavar="URL", help="Start only the web app, beside a Dagster that runs here.")
    ] = None,
    host: Annotated[str, _shared("The web app's address. Dagster stays on loopback.")] = "127.0.0.1",
    allowed_host: Annotated[list[str] | None, _shared("A name by which browsers reach it.", "NAME")] = None,
    tokens: Annotated[bool, _shared("Ask for a token from `governance token`.", None, "--tokens")] = False,
    trusted_proxy: Annotated[list[str] | None, _shared("A proxy that names the user.", "ADDRESS")] = None,
    steward_group: Annotated[list[str] | None, _shared("Its members may change things.", "GROUP")] = None,
    viewer_group: Annotated[list[str] | None, _shared("Only its members may look.", "GROUP")] = None,
    user_header: Annotated[str, _shared("Where the proxy puts the user.")] = "X-Forwarded-User",
    groups_header: Annotated[str, _shared("Where it puts their groups.")] = "X-Forwarded-Groups",
) -> None:
    """Serve the web app and the Dagster UI, run the schedules and sensors, and reload each saved spec."""
    from governance_assets.home import announced
    from governance_assets.orchestration.workspace import dagster_address, dagster_port
    from governance_assets.web.settings import Settings

    settings = Settings(
        host=host,
        allowed_hosts=tuple(allowed_host or ()),
        tokens=tokens,
        trusted_proxies=tuple(trusted_proxy or ()),
        user_header=user_header,
        groups_header=groups_header,
        steward_groups=tuple(steward_group or ()),
        viewer_groups=tuple(viewer_group or ()),
    )
    home = current_home()
    if dagster and (port or not dagster.startswith(("http://", "https://"))):
        raise GovernanceError("--dagster takes an address such as http://127.0.0.1:3000, and no --port.")

    def ready(address: str) -> None:
        output.result({"web": web, "dagster": address})
        output.say(f"Dagster UI: {address}  (Ctrl-C stops {'the web app' if dagster else 'both'})", bold=True)
        sys.stdout.flush()

    with suppress(KeyboardInterrupt), _interruptible(), announced(home) as announce:
        from governance_assets.web.listening import listening

        port = dagster_port(port)
        with listening(home, replace(settings, dagster=dagster or dagster_address(port)), web_port) as web:
            announce(web)
            output.say(f"Web app:    {web}", bold=True)
            if dagster:
                ready(dagster)
                while True:
                    time.sleep(60)
            output.say("Starting Dagster ...")
            from governance_assets.orchestration import server

            server.serve(home, port, ready, _loaded, output.problem)
    output.say("Stopped.")


def _loaded(project: "Project") -> None:
    count = len([*project.specs, *project.sources, *project.quality])
    output.say(f"Loaded {count} spec{'s' * (count != 1)} from {project.folder}.")
    if project.broken:
        output.problem(f"Broken, and not loaded: {', '.join(project.broken)}.")
    for problem in dict.fromkeys(problem for problems in project.broken.values() for problem in problems):
        output.problem(str(problem))
    sys.stdout.flush()


def token(
    user: Annotated[str | None, Argument(help="Changes are recorded under this name.")] = None,
    role: Annotated[Role, Option(help="Only a steward can change things, or post lineage.")] = "viewer",
    revoke: Annotated[bool, Option("--revoke", help="End the user's token instead.")] = False,
) -> None:
    """Make a token for `serve --tokens`, in place of the user's last one. With no user, list them."""
    from governance_assets.web.tokens import Tokens, User

    tokens = Tokens(current_home())
    if user is None and revoke:
        raise GovernanceError("Say whose: governance token USER --revoke")
    if user is None:
        users = sorted((one.name, one.role) for one in tokens.users().values())
        output.result([{"user": name, "role": its} for name, its in users])
        output.table(["user", "role"], users)
        output.hint("To make one: governance token USER --role steward")
    elif revoke:
        tokens.revoke(user)
        output.result({"revoked": user})
        output.say(f"The token of {user} has ended.")
    else:
        made = tokens.issue(User(user, role))
        output.result({"user": user, "role": role, "token": made})
        output.say(made)
        output.warn(f"This is the token of {user}, a {role}. It is not shown again.")


@contextmanager
def _interruptible() -> Iterator[None]:
    """A shell's background job starts with SIGINT ignored, which Dagster would inherit and never stop."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

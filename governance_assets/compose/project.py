"""A project that is ready to run: its requests are planned, and its specs are in order."""

from collections.abc import Sequence
from pathlib import Path

from governance_assets.home import Home
from governance_assets.pipeline.cypher_check import check_cypher
from governance_assets.pipeline.project import Project, read_specs


def load_project(
    folder: Path | None = None, words: Sequence[str] = (), *, server: Home | None = None
) -> Project:
    """A graph server that is running checks any new Cypher. That of the home `server` is started for it."""
    home, project = Home.from_environment(), read_specs(folder, words)
    if project.requests:
        # Imported here, so that a project with no requests does not pay for the planner.
        from governance_assets.compose.request_specs import plan_requests

        plan_requests(project)
    check_cypher(project, server or home, start_server=server is not None)
    project.put_in_order(home)
    return project

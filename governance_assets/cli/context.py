"""The home and the graph that a command works on."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from governance_assets.cli import output
from governance_assets.errors import GovernanceError

if TYPE_CHECKING:
    from governance_assets.graph.context_graph import ContextGraph
    from governance_assets.graph.model import ReadModel
    from governance_assets.home import Home

_MAIN = "from governance_assets.cli.main import main; main()"


def current_home() -> "Home":
    from governance_assets.home import Home

    return Home.from_environment()


@contextmanager
def opened_graph() -> Iterator["ContextGraph"]:
    """The graph of the chosen home, with a progress bar while it is open."""
    with output.progress_bar("Opening the graph") as progress:
        from governance_assets.graph.context_graph import ContextGraph

        with ContextGraph(current_home(), progress) as graph:
            if graph.home.erasure_note.exists():
                from governance_assets.erasure.person import finish_erasure

                finish_erasure(graph)
            yield graph
    _publish_in_background(graph.home)


def current_model() -> "ReadModel":
    """The graph as it is now. An earlier version's home first gets the lineage that this one finds."""
    from governance_assets.graph.model import ReadModel
    from governance_assets.ingest.store.source_store import Store

    home = current_home()
    if home.exists and (home.erasure_note.exists() or Store(home).manifest().is_outdated):
        from governance_assets.ingest.resolution.resolve import finish_pending_load

        with opened_graph() as graph:
            finish_pending_load(graph)
    return ReadModel.of(home)


def _publish_in_background(home: "Home") -> None:
    """In a process of its own, so that a broker which is away holds up no command."""
    if not os.environ.get("GOVERNANCE_PUBLISH") or not home.exists:
        return
    from governance_assets.exchange import publishing

    log = home.folder("exchange") / "publish.log"
    try:
        if not (topic := publishing.configured_topic()) or not publishing.waiting(home, topic):
            return
        if log.exists() and (failure := log.read_text(encoding="utf-8").strip()):
            output.warn(f"The last try to publish failed. {failure}")
        command = [sys.executable, "-P", "-c", _MAIN, "publish"]
        with log.open("wb") as errors:
            nothing = subprocess.DEVNULL
            subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=errors, start_new_session=True)
    except (GovernanceError, OSError) as error:
        output.warn(f"Nothing was published. {error}")

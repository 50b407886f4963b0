"""Empties a home, and the graph that was made from it."""

import shutil
from contextlib import suppress

from governance_assets.errors import GovernanceError
from governance_assets.graph import local_server
from governance_assets.graph.bolt import neo4j_address
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import FOLDERS, MARKER, Home, served_at


def reset(home: Home) -> None:
    if address := served_at(home):
        raise GovernanceError(f"This home is being served at {address}. End `governance serve` first.")
    with home.lock("lake"), home.lock("writer"):
        if neo4j_address():
            with ContextGraph(home) as graph:
                graph.clear_if_ours()
        local_server.stop(home)
        # Only these go, in case the home is a folder that holds other things too. The marker goes last.
        for path in (home.path / name for name in (*FOLDERS, MARKER)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    with suppress(OSError):
        home.path.rmdir()

import shutil
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph import local_server
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import Facts
from governance_assets.home import Home
from tests.graph.contents import contents, put


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "a home")
    yield home
    local_server.stop(home)


def test_one_private_server_starts_and_comes_back_whole(home):
    with ThreadPoolExecutor() as pool:
        (server,) = set(pool.map(local_server.ensure_running, [home] * 3))
    process = server.process()
    listening = {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
    assert listening
    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
    assert server.password not in " ".join(process.cmdline()) + (home.path / "graph/server.log").read_text()
    facts = Facts()
    facts.named("Term", "a")
    with ContextGraph(home) as graph:
        put(graph, "source:a", facts)
        before = contents(graph)
        process.kill()
        process.wait()
        assert contents(graph) == before
        assert local_server.stop(home)
        assert not local_server.stop(home)
        shutil.rmtree(home.path / "graph")
        assert contents(graph) == before


@pytest.mark.slow
def test_an_idle_server_ends(home, monkeypatch):
    monkeypatch.setenv("GOVERNANCE_IDLE_MINUTES", "0.02")
    local_server.ensure_running(home).process().wait(120)
    assert local_server.running(home) is None


def test_without_the_wheel_it_asks_for_neo4j(home, monkeypatch):
    monkeypatch.setattr(local_server, "find_spec", lambda name: None)
    with pytest.raises(GovernanceError, match="Set NEO4J_URI"):
        local_server.ensure_running(home)

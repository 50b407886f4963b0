"""SIGKILL to the graph server, in the middle of a write."""

from dataclasses import replace

import pytest

from governance_assets.graph import local_server
from governance_assets.home import Home
from tests.faults.launcher import Fault
from tests.faults.story import STEPS, Story
from tests.servers.neo4j_server import neo4j_server
from tests.servers.processes import Unavailable

pytestmark = pytest.mark.slow
MID_WRITE = Fault("neo4j:Transaction.run", "UNWIND", call=3, after=True, large=True)


def at_the_server(story, fault):
    return replace(fault, kill=local_server.running(story.home).pid)


@pytest.mark.neo4j
def test_neo4j_killed_during_a_large_load_keeps_its_place(undisturbed, tmp_path, monkeypatch):
    folder, port, story = tmp_path / "neo4j", local_server.free_port(), Story(Home(tmp_path / "home"))
    try:
        with neo4j_server(folder, port) as settings:
            for name, value in {**settings, "GOVERNANCE_HOME": str(story.home.path)}.items():
                monkeypatch.setenv(name, value)
            story.reach("log")
            fault = replace(MID_WRITE, kill=int((folder / "pid").read_text()))
            said = story.process(*STEPS["log"], fault=fault, status=1)
    except Unavailable as reason:
        pytest.skip(str(reason))
    assert said.startswith(f"Cannot reach Neo4j at bolt://127.0.0.1:{port}. Start it")
    assert story.process(*STEPS["edit"], status=1) == said

    with neo4j_server(folder, port):
        assert story.graph() not in (undisturbed["schema"], undisturbed["log"])
        assert story.next_command() == undisturbed["log"]
        assert story.command(*STEPS["edit"])["edit"] == "edit-3"
        assert story.graph() == undisturbed["edit"]


def test_the_local_server_killed_during_a_load_and_a_run(undisturbed, local_home):
    (story := Story(local_home)).reach("log")
    said = story.process(*STEPS["log"], fault=at_the_server(story, MID_WRITE), status=1)
    assert said.endswith("Run the command again.\n")
    assert story.next_command() == undisturbed["log"]

    # Between two calls nothing fails: the next one finds a new server, whose graph is empty.
    story.command(*STEPS["edit"])
    before_retrieving = Fault("governance_assets.graph.bolt:Bolt.read", "ISSUED")
    killed = local_server.running(story.home)
    story.process(*STEPS["run"], fault=at_the_server(story, before_retrieving))
    assert not killed.process()
    assert story.graph() == undisturbed["run"]
    assert story.drafts() == []
    assert len(story.servers()) == 2, "one server and its watcher"


def test_the_local_server_killed_between_the_transactions_of_a_large_load(undisturbed, local_home):
    (story := Story(local_home)).reach("log")
    writing = ("neo4j:Transaction.run", "UNWIND")
    committed = Fault("governance_assets.graph.bolt:Bolt.write", after=True, since=writing, large=True)
    first = local_server.running(story.home)
    story.process(*STEPS["log"], fault=at_the_server(story, committed))
    assert not first.process()
    assert story.graph() == undisturbed["log"]

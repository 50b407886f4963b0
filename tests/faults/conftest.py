import pytest

from governance_assets.graph import local_server
from governance_assets.home import Home
from tests.faults.story import STEPS, Story, write_inputs


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    write_inputs(folder := tmp_path_factory.mktemp("inputs"))
    return folder


@pytest.fixture(scope="session")
def undisturbed(inputs, tmp_path_factory, new_home):
    """The graph after each step, when nothing goes wrong. Both servers must arrive at it."""
    story, graphs = Story(new_home(tmp_path_factory.mktemp("undisturbed"))), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(inputs)
        patch.setenv("GOVERNANCE_HOME", str(story.home.path))
        for step, words in STEPS.items():
            story.command(*words)
            graphs[step] = story.graph()
        tallies = story.command(
            "cypher", "MATCH (t:Tally)-[:COUNTS]->() RETURN t.name AS name, t.runs AS runs"
        )
    runs = {"customers": 3, "orders": 3, "items": 3, "staff": 1, "salaries": 1}
    assert sorted((row["name"], row["runs"]) for row in tallies) == sorted(runs.items())
    assert len(set(map(str, graphs.values()))) == len(STEPS)
    return graphs


@pytest.fixture(autouse=True)
def _among_the_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)


@pytest.fixture
def story(home):
    """On each server."""
    return Story(home)


@pytest.fixture
def own_server(tmp_path, monkeypatch):
    """On a local server that the test may harm. One `stop` must then end all that was started."""
    monkeypatch.setenv("GOVERNANCE_HOME", str(tmp_path / "home"))
    yield (story := Story(Home(tmp_path / "home")))
    local_server.stop(story.home)
    left = story.servers()
    for process in left:
        process.kill()
    assert left == []

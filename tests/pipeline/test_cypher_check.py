import pytest

from governance_assets.compose.project import load_project
from governance_assets.graph import local_server
from governance_assets.home import Home
from governance_assets.pipeline.cypher_check import home_with_a_server
from tests.workshop import RUNS, Workshop

# Only a server can tell that line 4 is wrong.
BLOCK = '''
# A note
retrieve.queries.a.cypher = """
  MATCH (t:Table)
  WHERE t.name = = 1
  RETURN t.uid AS uid
"""
'''


def places(project):
    return {name: [(one.file.name, one.line) for one in found] for name, found in project.broken.items()}


@pytest.fixture
def specs(tmp_path, monkeypatch):
    """A specs folder beside a home that does not exist."""
    monkeypatch.setenv("GOVERNANCE_HOME", str(tmp_path / "home"))
    (folder := tmp_path / "specs").mkdir()
    (folder / "block.conf").write_text(BLOCK.lstrip())
    (folder / "open.conf").write_text(BLOCK.lstrip().replace("= = 1", "= (1"))
    return folder


def test_a_mistake_is_reported_at_the_line_of_its_own_file(tmp_path, graph):
    shop = Workshop(tmp_path, graph).open_shop()
    shop.write("tally", RUNS)
    shop.write("profiled", 'retrieve.queries.a.cypher = "PROFILE RETURN $day AS n LIMIT 1"')
    shop.write("block", BLOCK)
    shop.write("_part", BLOCK)
    shop.write("includer", 'include "_part.conf"')
    shop.write("escaped", '\n# A note\nretrieve.queries.a.cypher = "MATCH (t)\\n\\nRETURN t,, 1"')
    shop.write("_words", 'vars.a = 1\nvars.where = "WHERE t.name = = 1"')
    shop.write(
        "joined", 'include "_words.conf"\nretrieve.queries.a.cypher = "MATCH (t) "${vars.where}" RETURN t"'
    )
    shop.write("ends", BLOCK.replace("= = 1", "= 1").replace("AS uid", "AS uid,"))
    shop.write("unbound", BLOCK.replace("= = 1", "= 1").replace("t.uid", "other.uid"))
    shop.write(
        "looks",
        '''
        retrieve.queries.a.cypher = "RETURN 1 AS n"
        train.after = [{ type = lookup, on = n, cypher = """
          UNWIND $keys AS n
          RETURN n AS AS m
        """ }]
        ''',
    )
    assert places(shop.project) == {
        "block": [("block.conf", 4)],
        "includer": [("_part.conf", 4)],
        "escaped": [("escaped.conf", 2)],
        "joined": [("_words.conf", 2)],
        "ends": [("ends.conf", 5)],
        "unbound": [("unbound.conf", 5)],
        "looks": [("looks.conf", 4)],
    }


def test_without_a_server_the_certain_mistakes_are_found_and_nothing_is_created(specs):
    assert places(load_project(specs)) == {"open": [("open.conf", 4)]}
    assert not Home.from_environment().path.exists()


@pytest.mark.slow
def test_a_temporary_server_checks_for_an_empty_home_and_its_answers_outlast_it(specs, monkeypatch):
    both = {"block": [("block.conf", 4)], "open": [("open.conf", 4)]}
    home = Home.from_environment()
    with home_with_a_server(home) as server:
        assert places(load_project(specs, server=server)) == both
        local_server.stop(server)
        monkeypatch.setenv("GOVERNANCE_HOME", str(server.path))
        assert places(load_project(specs)) == both
        assert not local_server.running(server)
    assert not home.path.exists()

import pickle
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.hocon.problems import Problem, SpecError, key_path


def test_a_problem_names_file_line_and_key_from_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problem = Problem(tmp_path / "hocon_specs/x.conf", 12, "train.model.grid.k", "must be at least 1.")
    assert str(problem) == "hocon_specs/x.conf:12: train.model.grid.k: must be at least 1."


def test_an_error_lists_each_problem_once_and_crosses_processes():
    first, second = Problem(Path("/a.conf"), None, "", "is gone."), Problem(Path("/b.conf"), 2, "k", "no.")
    error = pickle.loads(pickle.dumps(SpecError([first, second, first])))
    assert isinstance(error, GovernanceError)
    assert error.problems == (first, second)
    assert str(error) == "/a.conf: is gone.\n/b.conf:2: k: no."


def test_key_paths():
    assert key_path(["train", "before", 1, "a.b"]) == 'train.before[1]."a.b"'

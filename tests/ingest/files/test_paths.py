import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.paths import expand


@pytest.fixture
def folder(tmp_path):
    for name in ("b.csv", "a[1].csv", "old/c.csv", "old/d.sql", ".hidden.csv", "~$b.xlsx", ".git/x.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "old" / "up").symlink_to(tmp_path)
    (tmp_path / "empty").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("", ["a[1].csv", "b.csv", "old/c.csv", "old/d.sql"]),
        ("*.csv", ["a[1].csv", "b.csv"]),
        ("o*/*.sql", ["old/d.sql"]),
        ("a[1].csv", ["a[1].csv"]),
        (".hidden.csv", [".hidden.csv"]),
    ],
)
def test_files_folders_and_globs(folder, pattern, names):
    assert expand(f"{folder}/{pattern}") == [folder / name for name in names]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("bb.csv", "no such file.*b.csv"), ("*.json", "no file matches"), ("empty", "holds no files")],
)
def test_a_path_that_gives_nothing_says_why(folder, pattern, message):
    with pytest.raises(GovernanceError, match=message):
        expand(f"{folder}/{pattern}")

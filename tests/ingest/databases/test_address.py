import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.databases.address import address_of

SERVERS = {
    "postgres://u:s3cret@h/db": ("postgres", "u", "s3cret", "h", None, "db"),
    "postgresql+psycopg://u:s3cret@h:6432/db": ("postgres", "u", "s3cret", "h", 6432, "db"),
    "PostgreSQL+asyncpg://u@[::1]:5432/my%20db": ("postgres", "u", "", "::1", 5432, "my db"),
    "jdbc:postgresql://h/db?user=u@corp&password=s3cret": ("postgres", "u@corp", "s3cret", "h", None, "db"),
    "postgresql:///db": ("postgres", "", "", "", None, "db"),
    "postgresql://u%40corp:s3cret%2F%3Fa=b@h/db": ("postgres", "u@corp", "s3cret/?a=b", "h", None, "db"),
    "mysql+pymysql://u:s3cret@/#:?@h:3307/db?charset=utf8": ("mysql", "u", "s3cret@/#:?", "h", 3307, "db"),
    "mariadb://u@h/": ("mysql", "u", "", "h", None, ""),
}


@pytest.mark.parametrize(("url", "expected"), SERVERS.items())
def test_a_server_url_is_read_in_any_usual_spelling(url, expected):
    found = address_of(url)
    assert (found.engine, found.user, found.password, found.host, found.port, found.database) == expected
    assert "s3cret" not in repr(found)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:s3cret",
        "postgresql://u:s3cret/db",
        "postgresql://u:x@s3cret?a=b@h/db",
        "mysql://u:s3cret@h:99999/db",
        "oracle://u:s3cret@h/db",
    ],
)
def test_a_url_that_cannot_be_read_is_not_repeated(url):
    with pytest.raises(GovernanceError, match="URL") as refusal:
        address_of(url)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "sqlite:///a b.db",
        "sqlite:///a%20b.db?mode=rw",
        "sqlite://a b.db",
        "sqlite+pysqlite:///{}/a b.db",
        "sqlite://{}/a b.db",
    ],
)
def test_a_file_url_is_relative_or_absolute(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("a b.db")) as connection:
        connection.execute("CREATE TABLE t (a)")
    found = address_of(url.format(tmp_path))
    assert (found.engine, Path(found.database)) == ("sqlite", tmp_path / "a b.db")


def test_a_missing_file_is_named_and_not_made(tmp_path):
    with pytest.raises(GovernanceError, match=f"there is no file {tmp_path}/gone.duckdb"):
        address_of(f"duckdb:///{tmp_path}/gone.duckdb")
    assert not list(tmp_path.iterdir())


def test_text_does_not_pass_for_a_database(tmp_path):
    (tmp_path / "birds.db").write_text("species,DUCK,goose,swan\n")
    with pytest.raises(GovernanceError, match="not a SQLite or DuckDB file"):
        address_of(tmp_path / "birds.db")

"""A home that a later version wrote is refused by every command, and left as it is."""

import json
import shlex
import zipfile

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from governance_assets.cli.main import app
from governance_assets.errors import GovernanceError
from governance_assets.home import FOLDERS, FORMAT

NEED_NO_HOME = {"init", "parse", "queries", "reference"}
# What a command needs in order to get as far as the home. The others need nothing.
WORDS = {
    "demo": "--no-serve",
    "backfill": "--from 2024-03-05",
    "compose": "tables_by_use --out groups.conf",
    "preview": "table_clusters",
    "quality": "even.conf",
    "reset": "--yes",
    "set": "orders origin=shop",
    "block": "orders items --reason test",
    "override": "orders --reason test",
    "backup": "new.zip",
    "restore": "old.zip",
    "import": "changes.jsonl",
    "review": "change.sql",
    "merge": "analyst_01 analyst_02",
    "unmerge": "analyst_01",
    "mark": "analyst_01 service",
    **dict.fromkeys(("ingest", "profile", "land"), "rows.csv"),
    **dict.fromkeys(("cypher", "suggest"), "'RETURN 1'"),
    **dict.fromkeys(("tag", "untag", "link", "unlink"), "orders pii"),
    **dict.fromkeys(
        ("search", "show", "history", "lineage", "impact", "forget", "accept", "dismiss", "undo"), "orders"
    ),
    **dict.fromkeys(("promote", "archive", "unarchive"), "raw/rows"),
}
COMMANDS = [
    *(f"{name} {WORDS.get(name, '')}" for name in get_command(app).commands if name not in NEED_NO_HOME),
    "ingest rows.csv --dry-run",
    "profile rows.csv --dry-run",
    "token steward_01",
    "forget --person analyst_01 --yes",
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in FOLDERS:
        (tmp_path / "home" / name).mkdir(parents=True)
        (tmp_path / "home" / name / "new").write_text("of a later version")
    # A later version may not even keep the id here.
    (tmp_path / "home" / "home.json").write_text(json.dumps({"format": FORMAT + 1}))
    (tmp_path / "rows.csv").write_text("user,sql\na1,SELECT 1\n")
    (tmp_path / "change.sql").write_text("DROP TABLE orders")
    requirements = "requirements = [{ type = balance, column = user }]"
    (tmp_path / "even.conf").write_text(
        f'quality {{ dataset.path = "rows.csv", zone = trusted, {requirements} }}'
    )
    header = {"format": "governance-changes", "version": 1, "home": "0" * 32, "since": 0, "next": 0}
    (tmp_path / "changes.jsonl").write_text(json.dumps(header) + "\n")
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as backup:
        backup.writestr("backup.json", '{"version": 1}')
        backup.writestr("home.json", '{"format": 1, "id": "old"}')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GOVERNANCE_HOME", "home")
    return tmp_path


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.slow
def test_it_is_refused_and_nothing_changes(folder, monkeypatch, command):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    if command.startswith("publish"):
        monkeypatch.setenv("GOVERNANCE_PUBLISH", "kafka://127.0.0.1:9/changes")
    before = everything()
    with pytest.raises(GovernanceError, match=f"home has format {FORMAT + 1}, .* Upgrade governance-assets"):
        CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert everything() == before

"""A real disk that fills: a small tmpfs, which only the commands under test can see."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from governance_assets.graph import local_server
from governance_assets.home import Home
from governance_assets.orchestration.retention import VARIABLE
from governance_assets.pipeline.folders import shipped_specs
from tests.faults.launcher import Fault, fill
from tests.faults.story import DBT_FILES, STEPS, Story, dbt_files, finished, write_dbt_project
from tests.stored.test_upgrade import in_duckdb, in_parquet, unpack_format_1
from tests.workshop import days_ago

pytestmark = pytest.mark.slow
ONE_MESSAGE = r"Cannot write to {}: [\w /]+\. Free some disk space, and repeat the command\.\n"
PARQUET = Fault("governance_assets.ingest.store.source_store:Store.write")
JOURNAL = Fault("shutil:copyfile", "journal/copies")
NEW_SQLITE = Fault("sqlalchemy.engine.default:DefaultDialect.do_execute", r"CREATE TABLE runs\b", after=True)
FIRST_PHASE = Fault("governance_assets.pipeline.tables:Tables.save", "retrieve")
LAST_PHASE = Fault("governance_assets.pipeline.tables:Tables.save", "persist")
SERVER = Fault("neo4j:Transaction.run", "CREATE INDEX")


class SmallDisk:
    def __init__(self, mount, holder):
        self.home, self._mount, self._from_here = mount / "home", mount, Path(f"/proc/{holder}/root{mount}")
        self.enter = ["nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials", "--wd"]
        self.story = Story(Home(self._from_here / "home"), self.enter)

    def fails(self, words, fault, place):
        status, printed, said = self._while_full(words, fault)
        assert re.fullmatch(ONE_MESSAGE.format(place), said), said
        assert status == 1
        return printed

    def warns(self, words, fault):
        """For a command whose main work was done before the disk filled. Returns what it said of the rest."""
        said = self._while_full(words, fault)[2]
        assert "Traceback" not in said, said
        return said

    def _while_full(self, words, fault):
        """The disk fills at the fault's moment, or before the command, and has room again afterwards."""
        if fault:
            fault = replace(fault, fill=str(self._mount / "ballast"))
        else:
            fill(self._from_here / "ballast")
        printed, said = (process := self.story.start(*words, fault=fault)).communicate(timeout=600)
        (self._from_here / "ballast").unlink()
        assert self.story.drafts() == []
        return process.returncode, printed, said

    def json(self, *words):
        printed, said = self.story.start(*words, "--json").communicate()
        assert printed, said
        return json.loads(printed)


@pytest.fixture
def disk(tmp_path):
    (mount := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=64m none "$0" && echo mounted && exec cat'
    command = ["sh", "-c", 'exec unshare --user --map-root-user --mount sh -c "$0" "$1"', script, mount]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as holder:
        if (said := holder.stdout.readline().strip()) != "mounted":
            pytest.skip(f"cannot mount a tmpfs in a namespace: {said}")
        yield SmallDisk(mount, holder.pid)


def test_each_store_of_the_home_says_that_the_disk_is_full_and_then_goes_on(
    undisturbed, home, disk, monkeypatch
):
    """The graph server has a disk of its own here."""
    monkeypatch.setenv("GOVERNANCE_HOME", str(disk.home))
    story, graph = disk.story, Story(home).graph
    if (home.path / "graph").exists():
        (story.home.folder() / "graph").symlink_to((home.path / "graph").resolve())
    story.process(*STEPS["schema"])
    disk.fails(STEPS["log"], PARQUET, ".*/home/sources")
    assert graph() == undisturbed["schema"]
    story.process(*STEPS["log"])
    disk.fails(STEPS["edit"], JOURNAL, ".*/home/journal")
    assert graph() == undisturbed["log"]
    assert disk.json(*STEPS["edit"])["edit"] == "edit-3"

    disk.fails(STEPS["run"], NEW_SQLITE, ".*/home/dagster")
    disk.fails(STEPS["run"], FIRST_PHASE, ".*/home/(tables|dagster)")
    assert graph() == undisturbed["edit"]
    disk.fails(STEPS["run"], LAST_PHASE, ".*/home/(tables|dagster)")
    assert [(one["status"], one["written"]) for one in disk.json(*STEPS["run"])] == [("success", 0)]
    assert graph() == undisturbed["run"]

    disk.fails(["search", "orders"], None, "the home or the command's output")
    assert disk.json("search", "bought")[0]["name"] == "orders"


@pytest.fixture
def small_home(local_home, disk, monkeypatch):
    """The commands' home is on the small disk, and their graph server is not."""
    monkeypatch.setenv("GOVERNANCE_HOME", str(disk.home))
    (disk.story.home.folder() / "graph").symlink_to((local_home.path / "graph").resolve())
    return disk.story


def test_a_load_whose_disk_fills_while_workers_parse(undisturbed, local_home, disk, small_home):
    small_home.process(*STEPS["schema"])
    parsing = Fault("governance_assets.ingest.workers:_pool", after=True, workers=True)
    disk.fails(STEPS["log"], parsing, ".*/home/sources")
    assert Story(local_home).graph() == undisturbed["schema"]
    small_home.process(*STEPS["log"])
    assert Story(local_home).graph() == undisturbed["log"]


def test_a_load_does_without_workers_when_shared_memory_is_full(undisturbed, local_home, disk, small_home):
    subprocess.run([*disk.enter, "mount", "-t", "tmpfs", "-o", "size=1m", "none", "/dev/shm"], check=True)
    small_home.process(*STEPS["schema"])
    full = Fault("governance_assets.ingest.workers:_pool", fill="/dev/shm/ballast", workers=True)
    small_home.process(*STEPS["log"], fault=full)
    assert Story(local_home).graph() == undisturbed["log"]


def test_a_watermark_that_cannot_be_saved_only_repeats_the_work(
    local_home, disk, small_home, tmp_path, monkeypatch
):
    def inherited():
        return [one["tag"] for one in disk.json("show", "b.email")["tags"]]

    monkeypatch.setenv("GOVERNANCE_SPECS", str(shipped_specs()))
    (tmp_path / "a.sql").write_text("CREATE TABLE a (email text); CREATE VIEW b AS SELECT email FROM a;")
    saving = Fault("pathlib:Path.write_text", "watermarks/")
    small_home.process("ingest", str(tmp_path / "a.sql"), "--dialect", "postgres")
    small_home.process("tag", "a.email", "pii")
    said = disk.warns(("untag", "a.email", "pii"), saving)
    assert re.search(ONE_MESSAGE.format(".*/home/watermarks"), said), said
    assert inherited() == []
    small_home.process("tag", "a.email", "confidential")
    assert inherited() == ["confidential"]


def test_old_days_that_a_full_disk_kept_go_with_the_next_run(
    undisturbed, local_home, disk, small_home, monkeypatch
):
    for step in ("schema", "log", "edit"):
        small_home.process(*STEPS[step])
    small_home.process(*STEPS["run"], "--date", old := str(days_ago(2)))
    monkeypatch.setenv(VARIABLE, "1")
    said = disk.warns(STEPS["run"], Fault("governance_assets.orchestration.retention:delete_runs"))
    assert "Free some disk space" in said
    assert list(small_home.home.path.rglob(f"*{old}*"))
    small_home.process(*STEPS["run"])
    assert list(small_home.home.path.rglob(f"*{old}*")) == []
    assert Story(local_home).graph() == undisturbed["run"]


def test_an_export_that_cannot_be_written_or_recorded_changes_no_file(disk, small_home, tmp_path):
    story = small_home
    story.process(*STEPS["schema"])
    story.process(*STEPS["edit"])
    project = write_dbt_project(story.home.path.with_name("shop"))
    dbt = ("export", "--format", "dbt", "--project", str(disk.home.with_name("shop")))
    disk.fails(dbt, None, ".*/shop/models")
    assert dbt_files(project) == DBT_FILES
    assert len(disk.json(*dbt)["changed"]) == 1

    sql = ("export", "--format", "sql", "--dialect", "postgres")
    disk.fails((*sql, "-o", str(out := tmp_path / "tags.sql")), None, ".*/home/exchange")
    assert not out.exists()
    assert disk.fails(sql, None, ".*/home/exchange") == ""


def test_an_upgrade_on_a_full_disk_loses_nothing(disk, tmp_path, monkeypatch):
    """DuckDB cannot open a file on the small disk from here, so the home is moved in and out."""
    monkeypatch.setenv("GOVERNANCE_HOME", str(disk.home))
    unpack_format_1(home := Home(tmp_path / "home"))
    expected = in_duckdb(home)
    shutil.move(home.path, disk.story.home.path)
    disk.fails(["status"], Fault("os:replace", r"unlisted.*parquet$"), ".*/home/tables/.*")
    shutil.move(disk.story.home.path, home.path)
    assert (home.format, in_duckdb(home)) == (1, expected)
    assert in_parquet(home) == expected


def test_the_local_server_on_a_full_disk(undisturbed, disk, monkeypatch):
    monkeypatch.setenv("GOVERNANCE_HOME", str(disk.home))
    story = disk.story
    try:
        starting = Fault("subprocess:run", after=True)
        disk.fails(STEPS["schema"], starting, ".*/home/graph")
        assert story.servers() == []
        story.process(*STEPS["schema"])
        disk.fails(STEPS["log"], SERVER, ".*/home/graph")
        story.process("cypher", "RETURN 1")
        assert local_server.running(story.home)
        assert story.graph() == undisturbed["log"]
    finally:
        finished(story.start("stop"))
    assert story.servers() == []

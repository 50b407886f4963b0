"""The stored home of format 1, whose partitions are in DuckDB files, on its way to the present format."""

import json
import signal
import tarfile
from pathlib import Path

import duckdb
import pytest

from governance_assets.erasure.person import erase_person
from governance_assets.errors import GovernanceError
from governance_assets.exchange.backup import back_up, restore
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import FORMAT, Home
from governance_assets.pipeline.forget import forget
from governance_assets.pipeline.tables import Tables
from tests.erasure.test_person import unpacked
from tests.faults.launcher import Fault
from tests.faults.story import Story


def unpack_format_1(home):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        for member in archive:
            member.name = member.name.replace(".governance", home.path.name)
            archive.extract(member, home.path.parent, filter="data")


@pytest.fixture
def old(local_home, tmp_path, monkeypatch):
    unpack_format_1(local_home)
    monkeypatch.chdir(tmp_path)
    return local_home


def in_duckdb(home):
    found = {}
    for file in (home.path / "tables").glob("*.duckdb"):
        with duckdb.connect(file, read_only=True) as database:
            for day, phase, note, names, model in database.sql("FROM phases").fetchall():
                rows = {
                    name: database.sql(f'FROM "{day}"."{name}"').pl().rows() for name in json.loads(names)
                }
                found[file.stem, day, phase] = (rows, json.loads(note), json.loads(model))
    assert len(found) == 12
    return found


def in_parquet(home):
    tables, found = Tables(home), {}
    for key in ((spec, *saved) for spec in tables.specs() for saved in tables.saved(spec)):
        phase = tables.load(*key)
        found[key] = ({name: table.rows() for name, table in phase.tables.items()}, phase.note, phase.model)
    assert home.format == FORMAT
    assert not list(home.path.glob("tables/*.duckdb*"))
    return found


def test_every_partition_survives_the_upgrade_and_backups_before_and_after(old, tmp_path):
    expected, identity = in_duckdb(old), old.identity()
    back_up(old, tmp_path / "before.zip")
    assert old.format == 1
    assert (in_parquet(old), old.identity()) == (expected, identity)
    back_up(old, tmp_path / "after.zip")
    for name in ("before", "after"):
        restore(new := Home(tmp_path / name), tmp_path / f"{name}.zip")
        assert in_parquet(new) == expected


@pytest.mark.slow
def test_a_killed_upgrade_loses_nothing(old):
    expected, story = in_duckdb(old), Story(old)
    story.process("status", fault=Fault("os:replace", r"unlisted.*parquet$", call=2), status=-signal.SIGKILL)
    assert (old.format, in_duckdb(old)) == (1, expected)
    story.process("status", fault=Fault("os:unlink", r"pairs.duckdb$", after=True), status=-signal.SIGKILL)
    assert old.format == FORMAT
    assert in_parquet(old) == expected


def test_a_damaged_file_is_named_and_the_home_stays_as_it_was(old):
    (old.path / "tables" / "unlisted.duckdb").write_text("damaged")
    with pytest.raises(GovernanceError, match=r"Cannot upgrade .*unlisted\.duckdb"):
        Tables(old).specs()
    assert old.format == 1
    (old.path / "tables" / "unlisted.duckdb").unlink()
    assert len(in_parquet(old)) == 6


@pytest.mark.slow
def test_a_person_is_erased_and_a_spec_forgotten(old):
    with ContextGraph(old) as graph:
        erase_person(graph, "steward_01", "steward_02")
        files = (file for file in old.path.rglob("*") if file.is_file() and "web" not in file.parts)
        assert [file for file in files if b"steward_01" in file.read_bytes() + unpacked(file)] == []
        assert len(in_parquet(old)) == 12
        forget(graph, "pairs", "steward_02")
    assert Tables(old).specs() == ["unlisted"]

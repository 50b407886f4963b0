import os
from datetime import date
from itertools import count

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.pipeline.tables import PhaseOutput, Tables
from tests.pipeline.test_data_versions import EVERY_TYPE

DAY = date(2024, 3, 5)


@pytest.fixture
def tables(tmp_path):
    return Tables(Home(tmp_path / "a [home]"))


def numbered(n, **note):
    return PhaseOutput({"result": pl.DataFrame({"n": [n]}), f"only_{n}": pl.DataFrame()}, {"n": n, **note})


def test_every_type_comes_back(tables):
    frames = {"result": EVERY_TYPE, "no_rows": EVERY_TYPE.clear(), "no_columns": pl.DataFrame()}
    tables.save("spec", DAY, "train", PhaseOutput(frames, {"a": 1}, {"k": [2]}))
    loaded = tables.load("spec", DAY, "train")
    assert (list(loaded.tables), loaded.note, loaded.model) == (list(frames), {"a": 1}, {"k": [2]})
    for name, frame in frames.items():
        assert_frame_equal(loaded.tables[name], frame)


def test_a_small_partition_takes_kilobytes_and_duckdb_reads_it(shop):
    shop.write("people", 'retrieve.queries.people.cypher = "MATCH (p:Person) RETURN p.name AS name"')
    shop.phases("people")
    folder = shop.tables.path("people")
    assert sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) < 8000
    found = duckdb.sql(f"SELECT * FROM '{folder}/*/train/result.parquet'").fetchall()
    assert found == [("analyst_01",), ("analyst_02",)]


def test_a_save_that_dies_at_any_rename_leaves_the_old_phase_or_the_new(tables, monkeypatch):
    seen = []
    for fatal in range(5):
        tables.save("spec", DAY, "train", numbered(1))
        with monkeypatch.context() as dying:
            calls, rename = count(), os.replace

            def replace(old, new, fatal=fatal, calls=calls, rename=rename, dying=dying):
                rename(old, new)
                if next(calls) == fatal:
                    dying.setattr("governance_assets.pipeline.tables._recover", lambda *_: None)
                    raise SystemExit

            dying.setattr(os, "replace", replace)
            with pytest.raises(SystemExit):
                tables.save("spec", DAY, "train", numbered(2))
        loaded = tables.load("spec", DAY, "train")
        seen.append(n := loaded.note["n"])
        assert (loaded.tables["result"].item(), list(loaded.tables)) == (n, ["result", f"only_{n}"])
        tables.remove_leftovers()
        assert [path.name for path in tables.path("spec").glob("*/*")] == ["train"]
    assert seen == [1, 1, 1, 1, 2]


def test_the_run_that_read_later_keeps_the_partition(tables):
    for n, began in ((1, 20.0), (2, 10.0)):
        tables.save("spec", DAY, "train", numbered(n, read_at=[0, began]))
    assert tables.load("spec", DAY, "train").note["n"] == 1


@pytest.mark.parametrize("name", ["result.parquet", "note.json"])
def test_damage_is_named_and_a_run_repairs_it(tables, name):
    tables.save("spec", DAY, "train", numbered(1))
    file = tables.path("spec") / str(DAY) / "train" / name
    file.write_bytes(b"?" + file.read_bytes()[1:])
    with pytest.raises(GovernanceError, match="2024-03-05 is damaged"):
        tables.load("spec", DAY, "train")
    tables.save("spec", DAY, "train", numbered(2))
    assert tables.load("spec", DAY, "train").note["n"] == 2

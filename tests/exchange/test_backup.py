import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.exchange.backup import back_up, restore
from governance_assets.graph import local_server
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.ingest.store.source_store import Store
from governance_assets.orchestration.instance import opened_instance
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.tables import Tables
from tests.ingest.loading import journalled
from tests.workshop import RUNS


@pytest.mark.slow
def test_a_restored_home_has_the_graph_the_partitions_and_the_runs(governed, tmp_path):
    governed.write("runs", RUNS)
    governed.run("runs")
    home, file, new = governed.graph.home, tmp_path / "copy.zip", Home(tmp_path / "new")
    assert back_up(home, file) == restore(new, file)
    password = local_server.running(home).password.encode()
    assert not [path for path in new.path.rglob("*") if path.is_file() and password in path.read_bytes()]
    assert not (new.path / "graph").exists()
    assert journalled(ContextGraph(new)) == journalled(governed.graph)
    assert Tables(new).load("runs", today(), "retrieve").tables["retrieved"].rows() == [("all", 3)]
    with opened_instance(new) as instance:
        assert {run.status.name for run in instance.get_runs()} == {"SUCCESS"}
    with pytest.raises(GovernanceError, match="is not empty"):
        restore(new, file)


def test_a_copy_taken_during_loads_has_sources_and_journal_in_step(shop, tmp_path):
    def load_some():
        for n in range(4):
            shop.ingest(f"terms{n}.csv", f"term\nTerm {n}\n")

    with ThreadPoolExecutor() as pool:
        loading, taken = pool.submit(load_some), 0
        while not taken or not loading.done():
            back_up(shop.graph.home, file := tmp_path / "copy.zip")
            restore(new := Home(tmp_path / f"new{(taken := taken + 1)}"), file)
            manifest, journal = Store(new).manifest(), ContextGraph(new).journal
            assert manifest.resolved_at == journal.position == len(manifest.sources)
        loading.result()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"journal/../../outside": "x"}, "no file of a home"),
        ({"graph/server.json": "x"}, "no file of a home"),
        ({"backup.json": '{"version": 2}'}, "newer version"),
        ({"home.json": '{"format": 99}'}, "newer version"),
        ({"backup.json": "{"}, "is damaged"),
        ({"journal/1.parquet": "flipped"}, "is damaged"),
    ],
)
def test_a_bad_backup_restores_nothing(tmp_path, members, message):
    whole = {"backup.json": '{"version": 1}', "home.json": '{"format": 1}', "sources/a": "x"}
    with zipfile.ZipFile(file := tmp_path / "bad.zip", "w") as copy:
        for name, text in (whole | members).items():
            copy.writestr(name, text)
    file.write_bytes(file.read_bytes().replace(b"flipped", b"flopped"))
    with pytest.raises(GovernanceError, match=message):
        restore(Home(tmp_path / "new"), file)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [file]

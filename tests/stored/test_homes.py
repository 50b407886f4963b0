"""Each home that an earlier version wrote opens whole. `make_home.py` says what they hold."""

import json
import tarfile
from pathlib import Path

import polars as pl
import pytest

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import FOLDERS, FORMAT, MARKER
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.orchestration.instance import opened_instance
from governance_assets.pipeline.models.saved import load_model
from tests.graph.contents import contents
from tests.ingest.loading import load, write
from tests.stored.make_home import ask, essence

HERE = Path(__file__).parent
# A new format fails here until its home is made.
pytestmark = pytest.mark.parametrize("format", range(1, FORMAT + 1))


@pytest.fixture
def unpack(format, tmp_path, monkeypatch):
    def unpack(home):
        def moved(member, folder):
            return tarfile.data_filter(
                member.replace(name=member.name.replace(".governance", home.path.name), deep=False), folder
            )

        with tarfile.open(HERE / f"format-{format}.tar.xz") as archive:
            archive.extractall(tmp_path, filter=moved)
        assert json.loads((home.path / MARKER).read_text())["format"] == format
        monkeypatch.chdir(tmp_path)
        return json.loads((HERE / f"format-{format}.json").read_text(encoding="utf-8"))

    return unpack


def _kept(before, after):
    """Whether each node or edge is still there with its properties. A later version may find more."""
    now = {tuple(row[:-1]): [] for row in after}
    for *identity, properties in after:
        now[tuple(identity)].append(json.loads(properties).items())
    return all(
        any(json.loads(row[-1]).items() <= one for one in now.get(tuple(row[:-1]), ())) for row in before
    )


def test_its_graph_is_rebuilt_and_the_same_inputs_write_nothing(home, unpack):
    expected = unpack(home)
    with ContextGraph(home) as graph:
        nodes, edges = ([list(row) for row in rows] for rows in contents(graph))
        assert (nodes, edges) == (expected["nodes"], expected["edges"])
        finish_pending_load(graph)
        assert all(map(_kept, (nodes, edges), contents(graph)))
        position, (ingest, run) = graph.journal.position, expected["again"]
        assert [one["loaded"] for one in ask(ingest)] == [0, 0, 0, 0]
        assert [(one["status"], one["written"]) for one in ask(run)] == [("success", 0)] * 2
        assert graph.journal.position == position
    assert {path.name for path in home.path.iterdir()} <= {*FOLDERS, MARKER}


def test_it_gives_the_answers_that_it_gave(local_home, unpack):
    for words, rows in unpack(local_home)["answers"].items():
        assert essence(ask(words), rows[0]) == rows, words


def test_its_runs_models_and_lake_can_be_used(local_home, unpack):
    unpack(local_home)
    with opened_instance(local_home) as instance:
        runs = [(run.tags.get("dagster/partition"), run.is_success) for run in instance.get_runs()]
        events = [instance.all_logs(run.run_id) for run in instance.get_runs()]
    assert {("2024-03-05", True), ("2024-03-06", True)} <= set(runs)
    assert all(events)

    model = load_model(local_home.path / "exports" / "pairs" / "2024-03-05")
    held = model.predict(pl.DataFrame({"items": [["customers", "orders"], ["scratch"]]}))["patterns"]
    # The closed itemsets of that day are customers, and customers with orders.
    assert held.list.len().to_list() == [2, 0]

    ask("promote raw/arrivals")
    assert [one["rows"] for one in ask("zones") if "arrivals" in one["dataset"]] == [4, 4]


def test_what_it_stored_gives_the_lineage_of_today(local_home, unpack):
    """Format 1 knew no order for the columns of a table that a job made, so `*` over it had none."""
    unpack(local_home)
    with ContextGraph(local_home) as graph:
        load(
            graph,
            write(
                Path("later.csv"),
                "time,user,sql\n2024-03-07,job,CREATE TABLE copied AS SELECT * FROM mailing\n",
            ),
        )
        found = graph.read(
            "MATCH (a:Column)-[:DERIVED_FROM]->(b:Column) WHERE a.qualified_name STARTS WITH 'copied.' "
            "RETURN a.name, b.position"
        )
    assert sorted(found.values) == [("email", 1), ("hashed", 2)]

"""Each race is played out step by step: a run is held before its persist while something newer happens."""

import threading

import pytest

from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.tags import tag, untag
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance
from governance_assets.pipeline import phases
from governance_assets.pipeline.edit_propagation import SPEC
from governance_assets.pipeline.partitions import today
from governance_assets.web.stewarding import Stewarding
from governance_assets.web.tokens import User
from tests.catalog.propagation.stewarding import Steward
from tests.workshop import Workshop, days_ago

VIEWS = "CREATE TABLE a (email text); CREATE VIEW b AS SELECT email FROM a;"
COUNT = """
retrieve.queries.all.cypher = "MATCH (t:Table) RETURN 'all' AS name, count(t) AS tables"
persist.graph.nodes = [{ label = Tally, key = name, properties = [tables] }]
persist.files.format = csv
"""
TALLY = "MATCH (t:Tally) RETURN t.tables"


def held(shop, name, day=None):
    """Retrieves now. The function that it returns trains and persists, and gives the note."""
    run, day = shop.start(name, day), day or today()
    shop.tables.save(name, day, "retrieve", retrieved := run.retrieve())

    def finish():
        shop.tables.save(name, day, "train", trained := run.train(retrieved))
        shop.tables.save(name, day, "persist", persisted := shop.start(name, day).persist(trained, "held"))
        return persisted.note

    return finish


def unpropagated(graph, action):
    with editing(graph, Provenance("test")) as draft:
        action(draft, draft.names.find("a.email"), "pii")


def add_table(shop, name):
    shop.ingest(f"{name}.sql", f"CREATE TABLE {name} (id int);")


@pytest.fixture
def counting(workshop):
    workshop.ingest("views.sql", VIEWS)
    workshop.write("count", COUNT)
    return workshop


def test_a_run_takes_back_neither_a_tag_nor_an_untag(graph, tmp_path):
    (shop := Workshop(tmp_path, graph)).ingest("views.sql", VIEWS)
    steward = Steward(shop)
    finish, edit = held(shop, SPEC), steward(tag, "a.email", "pii")
    assert finish()["withheld"] == f"The graph keeps the results of {edit}, which read it later."
    assert steward.tags() == {"a.email": "pii", "b.email": "pii*"}

    finish, edit = held(shop, SPEC), steward(untag, "a.email", "pii")
    assert edit in finish()["withheld"]
    assert steward.tags() == {}

    # This untag has nothing to take off downstream, so the journal shows no trace of its propagation.
    unpropagated(graph, tag)
    finish, edit = held(shop, SPEC), steward(untag, "a.email", "pii")
    assert edit in finish()["withheld"]
    assert steward.tags() == {}

    finish = held(shop, SPEC)
    unpropagated(graph, tag)
    assert "A steward made an edit" in finish()["recomputed"]
    assert steward.tags() == {"a.email": "pii", "b.email": "pii*"}


@pytest.mark.slow
def test_a_dagster_run_says_that_an_edit_overtook_it(counting, monkeypatch):
    steward, persist = Steward(counting), phases.SpecRun.persist

    def after_an_edit(run, trained, run_id, **options):
        steward(tag, "a.email", "pii")
        return persist(run, trained, run_id, **options)

    monkeypatch.setattr(phases.SpecRun, "persist", after_an_edit)
    outcome = counting.run(SPEC)[SPEC]
    assert (outcome.status, outcome.written) == ("success", 0), outcome
    assert "keeps the results of edit-" in outcome.remarks[0]
    assert steward.tags()["b.email"] == "pii*"


def test_of_two_runs_the_one_that_read_later_wins(graph, tmp_path):
    (shop := Workshop(tmp_path, graph)).ingest("views.sql", VIEWS)
    shop.write("count", COUNT)
    first = held(shop, "count")
    add_table(shop, "c")
    shop.phases("count")
    assert "run test" in first()["withheld"]
    assert shop.rows(TALLY) == {(3,)}
    assert (graph.home.path / f"exports/count/{today()}/result.csv").read_text().split()[1] == "all,3"


def test_a_newer_file_wins_though_the_graph_is_the_same(workshop):
    from_file = 'retrieve.queries.all.file = "n.csv"\n' + COUNT.split("\n")[2]
    workshop.write("count", from_file)
    workshop.write("n.csv", "name,tables\nall,1\n")
    workshop.phases("count")
    workshop.write("n.csv", "name,tables\nall,2\n")
    first = held(workshop, "count")
    workshop.write("n.csv", "name,tables\nall,1\n")
    assert workshop.phases("count")["written"] == 0
    assert first()["withheld"]
    assert workshop.rows(TALLY) == {(1,)}


def test_a_home_that_never_rests_still_gets_results(counting):
    finish = held(counting, "count")
    add_table(counting, "c")
    following = held(counting, "count", days_ago(-1))
    add_table(counting, "d")
    for run, tables in ((finish, 2), (following, 3)):
        note = run()
        assert (note["withheld"], note["recomputed"], counting.rows(TALLY)) == (None, None, {(tables,)})


def test_a_newer_day_from_an_older_graph_is_computed_again(counting):
    finish = held(counting, "count")
    add_table(counting, "c")
    counting.phases("count", days_ago(1))
    assert "saw newer input" in finish()["recomputed"]
    assert counting.rows(TALLY) == {(3,)}
    assert counting.graph.journal.latest()["spec:count"].provenance["partition"] == str(today())


def test_results_whose_watermark_was_never_saved_are_safe_too(counting):
    finish = held(counting, "count")
    add_table(counting, "c")
    counting.phases("count")
    (counting.graph.home.path / "watermarks" / "count.json").unlink()
    assert finish()["recomputed"]
    assert counting.rows(TALLY) == {(3,)}


def test_the_web_app_finishes_an_interrupted_edit_when_it_is_repeated(counting, monkeypatch):
    def repeat(action):
        def change(draft):
            action(draft, draft.names.find("a.email"), "pii")

        unpropagated(counting.graph, action)
        add_table(counting, f"after_{action.__name__}")
        return web.edit(User("steward_01", "steward"), "again", None, change)

    monkeypatch.setenv("GOVERNANCE_SPECS", str(counting.specs))
    steward, web = Steward(counting), Stewarding(counting.graph.home, threading.Event())
    assert repeat(tag).edit is None
    assert steward.tags() == {"a.email": "pii", "b.email": "pii*"}
    with pytest.raises(GovernanceError, match="has no tag"):
        repeat(untag)
    assert steward.tags() == {}

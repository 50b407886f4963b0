import random
import shutil

import polars as pl

from governance_assets.graph import journal as journal_module
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import differences
from governance_assets.graph.facts import Facts
from governance_assets.graph.journal import Journal
from governance_assets.graph.model import ReadModel
from governance_assets.home import Home


def say(journal, origin, names):
    """`names` gives the name of each `label:key`."""
    facts = Facts()
    for uid, name in names.items():
        facts.node(uid.partition(":")[0].title(), uid, name=name)
    old = journal.asserted(pl.col("origin") == origin)
    journal.append(origin, differences(old, facts.frame()), Provenance("test"))


def test_names_and_labels_follow_any_history_forwards_and_backwards(tmp_path, monkeypatch):
    monkeypatch.setattr(journal_module, "_CHECKPOINT_EVERY", 7)
    journal, chance, last, states = Journal(Home(tmp_path)), random.Random(1), {}, [{}]
    uids, names = ["term:a", "term:b", "tag:a", "role:a"], ["x", 'a "name":"b"', "back\\slash", "Größe", ""]
    for _ in range(20):
        origin = chance.choice(["spec:low", "source:high"])
        last[origin] = {uid: chance.choice(names) for uid in chance.sample(uids, chance.randint(0, 3))}
        say(journal, origin, last[origin])
        states.append(last.get("spec:low", {}) | last.get("source:high", {}))
        for at in (journal.position, chance.randint(1, journal.position)):
            model = ReadModel(journal, at)
            assert model.names.of() == states[at]
            assert model.vocabulary() == {uid.partition(":")[0].title() for uid in states[at]}


def test_names_are_not_remembered_past_a_rewrite_or_from_another_home(tmp_path):
    say(journal := Journal(home := Home(tmp_path / "home")), "source:a", {"person:a": "analyst_01"})
    assert ReadModel.of(home).names.of() == {"person:a": "analyst_01"}
    journal.rewrite(lambda header, changes: (header, changes.with_columns(properties=pl.lit('{"name":7}'))))
    assert ReadModel.of(home).names.of() == {"person:a": "7"}
    shutil.rmtree(home.path)
    say(Journal(home), "source:a", {"term:b": "b"})
    assert ReadModel.of(home).names.of() == {"term:b": "b"}

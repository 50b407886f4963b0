"""Read models that follow the journal must say what ones made afresh say."""

import random
import shutil

import polars as pl
import pytest

from governance_assets.catalog.recommend.listing import once_per_pair, recommendations
from governance_assets.catalog.recommend.recommendation import COLUMNS, recommendation_uid
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.facts import DENIED, IDENTITY, Facts
from governance_assets.graph.journal import Journal
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import STEWARDS
from governance_assets.graph.snapshot import Snapshot
from governance_assets.home import Home
from governance_assets.pipeline.persist.recommendations import facts_of
from governance_assets.web import cache as cache
from governance_assets.web.cache import ReadModelCache

TABLES = [f"table:s{n % 2}.t{n}" for n in range(4)]
FIELDS = [f"column:{table[6:]}.{name}" for table in TABLES for name in "ab"]
TERMS, POLICY, RULE = ["term:wide", "term:narrow"], "policy:p", "rule:r"


@pytest.fixture
def small(tmp_path):
    facts, home = Facts(), Home(tmp_path / "home")
    for uid in (*TABLES, *FIELDS, *TERMS, POLICY, RULE, "schema:s0", "schema:s1"):
        facts.node(uid.partition(":")[0].title(), uid, name=uid.partition(":")[2])
    for uid in (*TABLES, *FIELDS):
        whole = "table" if uid in FIELDS else "schema"
        facts.edge(uid, "PART_OF", f"{whole}:{uid.partition(':')[2].rpartition('.')[0]}")
    facts.edge(TERMS[1], "IS_A", TERMS[0])
    facts.edge(RULE, "IMPLEMENTS", POLICY)
    advice = [
        *((kind, t, None, None, None) for t in TABLES for kind in ("ungoverned_table", "uncatalogued_table")),
        *(("policy", asset, POLICY, "GOVERNS", "object") for asset in (*TABLES, *FIELDS)),
        *(("term", field, TERMS[1], "ASSIGNED_TO", "object") for field in FIELDS),
        *(("related_table", a, b, "RELATED_TO", "subject") for a in TABLES for b in TABLES if a != b),
    ]
    rows = [(kind, a, a, b, b, 0.5, [], link, start) for kind, a, b, link, start in advice]
    Journal(home).append("source:a", facts.frame(), Provenance("load"))
    Journal(home).append("spec:a", facts_of(pl.DataFrame(rows, COLUMNS, orient="row")), Provenance("run"))
    return home


def random_edit(chance, journal):
    facts, pick, said = Facts(), chance.choice, journal.asserted(pl.col("origin") == STEWARDS)
    match chance.randrange(8 if len(said) else 5):
        case 0:
            facts.edge(pick([POLICY, RULE]), "GOVERNS", pick([*TERMS, *TERMS, pick(FIELDS), "schema:s0"]))
        case 1:
            facts.edge(pick(TERMS), "ASSIGNED_TO", pick([*FIELDS, *TABLES]))
        case 2:
            facts.edge(pick(TABLES), "RELATED_TO", pick(TABLES))
        case 3:
            facts.annotation("Table", pick(TABLES), catalogued=True)
        case 4:
            one = pick(recommendations(ReadModel(journal), statuses=["all"]))
            said = {"status": "dismissed", "decided_by": "steward_01", "kind": one.kind, "score": 0.5}
            facts.annotation("Recommendation", uid := recommendation_uid(one.id), **said)
            facts.edge(uid, "ABOUT", one.subject_uid)
            if one.object_uid:
                facts.edge(uid, "RECOMMENDS", one.object_uid)
        case number:
            first = said.row(chance.randrange(len(said)), named=True)
            is_link = first["target"] and not first["uid"].startswith("recommendation:")
            gone = said.filter(position=first["position"])
            return gone.with_columns(
                properties=pl.lit(DENIED if number == 5 and is_link else None, pl.String)
            )
    return facts.frame()


@pytest.mark.slow
def test_after_each_edit_the_models_agree_with_fresh_ones_and_none_is_built_again(small):
    chance, journal, warm = random.Random(0), Journal(small), ReadModelCache(small)
    warm.warm()
    network, use, statuses = warm.now().lineage, warm.now().usage, set()
    for _ in range(30):
        before = warm.now().inbox
        journal.append(STEWARDS, random_edit(chance, journal), Provenance("edit"))
        now, fresh = warm.now(), recommendations(ReadModel(journal), statuses=["all"])
        assert before.after_edits(now.model)
        assert now.inbox.select(statuses=["all"]).recommendations == once_per_pair(fresh)
        assert (
            now.model._snapshot.asserted()
            .sort("origin", *IDENTITY)
            .equals(journal.asserted().sort("origin", *IDENTITY))
        )
        assert now.names.nodes.sort("uid").equals(ReadModel(journal).names.nodes.sort("uid"))
        met = {o.subject_uid for o in fresh if o.kind == "ungoverned_table" and o.status == "resolved"}
        hidden = sum(o.kind == "ungoverned_table" and o.status == "dismissed" for o in fresh)
        assert len(met) <= now.overview.tables.governed <= len(met) + hidden
        statuses |= {one.status for one in fresh}
    assert statuses == {"open", "resolved", "dismissed"}
    assert warm.now().lineage is network
    assert warm.now().usage is use


@pytest.mark.parametrize(
    "where",
    [
        (pl.col("label") == "Table") | (pl.col("uid") == FIELDS[0]),
        ~((pl.col("label") == "Table") & (pl.col("uid") == TABLES[0])),
        (pl.col("label") == "Table") ^ (pl.col("uid") == TABLES[0]),
        ((pl.col("label") == "ABOUT") | (pl.col("origin") == "source:a")) & pl.col("target").is_in(TABLES),
        pl.col("label").is_in(["None"]),
    ],
)
def test_a_snapshot_selects_what_the_journal_does(small, where):
    assert sorted(Snapshot(small).asserted(where).rows()) == sorted(Journal(small).asserted(where).rows())


def test_a_large_home_answers_from_the_last_model_while_the_next_is_built(small, monkeypatch):
    monkeypatch.setattr(cache, "SMALL", 0)
    (warm := ReadModelCache(small)).warm()
    (facts := Facts()).node("Table", "table:new", name="new")
    Journal(small).append("source:b", facts.frame(), Provenance("load"))

    assert warm.now().names.find("new").uid == "table:new"
    assert not warm.now().lineage.label("table:new")
    assert warm.behind.is_set()
    warm.warm()
    assert warm.now().lineage.label("table:new") == "Table"


def test_a_journal_that_was_replaced_is_read_afresh(small):
    (warm := ReadModelCache(small)).warm()
    shutil.rmtree(small.path / "journal")
    for name in "xyz":
        (facts := Facts()).node("Table", f"table:{name}", name=name)
        Journal(small).append("source:b", facts.frame(), Provenance("load"))

    assert sorted(warm.now().names.nodes["name"]) == ["x", "y", "z"]
    assert warm.now().inbox.select().recommendations == []

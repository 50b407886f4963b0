"""Name resolution gives the same facts with its cache as without."""

import os
import random

import pytest

from governance_assets.graph.change_set import Provenance
from governance_assets.ingest.resolution import usage_facts
from governance_assets.ingest.resolution.resolve import resolve_sources
from governance_assets.ingest.store.source_store import Store
from tests.ingest.connectors.events.examples import event
from tests.ingest.loading import load, write

HEADER = "sql,user,time,session,status\n"
# Each changes what some other one means.
INPUTS = {
    "bare.csv": HEADER
    + "SELECT total FROM orders JOIN people ON buyer = id,analyst_01,2024-03-01 09:00,1,ok\n",
    "fuller.csv": HEADER + "SELECT 1 FROM shop.public.orders,analyst_02,2024-03-02 09:00,2,ok\n",
    "failed.csv": HEADER + "SELECT a FROM drafts,analyst_01,2024-03-01 10:00,1,failed\n",
    "mended.csv": HEADER + "SELECT a FROM drafts,analyst_01,2024-03-03 10:00,3,ok\n",
    "makes.csv": HEADER + "CREATE TEMP TABLE t AS SELECT total FROM orders,etl,2024-03-04 10:00,4,ok\n",
    "takes.csv": HEADER + "INSERT INTO report SELECT total FROM t,etl,2024-03-04 11:00,4,ok\n",
    "undated.csv": "sql,user\nSELECT name FROM people,analyst_03\n",
    "undated_copy.csv": "sql,user\nSELECT name FROM people,analyst_03\n",
    "people.sql": "CREATE TABLE crm.people (id int, name text);",
    "orders.sql": "CREATE TABLE orders (buyer int, total int);",
    "view.sql": "CREATE VIEW names AS SELECT * FROM people;",
    "table.sql": "CREATE TABLE circle (x int);",
    "circle.sql": "CREATE VIEW circle AS SELECT x FROM circle JOIN other ON 1 = 1;",
    "glossary.csv": "term,definition,assets\nName,What to call one,people.name;report\n",
    "policies.csv": "policy,governs\nPrivacy,Name;orders\n",
    "run.json": [event("COMPLETE", reads=["shop.public.report"], writes=["crm.people"])],
}


def relink(graph):
    with graph.writing():
        store = Store(graph.home)
        store.commit(store.manifest().model_copy(update={"cache": None, "resolved_at": None}))
        return resolve_sources(graph, Provenance("linked from nothing"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_after_each_load_there_is_nothing_to_correct(local_graph, tmp_path, seed):
    for age, name in enumerate(random.Random(seed).sample(list(INPUTS), len(INPUTS))):
        # The later copy of the undated log is older, so its execution moves to an earlier day.
        os.utime(write(tmp_path / name, INPUTS[name]), (0, 1_700_000_000 - age * 86_400))
        assert not load(local_graph, tmp_path / name, options={"dialect": "postgres"}).errors
        assert relink(local_graph) == 0, name


def test_one_more_day_resolves_only_its_new_query(local_graph, tmp_path, monkeypatch):
    load(local_graph, *(write(tmp_path / name, INPUTS[name]) for name in ("bare.csv", "orders.sql")))
    resolved, resolve = [], usage_facts.resolve
    monkeypatch.setattr(usage_facts, "resolve", lambda *given: resolved.append(given[0]) or resolve(*given))
    load(local_graph, write(tmp_path / "mended.csv", INPUTS["mended.csv"]))
    assert [str(table) for parsed in resolved for table in parsed.tables] == ["drafts"]


def test_a_damaged_memo_is_passed_over(local_graph, tmp_path):
    load(local_graph, write(tmp_path / "bare.csv", INPUTS["bare.csv"]))
    [cache] = (local_graph.home.path / "sources").glob("memo-*")
    cache.write_bytes(cache.read_bytes()[:100])
    assert load(local_graph, write(tmp_path / "mended.csv", INPUTS["mended.csv"])).written
    assert relink(local_graph) == 0

"""Profiles in a home: the graph, the store, purging, and what the rest of the product makes of them."""

import html
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict

import duckdb
import pytest

from governance_assets.catalog.recommend.decisions import accept
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.tags import tag
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance
from governance_assets.ingest.store.load_history import loads
from governance_assets.pipeline.forget import forget
from governance_assets.pipeline.project import shipped_specs
from governance_assets.quality.profiling.browse import query_profiles, table_profile
from governance_assets.quality.profiling.run import Request, profile
from governance_assets.sample.rows import write_rows
from tests.ingest.loading import write
from tests.web.calling import api_of

JOINS = "MATCH (a:Column)-[:JOINS]->(b:Column) RETURN a.qualified_name, b.qualified_name"


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    clients = (f"{500 + n},user{n}@example.com,zq-secret-{n % 7}\n" for n in range(40))
    (folder / "clients.csv").write_text("client_id,contact,remark\n" + "".join(clients))
    visits = (f"{n},{500 + n * n % 40}\n" for n in range(1, 90))
    (folder / "visits.csv").write_text("visit_id,client_ref\n" + "".join(visits))
    return folder


def profiled(workshop, *places, **options):
    outcome = profile(workshop.graph, Request(list(map(str, places)), **options))
    assert not outcome.errors
    return outcome


def set_tag(workshop, name):
    with editing(workshop.graph, Provenance("test")) as draft:
        tag(draft, draft.names.find(name), "pii")


def on_disk(home, text):
    return [p.name for p in home.path.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def customers(folder, *tiers):
    rows = "".join(f"{n},{tier}\n" for n, tier in enumerate(tiers))
    return write(folder / "customer.csv", f"id,tier\n{rows}").parent


ROWS = "MATCH (t:Table) RETURN t.name, t.rows"


@pytest.mark.slow
def test_tables_of_one_name_stay_apart_unless_they_are_the_same(workshop, tmp_path):
    east, west = customers(tmp_path / "east", "gold", "iron"), customers(tmp_path / "west", "zinc", "lead")
    profiled(workshop, east)
    set_tag(workshop, "customer.tier")
    assert "west/customer" in profiled(workshop, west).profiles[0].notes[-1]
    profiled(workshop, customers(tmp_path / "copy", "zinc", "lead"))
    profiled(workshop, customers(east, "gold", "iron", "tin"))
    profiled(workshop, east / "customer.csv")
    assert workshop.rows(ROWS) == {("customer", 3), ("west/customer", 2)}
    assert workshop.rows("MATCH (c)-[:TAGGED]->() RETURN c.uid") == {("column:customer.tier",)}
    with api_of(workshop.graph.home) as api:
        for source in ("west", "copy", "east"):
            listing = api.get("/profiles", params={"source": f"profile:{source}"}).text
            link = html.unescape(re.search(r'href="(/profiles\?table=[^"]*)"', listing)[1])
            page = api.get(f"{link}&column=tier").text
            assert ("zinc" in page, f"profile:{source}" in link) == (source != "east", True)
    assert (
        table_profile(workshop.graph.home, "west/customer", source="profile:west")["source"] == "profile:west"
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_two_databases_keep_their_own_tables(kind, workshop, tmp_path):
    for place, count in (("a", 1), ("b", 2), ("b", 3)):
        (tmp_path / place).mkdir(exist_ok=True)
        with closing(
            (sqlite3 if kind == "sqlite" else duckdb).connect(tmp_path / place / "s.db")
        ) as database:
            database.execute("CREATE TABLE IF NOT EXISTS customer (id int)")
            database.execute(f"INSERT INTO customer VALUES ({count}), (0)")
            database.commit()
        profiled(workshop, tmp_path / place / "s.db")
    found = workshop.rows(ROWS)
    assert sorted((name.startswith("b/s_db/"), rows) for name, rows in found) == [(False, 2), (True, 4)]
    assert all(table_profile(workshop.graph.home, name)["rows"] == rows for name, rows in found)


def test_a_profile_is_a_source_that_follows_names_and_can_be_forgotten(workshop, data):
    home = workshop.graph.home
    first = profiled(workshop, data)
    assert first.written
    assert not profiled(workshop, data).written
    workshop.ingest("ddl.sql", "CREATE TABLE care.clients (client_id int, contact text, remark text);")
    assert workshop.rows(JOINS) == {("visits.client_ref", "care.clients.client_id")}
    counted = "MATCH (c:Column {name: 'remark'})-[:PART_OF]->(t) RETURN t.rows, c.distinct_values, c.type"
    assert workshop.rows(counted) == {(40, 7, "text")}
    assert table_profile(home, "care.clients")["columns"] == asdict(first.profiles[0].tables[0])["columns"]
    forget(workshop.graph, "profile:data", "steward_01")
    assert [load["source"] for load in loads(home)] == ["ddl.sql"]
    assert table_profile(home, "clients") is None
    assert not workshop.rows(JOINS)
    assert not on_disk(home, "zq-secret")


@pytest.mark.parametrize("name", ["clients.remark", "clients"])
def test_values_are_in_one_file_and_leave_it_when_the_column_becomes_sensitive(workshop, data, name):
    home = workshop.graph.home
    profiled(workshop, data)
    assert on_disk(home, "zq-secret") == ["profiles.duckdb"]
    assert not on_disk(home, "@example.com")
    said = " ".join(workshop.graph.journal.changes().collect()["properties"])
    assert "remark" in said
    assert "zq-secret" not in said
    set_tag(workshop, name)
    assert not on_disk(home, "zq-secret")
    for dry_run in (True, False):
        assert "zq-secret" not in repr(profiled(workshop, data, dry_run=dry_run))
    assert not on_disk(home, "zq-secret")
    kept = "SELECT distinct_values, sketch FROM columns WHERE column_name = 'remark'"
    assert query_profiles(home, kept)[1] == [(7, None), (7, None)]


def test_changes_show(workshop, data):
    profiled(workshop, data)
    with (data / "visits.csv").open("a") as file:
        file.writelines(f"{n},\n" for n in range(90, 101))
    (data / "rooms.csv").write_text("room,floor\n")
    assert profiled(workshop, data).profiles[0].changes == [
        "rooms: a new table",
        "visits: rows went from 89 to 100",
        "visits.client_ref: nulls went from 0 (0.0%) to 11 (11.0%)",
    ]
    assert [one["rows"] for one in table_profile(workshop.graph.home, "visits")["history"]] == [89, 100]


def test_sql_cannot_write_or_read_other_files(workshop, data):
    profiled(workshop, data)
    for sql in ("DELETE FROM columns", f"FROM '{data}/clients.csv'"):
        with pytest.raises(GovernanceError, match="Only reading"):
            query_profiles(workshop.graph.home, sql)


def test_a_join_is_found_with_a_source_that_is_no_longer_there(workshop, tmp_path):
    (parts := tmp_path / "parts.csv").write_text("n,sku\n" + "".join(f"{n},P-{n}\n" for n in range(60)))
    (sold := tmp_path / "sold.csv").write_text(
        "line,item\n" + "".join(f"{n},P-{n % 45}\n" for n in range(60))
    )
    profiled(workshop, parts)
    parts.unlink()
    (path,) = profiled(workshop, sold).profiles[0].join_paths
    assert (path.other_source, path.shared) == ("profile:parts.csv", 45)
    assert workshop.rows(JOINS) == {("sold.item", "parts.sku")}


def test_with_no_log_joins_relate_tables_and_complete_queries_and_a_tag_is_suggested(
    workshop, data, governance
):
    graph = workshop.graph
    profiled(workshop, data / "clients.csv", data / "visits.csv")
    workshop.specs = shipped_specs()
    workshop.run("related_tables", "suggested_tags")
    found = {one.title: one for one in recommendations(graph.model())}
    assert {"related_table visits -> clients", "tag clients.contact -> pii"} <= found.keys()
    best = governance.json("suggest", "SELECT * FROM visits v JOIN clients c ON ")[0]
    assert set(best["refers_to"]) == {"visits.client_ref", "clients.client_id"}
    accept(graph, [found["tag clients.contact -> pii"].id], "steward_01")
    assert workshop.rows("MATCH (c)-[:TAGGED]->(t) RETURN c.name, t.name") == {("contact", "pii")}


def test_a_source_spec_profiles(workshop, data):
    shutil.copytree(data, workshop.specs / "exports")
    workshop.write("sources/care", 'path = "../exports"\nprofile {}\ndefault_schema = care')
    outcome = workshop.run("sources/care")["sources/care"]
    assert (outcome.status, outcome.message) == ("success", "Tables profiled: 2. Foreign keys found: 1.")
    assert workshop.rows(JOINS) == {("care.visits.client_ref", "care.clients.client_id")}
    assert on_disk(workshop.graph.home, "zq-secret") == ["profiles.duckdb"]


def test_the_command_finds_what_the_sample_plants_despite_a_bad_input(local_home, governance, tmp_path):
    found = governance.json("profile", write_rows(tmp_path / "rows"), "sqlite:///absent.db", status=1)
    columns = {(t["name"], c["name"]): c for t in found["tables"] for c in t["columns"]}
    defaults = {name: c["suspected_default"] for name, c in columns.items() if c["default_rows"]}
    assert defaults == {("crm.customers", "signup_date"): "1900-01-01"}
    assert [name for name, c in columns.items() if c["all_null"]] == [("sales.orders", "promotion_id")]
    links = [(k["table"], k["columns"], k["ref_table"]) for k in found["foreign_keys"]]
    assert ("marketing.newsletter_audience", ["customer_id"], "crm.customers") in links
    assert "signup_date has '1900-01-01' in 30 rows" in governance("profiles", "customers").stdout

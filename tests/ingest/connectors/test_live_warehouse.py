"""Live loads from a real PostgreSQL and a real Trino."""

import csv
import json
import secrets
import signal
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from trino.exceptions import TrinoUserError
from typer.testing import CliRunner

from governance_assets.cli.main import app
from governance_assets.ingest.store.source_store import Store
from tests.faults.launcher import Fault
from tests.faults.story import Story
from tests.graph.contents import rows
from tests.ingest.loading import all_kept, runs, tables

GRANTS = "MATCH (a)-[g:GRANTED]->(b) RETURN a.uid, g.privilege, b.uid"


@pytest.fixture
def library(postgres):
    """The name of a database. Its users' names begin with it."""
    name = f"lib_{secrets.token_hex(3)}"
    postgres.run(f"CREATE DATABASE {name}", f"CREATE ROLE {name}_clerks")
    postgres.add_user(f"{name}_a1", f"IN ROLE {name}_clerks")
    postgres.add_user(f"{name}_reader", "IN ROLE pg_read_all_stats")
    postgres.run(
        "CREATE EXTENSION pg_stat_statements; CREATE SCHEMA app; CREATE SCHEMA scratch",
        "CREATE TABLE app.loans (id int PRIMARY KEY, fee int); CREATE TABLE scratch.notes (note text)",
        "CREATE VIEW app.owed AS SELECT fee FROM app.loans; COMMENT ON COLUMN app.loans.fee IS 'Owed'",
        f"GRANT USAGE ON SCHEMA app TO {name}_clerks; GRANT SELECT ON app.loans TO {name}_clerks",
        f"GRANT UPDATE (fee) ON app.loans TO {name}_a1",
        "SELECT pg_stat_statements_reset()",
        database=name,
    )
    yield name
    postgres.run(f"DROP DATABASE {name}", f"DROP ROLE {name}_a1, {name}_reader, {name}_clerks")


def borrow(postgres, library, times):
    statements = (f"SELECT fee FROM app.loans WHERE id = {n}" for n in range(times))
    postgres.run(*statements, database=library, user=f"{library}_a1")


def test_a_second_load_of_postgres_adds_only_what_is_new(postgres, library, load, local_graph):
    url = postgres.url(library, f"{library}_reader")
    borrow(postgres, library, 3)
    postgres.run("SELECT note FROM scratch.notes", database=library)
    assert not load(url, exclude=["scratch"]).errors
    assert (tables(local_graph), runs(local_graph)) == (
        {f"{library}.app.loans", f"{library}.app.owed"},
        {"loans": 3},
    )
    assert rows(local_graph, GRANTS) == {
        (f"role:{library}_clerks", "USAGE", f"schema:{library}.app"),
        (f"role:{library}_clerks", "SELECT", f"table:{library}.app.loans"),
        (f"person:{library}_a1", "UPDATE", f"column:{library}.app.loans.fee"),
    }
    member = f"MATCH (:Person {{name: '{library}_a1'}})-[:MEMBER_OF]->(r) RETURN r.name"
    assert rows(local_graph, member) == {(f"{library}_clerks",)}

    again = load(url, exclude=["scratch"])
    assert (again.inputs[0].loaded, again.written) == (0, 0)
    borrow(postgres, library, 2)
    assert (load(url, exclude=["scratch"]).inputs[0].loaded, runs(local_graph)) == (1, {"loans": 5})
    # After a reset, the count passes its old value before the next load.
    postgres.run("SELECT pg_stat_statements_reset()", database=library)
    borrow(postgres, library, 6)
    load(url, exclude=["scratch"])
    assert runs(local_graph) == {"loans": 11}
    assert postgres.password not in all_kept(local_graph.home)


def test_postgres_s_security_labels_become_tags(postgres, library, load, local_graph):
    # SECURITY LABEL needs a provider such as anon, and stores this row.
    row = "INSERT INTO pg_seclabel VALUES ('app.loans'::regclass, 'pg_class'::regclass, 2, 'anon', 'masked')"
    postgres.run(row, database=library)
    load(postgres.url(library, f"{library}_reader"))
    tagged = "MATCH (c)-[:TAGGED]->(t) RETURN c.uid, t.name"
    assert rows(local_graph, tagged) == {(f"column:{library}.app.loans.fee", "anon:masked")}


def test_a_missing_privilege_is_named_and_what_it_gave_before_is_kept(postgres, library, load, local_graph):
    url, reader = postgres.url(library, f"{library}_reader"), f"{library}_reader"
    borrow(postgres, library, 1)
    postgres.run(f"REVOKE pg_read_all_stats FROM {reader}")
    assert "pg_read_all_stats" in load(url).inputs[0].notes[0]
    granted = rows(local_graph, GRANTS)
    postgres.run(
        "REVOKE SELECT ON pg_stat_statements FROM PUBLIC; REVOKE EXECUTE ON FUNCTION aclexplode FROM PUBLIC",
        "DROP VIEW app.owed",
        database=library,
    )
    (loaded,) = load(url).inputs
    assert loaded.error is None
    assert "Could not read grants (permission denied" in loaded.notes[-2]
    assert loaded.notes[-1].endswith(f"GRANT pg_read_all_stats TO {reader};")
    assert (len(granted), rows(local_graph, GRANTS)) == (3, granted)
    assert tables(local_graph) == {f"{library}.app.loans", f"{library}.scratch.notes"}


def test_the_printed_queries_give_what_a_live_load_gives(postgres, library, load, local_graph, tmp_path):
    borrow(postgres, library, 3)
    printed = CliRunner().invoke(app, ["--json", "queries", "postgresql"]).output
    (folder := tmp_path / "exports").mkdir()
    with postgres.connect(library, f"{library}_reader") as connection:
        for query in json.loads(printed):
            cursor = connection.execute(query["sql"])
            with (folder / f"{query['name']}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([[column.name for column in cursor.description], *cursor])
    report = load(folder, dialect="postgres", source="by hand")
    assert all(one.kind and not one.rejected for one in report.inputs)
    edges = "MATCH (a)-[r]->(b) WHERE NOT a:Query RETURN a.uid, type(r), b.uid, r.runs, a.primary_key IS NULL"
    by_hand = rows(local_graph, edges)
    assert not load(postgres.url(library, f"{library}_reader")).errors
    assert (rows(local_graph, edges), runs(local_graph)) == (by_hand, {"loans": 3})


def test_a_source_spec_loads_on_a_schedule(postgres, library, workshop):
    url = postgres.url(library, f"{library}_reader")
    spec = f'path = "{url}"\nschedule.cron = "@hourly"\ninclude = app\nsince = "2024-03-01"'
    workshop.write("sources/library.conf", spec)
    for total in (2, 4):
        borrow(postgres, library, 2)
        outcome = workshop.run("sources/library")["sources/library"]
        assert outcome.status == "success", outcome
        assert runs(workshop.graph) == {"loans": total}


def test_a_second_load_of_trino_adds_only_what_is_new(trino, load, lineage, local_graph):
    trino.run(
        "CREATE SCHEMA lake.app",
        "CREATE TABLE lake.app.loans (id int, fee int COMMENT 'Owed') COMMENT 'On loan'",
        "CREATE VIEW lake.app.owed AS SELECT fee FROM lake.app.loans",
        "CREATE TABLE scratch.default.notes AS SELECT 1 AS note",
    )
    trino.run(*["SELECT fee FROM lake.app.owed WHERE fee > 70707"] * 2, user="a1")
    with suppress(TrinoUserError):
        trino.run("SELECT typo FROM lake.app.owed", user="a1")
    (loaded,) = load(trino.url(), exclude=["scratch"]).inputs
    assert (loaded.error, loaded.rejected) == (None, 0)
    assert not [note for note in loaded.notes if "Could not" in note]
    assert tables(local_graph) == {"lake.app.loans", "lake.app.owed"}
    assert lineage("Column") == {("loans.fee", "owed.fee")}
    described = "MATCH (n) WHERE n.description IS NOT NULL RETURN n.name, n.description"
    assert rows(local_graph, described) == {("lake.app.loans", "On loan"), ("fee", "Owed")}
    issued = "MATCH (:Person {name: 'a1'})-[i:ISSUED]->() RETURN sum(i.runs), sum(i.failed)"
    assert rows(local_graph, issued) == {(3, 1)}

    again = load(trino.url(), exclude=["scratch"])
    assert (again.inputs[0].loaded, again.written) == (0, 0)
    trino.run("SELECT id FROM lake.app.loans", user="a1")
    assert load(trino.url(), exclude=["scratch"]).inputs[0].loaded == 1
    assert rows(local_graph, issued) == {(4, 1)}

    # A load asks for nothing older than its watermark, less the allowance for late rows.
    store = Store(local_graph.home)
    trino.run("SELECT id FROM lake.app.loans", user="a1")
    for ahead, expected in ((timedelta(hours=2), 0), (timedelta(minutes=30), 1)):
        manifest = store.manifest()
        marks = manifest.sources[loaded.source].loads[trino.url()].watermarks
        marks |= dict.fromkeys(marks, datetime.now(UTC) + ahead)
        store.commit(manifest)
        assert load(trino.url(), exclude=["scratch"]).inputs[0].loaded == expected


def test_a_watermark_moves_only_with_the_history_that_was_stored(trino, local_graph):
    def watermarks():
        sources = Store(local_graph.home).manifest().sources.values()
        return [at for source in sources for load in source.loads.values() for at in load.watermarks.values()]

    story, words = Story(local_graph.home), ("ingest", trino.url("scratch"))
    trino.run("CREATE TABLE IF NOT EXISTS scratch.default.notes (note int)")
    trino.run("SELECT note FROM scratch.default.notes", user="a2")
    story.command(*words)
    [before] = watermarks()
    trino.run("SELECT note FROM scratch.default.notes", user="a2")
    for file, moved in (("parquet", False), ("json", True)):
        fault = Fault("os:replace", rf"sources/.*\.{file}$", after=True)
        story.process(*words, fault=fault, status=-signal.SIGKILL)
        assert (watermarks() > [before]) == moved
    story.command(*words)
    assert rows(local_graph, "MATCH (:Person {name: 'a2'})-[i:ISSUED]->() RETURN sum(i.runs)") == {(2,)}


def test_trino_loads_one_catalog_for_a_user_who_may_not_see_the_history(trino, load, local_graph):
    trino.run("CREATE TABLE IF NOT EXISTS scratch.default.notes (note int)")
    (loaded,) = load(trino.url("scratch", "limited")).inputs
    assert (loaded.error, tables(local_graph)) == (None, {"scratch.default.notes"})
    assert "Access Denied" in loaded.notes[-1]
    assert "let limited view the queries of all users" in loaded.notes[-1]
    assert "sees no `typo`" in load(trino.url("typo")).errors[0]

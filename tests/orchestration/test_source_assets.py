import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import dagster as dg
import pytest

from governance_assets.compose.project import load_project
from governance_assets.orchestration.build import build_definitions
from governance_assets.orchestration.runs import materialise
from governance_assets.pipeline.project import shipped_specs
from tests.graph.contents import rows
from tests.ingest.connectors.events.examples import event
from tests.ingest.connectors.test_dbt import catalog, manifest
from tests.ingest.loading import write


def project_of(folder, **sources):
    for name, text in sources.items():
        write(folder / "sources" / f"{name}.conf", text)
    return load_project(folder)


def run(project, graph):
    today = datetime.now(UTC).date()
    return {one.spec: one for one in materialise(project, list(project.sources), today, today, graph)}


def test_a_source_resumes_and_one_that_fails_stops_no_other(local_graph, tmp_path):
    project = project_of(tmp_path / "specs", logs='path = "../../logs"', bad='path = "../../notes.txt"')
    write(tmp_path / "notes.txt", "Dear all")
    first = write(tmp_path / "logs/1.csv", "sql,query_id\nSELECT a FROM t,1\n")
    write(tmp_path / "logs/events.json", [event("COMPLETE", reads=["t"], writes=["u"])])
    outcomes = run(project, local_graph)
    assert outcomes["sources/logs"].message.startswith("2 read, 2 loaded")
    assert (outcomes["sources/bad"].status, "notes.txt" in outcomes["sources/bad"].message) == (
        "failed",
        True,
    )

    del project.sources["sources/bad"]
    assert run(project, local_graph)["sources/logs"].message == "Nothing new."
    first.unlink()
    write(tmp_path / "logs/2.csv", "sql,query_id\nSELECT a FROM t,1\nSELECT a FROM t,2\n")
    assert run(project, local_graph)["sources/logs"].message.startswith("2 read, 1 loaded, 1 duplicates")
    assert rows(local_graph, "MATCH ()-[i:ISSUED]->() RETURN sum(i.runs)") == {(2,)}


@pytest.mark.parametrize("path", ["../../shop.db", "sqlite:///../../shop.db"])
@pytest.mark.slow
def test_a_database_in_use_is_found_from_the_spec_and_read_again(path, local_graph, tmp_path):
    project = project_of(tmp_path / "specs", shop=f'path = "{path}"')
    with closing(sqlite3.connect(tmp_path / "shop.db")) as application:
        application.executescript("PRAGMA journal_mode = wal; CREATE TABLE a (x int)")
        assert run(project, local_graph)["sources/shop"].message.startswith("1 read, 1 loaded")
        application.executescript("CREATE TABLE b (x int)")
        run(project, local_graph)
    assert rows(local_graph, "MATCH (t:Table) RETURN t.name") == {("a",), ("b",)}


def test_a_dbt_project_that_was_never_built_says_what_to_do(local_graph, tmp_path):
    write(tmp_path / "shop/dbt_project.yml", "name: shop")
    write(tmp_path / "shop/models/a.sql", "select 1 from {{ ref('b') }}")
    outcome = run(project_of(tmp_path / "specs", dbt='path = "../../shop"'), local_graph)["sources/dbt"]
    assert outcome.message.startswith("Nothing new.")
    assert outcome.message.endswith("which `dbt docs generate` fills.")


def test_a_server_and_a_dbt_folder_as_sources(postgres, local_graph, tmp_path, monkeypatch):
    postgres.run("CREATE DATABASE sourced")
    postgres.run("CREATE TABLE a (x int)", database="sourced")
    monkeypatch.setenv("URL", postgres.url("sourced"))
    write(tmp_path / "target/manifest.json", json.dumps(manifest()))
    write(tmp_path / "target/catalog.json", json.dumps(catalog()))
    write(tmp_path / "target/notes.txt", "Dear all")
    project = project_of(tmp_path / "specs", live="path = ${URL}", dbt='path = "../../target"')
    first = run(project, local_graph)
    assert first["sources/dbt"].message.startswith("7 read, 7 loaded")
    assert "Passed over files of no known kind: notes.txt." in first["sources/dbt"].message
    assert rows(local_graph, "MATCH (t:Table {catalogued: true}) RETURN count(t)") == {(7,)}
    assert [(one.status, one.written) for one in run(project, local_graph).values()] == [("success", 0)] * 2
    assert postgres.password not in str(first)


def test_a_remedy_names_the_key_of_the_spec(local_graph, tmp_path):
    write(tmp_path / "log.csv", "sql,time\nSELECT 1,03/04/2024\n")
    [outcome] = run(project_of(tmp_path / "specs", log='path = "../../log.csv"'), local_graph).values()
    assert outcome.message.endswith("In this spec, --date-order is the key `date_order`.")
    assert ".." not in outcome.message


def test_the_sensor_asks_for_a_run_when_files_come_change_or_go(local_home, tmp_path):
    definitions = build_definitions(project_of(tmp_path, logs='path = "../logs/*.csv"'), local_home)
    sensor, cursor = definitions.resolve_sensor_def("sources__logs_sensor"), None

    def asks():
        nonlocal cursor
        with dg.build_sensor_context(
            dg.DagsterInstance.ephemeral(), cursor, definitions=definitions
        ) as context:
            tick = sensor.evaluate_tick(context)
        cursor = tick.cursor
        return bool(tick.run_requests)

    assert not asks()
    file = write(tmp_path / "logs/1.csv", "sql\nSELECT 1\n")
    assert (asks(), asks()) == (True, False)
    write(file, "sql\nSELECT 1\nSELECT 2\n")
    write(tmp_path / "logs/2.csv", "sql\nSELECT 3\n")
    assert (asks(), asks()) == (True, False)
    file.unlink()
    assert asks()


def test_the_examples_are_inert_until_renamed_and_then_stand_upstream(local_home, tmp_path, monkeypatch):
    assert not load_project(shipped_specs()).sources
    monkeypatch.setenv("WAREHOUSE_URL", f"sqlite:///{tmp_path}/shop.db")
    (tmp_path / "sources").mkdir()
    for file in (shipped_specs() / "sources").glob("_*.conf"):
        shutil.copy(file, tmp_path / "sources" / file.name[1:])
    project = load_project(tmp_path)
    assert project.broken == {}
    definitions = build_definitions(project, local_home)
    parents = definitions.resolve_asset_graph().get(dg.AssetKey("source_store")).parent_keys
    assert {key.to_user_string() for key in parents} == {
        "sources/logs",
        "sources/warehouse",
        "sources/lineage",
        "sources/profile",
    }
    assert {one.name for one in (*definitions.sensors, *definitions.schedules) if "sources" in one.name} == {
        "sources__profile_schedule",
        "sources__logs_sensor",
        "sources__warehouse_schedule",
        "sources__lineage_kafka_sensor",
    }


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("dialect = postgres", "needs a `path`, or a `kafka` block"),
        ('path = "kafka://broker:9092/events"', "write a topic as"),
        ('kafka { brokers = "etl:secret@broker", topic = t }', "`host:port`"),
        ('kafka { brokers = "broker:9092", topic = "a b" }', "a topic's name"),
        ("path = logs\nkind = glosary", "Did you mean `glossary`?"),
    ],
)
def test_a_mistake_in_a_source_spec_is_named(tmp_path, text, problem):
    [found] = project_of(tmp_path, mine=text).broken["sources/mine"]
    assert problem in str(found)

import uuid

import dagster as dg
import pytest

from governance_assets.erasure.person import erase_person
from governance_assets.errors import GovernanceError
from governance_assets.graph.local_server import free_port
from governance_assets.home import Home
from governance_assets.orchestration.instance import opened_instance, running_here

ON_POSTGRES = "telemetry: {enabled: false}\nstorage: {postgres: {postgres_url: {env: DAGSTER_POSTGRES_URL}}}"
PEOPLE = 'retrieve.queries.people.cypher = "MATCH (p:Person) RETURN p.name AS name"'


@pytest.fixture
def database(postgres):
    postgres.run(f"CREATE DATABASE {(name := f'dagster_{uuid.uuid4().hex}')}")
    return name


def on_postgres(home, monkeypatch, url):
    (home.folder("dagster") / "dagster.yaml").write_text(ON_POSTGRES)
    if url:
        monkeypatch.setenv("DAGSTER_POSTGRES_URL", url)


def with_driver(url):
    return url.replace("postgresql:", "postgresql+psycopg2:")


def test_runs_are_kept_in_postgres_and_a_person_is_erased_there(shop, postgres, database, monkeypatch):
    def rows_naming(person):
        tables = postgres.run(
            "SELECT tablename FROM pg_tables WHERE schemaname = 'public'", database=database
        )
        naming = (
            f"SELECT 1 FROM {table} t WHERE replace(t::text, '\\', '') LIKE '%{person}%'"
            for (table,) in tables
        )
        return len(postgres.run(" UNION ALL ".join(naming), database=database))

    on_postgres(shop.graph.home, monkeypatch, with_driver(postgres.url(database)))
    shop.write("people", PEOPLE)
    run = shop.run()["people"].run
    assert postgres.run("SELECT run_id, status FROM runs", database=database) == [(run, "SUCCESS")]
    assert not list((shop.graph.home.path / "dagster").rglob("*.db"))
    assert rows_naming("analyst_02") > 0
    erase_person(shop.graph, "analyst_02", "steward_01")
    assert rows_naming("analyst_02") == 0 < rows_naming("analyst_01")


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (lambda good: good, r"Start `postgres_url` with postgresql\+psycopg2://"),
        (lambda good: None, "environment variable.*DAGSTER_POSTGRES_URL"),
        (lambda good: f"{with_driver(good).rpartition(':')[0]}:{free_port()}/dagster", "Connection refused"),
    ],
)
def test_a_wrong_database_setting_is_named(tmp_path, postgres, database, monkeypatch, url, message):
    on_postgres(home := Home(tmp_path), monkeypatch, url(postgres.url(database)))
    with (
        pytest.raises(GovernanceError, match=rf"dagster\.yaml: .*{message}") as raised,
        opened_instance(home),
    ):
        pass
    assert postgres.password not in str(raised.value)


def test_a_run_lives_as_long_as_its_lock_is_held(tmp_path):
    def status():
        with opened_instance(home) as instance:
            return instance.get_run_by_id(run.run_id).status

    with running_here(home := Home(tmp_path)) as tags:
        with opened_instance(home) as instance:
            run = instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.STARTED, tags=tags))
        assert status() == dg.DagsterRunStatus.STARTED
    assert status() == dg.DagsterRunStatus.FAILURE
    assert not list(home.path.glob("locks/run-*"))

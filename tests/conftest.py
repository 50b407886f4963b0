import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from neo4j import GraphDatabase

from governance_assets.graph import local_server
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Location, Request, ingest
from governance_assets.pipeline.models.spark import requirements
from governance_assets.sample.company import DIALECT, write_sample
from tests.command import Command
from tests.servers.kafka_server import kafka_server
from tests.servers.mariadb_server import mariadb_server
from tests.servers.neo4j_server import neo4j_server
from tests.servers.postgres_server import postgres_server
from tests.servers.processes import QUICK_JVM, Unavailable
from tests.servers.served import chromium
from tests.servers.trino_server import trino_server
from tests.tiers import NO_PUBLIC_DATA, needing
from tests.workshop import Workshop, days_ago

ROOT = Path(__file__).parents[1]
# Read now, since the tests run without the product's variables.
_PUBLIC_DATA = os.environ.get("GOVERNANCE_PUBLIC_DATA")
_LONGEST_FIRST = (
    "tests/orchestration/test_server.py",
    "tests/test_main_job.py",
    "tests/faults/",
    "tests/pipeline/models/spark/",
    "tests/test_install.py",
)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Short files come last, so that no worker is left waiting for the other's long one."""
    items.sort(key=lambda item: [not item.nodeid.startswith(place) for place in _LONGEST_FIRST])


@pytest.fixture(autouse=True, scope="session")
def _own_environment():
    """No test may reach the developer's own Neo4j, home or specs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("NEO4J_", "DAGSTER_", "GOVERNANCE_")) and "_TESTS_" not in name:
                patch.delenv(name)
        patch.setenv("JAVA_TOOL_OPTIONS", QUICK_JVM)
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The public data. A folder that was named and is not there is a mistake, so that does not skip."""
    folder = ROOT / (_PUBLIC_DATA or "../shared/data")
    if not folder.is_dir():
        assert not _PUBLIC_DATA, f"GOVERNANCE_PUBLIC_DATA names {folder}, which is not a folder"
        pytest.skip(NO_PUBLIC_DATA)
    return folder.resolve()


@pytest.fixture(scope="session")
def spark():
    if lacking := requirements.missing():
        pytest.skip(lacking)


@pytest.fixture(scope="session")
def dbt():
    """Runs a command of real dbt in a project's folder, with no usage statistics and no version check."""
    program = Path(sys.prefix) / "dbt" / "bin" / "dbt"
    if not program.exists():
        pytest.skip("dbt is not installed: make .venv/dbt/installed")

    def run(project, *words):
        quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_VERSION_CHECK": "false"}
        done = subprocess.run(
            [program, *words], cwd=project, env=os.environ | quiet, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def or_skip(server):
    """For a fixture to yield from: the running server, or a skip if this machine cannot start it."""
    try:
        with server as running:
            yield running
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="session")
def neo4j(tmp_path_factory):
    """Its transactions have as little memory as on a small Aura instance."""
    limit = "dbms.memory.transaction.total.max=250m"
    yield from or_skip(neo4j_server(tmp_path_factory.mktemp("neo4j"), local_server.free_port(), limit))


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    yield from or_skip(kafka_server(tmp_path_factory.mktemp("kafka")))


@pytest.fixture(scope="module")
def postgres():
    """Roles, settings and statistics belong to the whole server, so each test file gets its own."""
    yield from or_skip(postgres_server(local_server.free_port()))


@pytest.fixture(scope="module")
def trino(tmp_path_factory):
    yield from or_skip(trino_server(tmp_path_factory.mktemp("trino"), local_server.free_port()))


@pytest.fixture(scope="module")
def mariadb():
    yield from or_skip(mariadb_server(local_server.free_port()))


@pytest.fixture(scope="session")
def _shared_local_server(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("local-server"))
    yield home
    local_server.stop(home)


@pytest.fixture(scope="session")
def new_home(_shared_local_server):
    """Makes an empty home. It borrows one local server, which clears itself when it meets a new home."""

    def make(path):
        home = Home(path)
        local_server.ensure_running(_shared_local_server)
        (home.folder() / "graph").symlink_to(_shared_local_server.path / "graph")
        return home

    return make


@pytest.fixture
def local_home(tmp_path, monkeypatch, new_home):
    home = new_home(tmp_path / "home")
    monkeypatch.setenv("GOVERNANCE_HOME", str(home.path))
    return home


@pytest.fixture(scope="session")
def with_sample(new_home, tmp_path_factory):
    """Opens the graph of an empty home, as a copy of one that has the sample, which is loaded only once.

    The sample's files are in the home's folder `sample`.
    """
    original = new_home(tmp_path_factory.mktemp("sample") / "home")
    files = [Location(path) for path in write_sample(original.folder("sample"), days_ago(0))]
    with ContextGraph(original) as graph:
        assert not ingest(graph, Request(files, Options(dialect=DIALECT))).errors

    @contextmanager
    def opened(home):
        shutil.copytree(original.path, home.path, ignore=shutil.ignore_patterns("graph"), dirs_exist_ok=True)
        with ContextGraph(home) as graph:
            graph.catch_up()
            yield graph

    return opened


@pytest.fixture
def neo4j_driver(neo4j):
    with GraphDatabase.driver(neo4j["NEO4J_URI"], auth=("neo4j", neo4j["NEO4J_PASSWORD"])) as driver:
        with driver.session() as session:
            session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()
        yield driver


@pytest.fixture
def neo4j_home(tmp_path, monkeypatch, neo4j, neo4j_driver):
    for name, value in {**neo4j, "GOVERNANCE_HOME": str(tmp_path / "home")}.items():
        monkeypatch.setenv(name, value)
    return Home(tmp_path / "home")


@pytest.fixture(params=["local", needing("neo4j")])
def home(request):
    return request.getfixturevalue(f"{request.param}_home")


@pytest.fixture
def graph(home):
    with ContextGraph(home) as graph:
        yield graph


@pytest.fixture
def local_graph(local_home):
    """For tests in which the kind of server plays no part."""
    with ContextGraph(local_home) as graph:
        graph.catch_up()
        yield graph


@pytest.fixture
def workshop(tmp_path, local_graph):
    return Workshop(tmp_path, local_graph)


@pytest.fixture
def shop(workshop):
    return workshop.open_shop()


@pytest.fixture
def sample_workshop(tmp_path, local_home, with_sample):
    with with_sample(local_home) as graph:
        yield Workshop(tmp_path, graph)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, which Dagster's runs would meet."""
    yield from or_skip(chromium())


@pytest.fixture
def page(browser):
    """It reaches nothing but loopback."""
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        context.set_default_timeout(120_000)
        yield context.new_page()


@pytest.fixture
def governance(tmp_path):
    return Command(tmp_path)

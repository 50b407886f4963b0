import subprocess
import sys

import pytest

from governance_assets.compose.project import load_project
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.local_server import free_port
from tests.workshop import Workshop


def test_help_loads_nothing_heavy():
    script = "import sys, governance_assets.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "typer" in loaded.split()
    assert not {"dagster", "polars", "sqlglot", "neo4j", "pydantic"} & set(loaded.split())


def test_init_starts_a_project_and_overwrites_nothing(tmp_path, local_home, governance):
    (tmp_path / "workspace.yaml").write_text("mine")
    assert governance.json("init", ".")["kept"] == ["workspace.yaml"]
    assert (tmp_path / "workspace.yaml").read_text() == "mine"
    assert "table_clusters" in load_project(tmp_path / "hocon_specs").specs
    kinds = {one["kind"]: one["rejected"] for one in governance.json("ingest", "templates")}
    assert kinds == {"glossary": 0, "people": 0, "policies": 0, "query_log": 0}


@pytest.mark.keep_quick
def test_the_sample_stays_out_of_a_users_data(shop, governance):
    position = shop.graph.journal.position
    assert "holds your own data" in governance("demo", "--no-serve", status=1).stderr
    assert shop.graph.journal.position == position


def test_reset_leaves_what_is_not_the_homes(tmp_path, neo4j_home, neo4j_driver, governance):
    with ContextGraph(neo4j_home) as graph:
        Workshop(tmp_path, graph).open_shop()
    neo4j_driver.execute_query("CREATE (:Table {uid: 'theirs'})")
    (neo4j_home.path / "notes.txt").write_text("mine")
    assert governance.json("reset") == {"cleared": True}
    assert [file.name for file in neo4j_home.path.iterdir()] == ["notes.txt"]
    assert [row["n.uid"] for row in neo4j_driver.execute_query("MATCH (n) RETURN n.uid").records] == [
        "theirs"
    ]


def test_an_unreachable_neo4j_gets_one_line(governance):
    address = f"bolt://127.0.0.1:{free_port()}"
    [line] = governance("run", status=1, NEO4J_URI=address, NEO4J_PASSWORD="s3cr3t").stderr.splitlines()
    assert address in line
    assert "s3cr3t" not in line

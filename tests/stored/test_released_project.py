"""A project that release 0.1.0 started still loads and runs.

`project-0.1.0.tar.xz` is what that release's `governance init` wrote, and is never made again. In `models/`
are that release's fits, with k = 2, of twelve rows near (10, 0) and eight near (0, 10).
"""

import runpy
import tarfile
from pathlib import Path

import dagster as dg
import polars as pl
import pytest
import yaml

from governance_assets import load_model


@pytest.fixture
def project(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("project-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_its_workspace_loads(project, workshop):
    names = {path.stem for path in workshop.specs.glob("[!_]*.conf")}
    assert len(names) == 14
    [location] = yaml.safe_load((project / "workspace.yaml").read_text())["load_from"]
    definitions = runpy.run_module(location["python_module"]["module_name"])["defs"]
    dg.Definitions.validate_loadable(definitions)
    keys = [spec.key.path for spec in definitions.resolve_all_asset_specs()]
    assert {key[0] for key in keys if key[-1] == "persist"} == names


@pytest.mark.slow
def test_its_specs_run(project, shop):
    for name in shop.project.specs:
        shop.phases(name)
    assert shop.rows("MATCH (:Table {name: 'orders'})-[:IN_CLUSTER]->(c) RETURN count(c)") == {(1,)}


@pytest.mark.parametrize("model", ["kmeans", "bisecting_kmeans", "gaussian_mixture", "lda"])
def test_its_saved_models_predict(project, model):
    rows = pl.DataFrame({"features": [[10.0, 0.0], [0.0, 10.0]]})
    assert load_model(project / "models" / f"{model}.json").predict(rows)["cluster"].to_list() == [0, 1]

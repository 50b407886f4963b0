"""The engine on a standalone master with two workers. Spark is slow to start, so tests share a driver."""

import base64
import json
import subprocess
import sys

import numpy as np
import polars as pl
import psutil
import pytest

from governance_assets.pipeline.models.registry import MODELS, search
from governance_assets.pipeline.models.saved import load_model
from governance_assets.pipeline.models.spark import patterns
from governance_assets.pipeline.models.spark.engine import SparkEngine
from governance_assets.pipeline.models.spark.session import session
from tests.pipeline.models.test_clusters import planted
from tests.servers.processes import Unavailable
from tests.servers.spark_cluster import spark_cluster

GROUPS = planted((120, 90, 60))
SPEC = """
    retrieve.queries.points.file = points.csv
    train { engine = spark, model { type = kmeans, features = x, k = 2, restarts = 1 } }
    persist.graph.nodes = [{ label = Group, key = cluster, properties { size = cluster_size } }]
    persist.files {}
"""
LOAD = """
import json, sys
from pyspark.ml import clustering, fpm
from pyspark.sql import SparkSession
SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
centres = clustering.KMeansModel.load(sys.argv[1]).clusterCenters()
tree = clustering.BisectingKMeansModel.load(sys.argv[2] + "/bisecting_kmeans")
bells = clustering.GaussianMixtureModel.load(sys.argv[2] + "/gaussian_mixture")
topics = clustering.LocalLDAModel.load(sys.argv[2] + "/lda")
rules = fpm.FPGrowthModel.load(sys.argv[2] + "/fp_growth").associationRules.collect()
print(json.dumps({
    "centres": sorted(float(centre[0]) for centre in centres),
    "sizes": [len(tree.clusterCenters()), len(bells.weights), topics.topicsMatrix().numCols],
    "rules": [[sorted(r.antecedent), r.consequent[0], r.support, r.confidence, r.lift] for r in rules],
}))
"""


def baskets():
    """Rows drawn from overlapping themes, so that many itemsets are not closed."""
    chance = np.random.default_rng(0)
    themes = [chance.choice(20, 6, replace=False) for _ in range(6)]
    rows = [[*themes[chance.integers(6)][: chance.integers(7)], chance.integers(20)] for _ in range(300)]
    return pl.DataFrame(
        {"items": [[f"i{item}" for item in row] for row in rows], "runs": chance.integers(4, size=300)}
    )


@pytest.fixture(scope="module")
def cluster(spark, tmp_path_factory):
    try:
        with (
            spark_cluster(tmp_path_factory.mktemp("spark")) as started,
            pytest.MonkeyPatch.context() as patch,
        ):
            patch.setenv("GOVERNANCE_SPARK_MASTER", started.master)
            yield started
    except Unavailable as reason:
        pytest.skip(str(reason))


def keep(found, folder):
    for name, text in found.fit.saved["spark_model"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(base64.b64decode(text))


@pytest.fixture(scope="module")
def searches(cluster, tmp_path_factory):
    """Every search on one driver, which has ended by the time that a test looks at them."""
    root, found = tmp_path_factory.mktemp("home") / "a home [1]", {}
    root.mkdir()
    with session(root) as opened:
        for name, settings in CLUSTERINGS.items():
            model = MODELS.build({"type": name, **settings})
            found[name] = search([model], GROUPS, engine=SparkEngine(opened))
        for name, (listed, settings) in MINERS.items():
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(patterns, "LISTED_AT_MOST", listed)
                found[name] = search([miner(settings)], baskets(), engine=SparkEngine(opened))
    assert [path for path in root.iterdir() if path.is_dir()] == []
    return found


def miner(settings):
    return MODELS.build({"type": "fp_growth", **settings})


CLUSTERINGS = {
    "kmeans": {"grid": {"k": [2, 3]}, "restarts": 1},
    "bisecting_kmeans": {"k": 3, "restarts": 1, "max_iterations": 3},
    "gaussian_mixture": {"k": 3, "dimensions": 3, "restarts": 4, "max_iterations": 25},
    "lda": {"k": 3, "max_iterations": 5},
}
MINERS = {
    "fp_growth": (10_000, {"budget": 80, "min_length": 2, "grid": {"min_support": [0.2, 0.08, 0.01]}}),
    "all, weighted": (10_000, {"closed": False, "max_length": 3, "weight": "runs", "min_support": 0.03}),
    "too many to list": (0, {"budget": 12, "min_length": 4, "weight": "runs", "min_support": 20}),
}


@pytest.mark.parametrize("algorithm", CLUSTERINGS)
def test_planted_groups_are_found_as_the_local_engine_finds_them(searches, algorithm):
    local = search([MODELS.build({"type": algorithm, **CLUSTERINGS[algorithm]})], GROUPS)
    found = searches[algorithm]
    assert found.tables["fitted"]["cluster"].to_list() == GROUPS["group"].to_list()
    assert found.tables["fitted"].drop("membership").equals(local.tables["fitted"].drop("membership"))
    assert found.tables["candidates"].schema == local.tables["candidates"].schema
    assert (found.fit.params, found.fit.score) == (local.fit.params, local.fit.score)


@pytest.mark.parametrize("case", MINERS)
def test_itemsets_and_rules_equal_the_local_engines(searches, case):
    local = search([miner(MINERS[case][1])], baskets())
    assert min(len(local.tables["fitted"]), len(local.tables["rules"])) > 3
    assert searches[case].fit.outcome == local.fit.outcome
    for name, table in local.tables.items():
        assert searches[case].tables[name].equals(table), name


def test_both_workers_ran_tasks(searches, cluster):
    assert min(cluster.finished_tasks()) > 0


def test_a_spec_runs_and_its_models_load_in_spark(
    searches, cluster, workshop, governance, tmp_path, monkeypatch
):
    workshop.write("points.csv", "x\n0\n1\n2\n50\n51\n")
    workshop.write("groups", SPEC)
    before = sum(cluster.finished_tasks())
    [outcome] = governance.json("run", "groups")
    assert (outcome["status"], outcome["model"], outcome["params"]["k"]) == ("success", "kmeans", 2)
    assert workshop.rows("MATCH (g:Group) RETURN g.size") == {(3,), (2,)}
    assert sum(cluster.finished_tasks()) > before

    home = workshop.graph.home.path
    assert [path for path in (home / "spark").iterdir() if path.is_dir()] == []
    commands = (" ".join(one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"]))
    assert not [command for command in commands if "SparkSubmit" in command and cluster.master in command]

    [folder] = (home / "exports" / "groups").iterdir()
    assert load_model(folder).predict(pl.DataFrame({"x": [49, 3]}))["cluster"].to_list() == [1, 0]
    for name in (*CLUSTERINGS, "fp_growth"):
        keep(searches[name], tmp_path / name)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    command = [sys.executable, "-c", LOAD, folder / "spark_model", tmp_path]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    loaded = json.loads(done.stdout.splitlines()[-1])
    assert (loaded["centres"], loaded["sizes"]) == ([1, 50.5], [3, 3, 3])
    derived = {(*antecedent, consequent): figures for antecedent, consequent, *figures in loaded["rules"]}
    for antecedent, consequent, *figures in searches["fp_growth"].tables["rules"].rows():
        assert derived[(*antecedent, consequent)] == pytest.approx(figures, rel=1e-5)

"""What needs no running Spark: refusals, the features' files, and the saved model's way to disk."""

import base64
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import polars as pl
import psutil
import pytest
from scipy.sparse import csr_array

from governance_assets.erasure.person import erase_person
from governance_assets.errors import GovernanceError
from governance_assets.graph.local_server import _is_alive, free_port
from governance_assets.home import Home
from governance_assets.pipeline.check import check
from governance_assets.pipeline.models.spark.features import write_vectors
from governance_assets.pipeline.models.spark.session import session
from governance_assets.pipeline.persist.config import Files
from governance_assets.pipeline.persist.exports import export, planned
from governance_assets.pipeline.tables import PhaseOutput
from tests.servers.served import eventually
from tests.workshop import days_ago

POINTS = "retrieve.queries.points.file = points.csv\ntrain.engine = spark\n"
KMEANS = POINTS + "train.model { type = kmeans, features = x, k = 2 }"


@pytest.fixture
def groups(workshop):
    workshop.write("points.csv", "x\n0\n1\n50\n51\n")
    workshop.write("groups", KMEANS)
    return workshop


@pytest.mark.parametrize(
    ("lacking", "message"),
    [
        ("pyspark", r"pip install '\.\[spark\]'"),
        pytest.param("java", "has no bin/java", marks=pytest.mark.spark),
        pytest.param("1.8.0_402", "is Java 8", marks=pytest.mark.spark),
    ],
)
def test_check_and_a_run_say_what_to_install(request, groups, tmp_path, monkeypatch, lacking, message):
    if lacking != "pyspark":
        request.getfixturevalue("spark")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    if lacking == "pyspark":
        monkeypatch.setitem(sys.modules, "pyspark", None)
    elif lacking != "java":
        (java := tmp_path / "bin" / "java").parent.mkdir()
        java.write_text(f"#!/bin/sh\necho 'openjdk version \"{lacking}\"' >&2")
        java.chmod(0o755)
    [problem] = check(groups.project, ["groups"], Home(tmp_path / "none")).errors["groups"]
    assert "groups.conf:2" in str(problem)
    with pytest.raises(GovernanceError, match=message) as raised:
        groups.phases("groups")
    assert str(problem).rpartition("needs")[2] in str(raised.value)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("", "needs a `model` to fit"),
        ("train.model { type = gaussian_mixture, covariance = tied }", "only `covariance = full`"),
        ("train.model { type = bisecting_kmeans, strategy = biggest_inertia }", "largest_cluster"),
    ],
)
def test_what_mllib_cannot_do_is_refused(groups, model, message):
    groups.write("groups", POINTS + model)
    [problem] = groups.problems("groups")
    assert "train.engine" in problem
    assert message in problem


def test_a_master_that_does_not_answer_is_named(spark, groups, monkeypatch):
    monkeypatch.setenv("GOVERNANCE_SPARK_MASTER", master := f"spark://127.0.0.1:{free_port()}")
    with pytest.raises(GovernanceError, match=f"no Spark master answers at {master}"):
        groups.phases("groups")


def test_vectors_stay_sparse(tmp_path):
    matrix = csr_array((np.array([2.0, 3.0]), ([0, 2], [999_999, 5])), shape=(3, 1_000_000))
    written = pl.read_parquet(write_vectors(matrix, tmp_path / "features")).unnest("features")
    assert written.rows() == [(0, 10**6, [999_999], [2.0]), (0, 10**6, [], []), (0, 10**6, [5], [3.0])]


def test_a_session_clears_what_a_crash_left_and_not_what_is_in_use(tmp_path):
    (tmp_path / "left" / "features").mkdir(parents=True)
    with session(tmp_path) as first, session(tmp_path) as second:
        assert {path for path in tmp_path.iterdir() if path.is_dir()} == {first.folder, second.folder}


def test_a_killed_run_leaves_no_jvm_and_no_files(spark, tmp_path):
    script = (
        "import pathlib, sys; from governance_assets.pipeline.models.spark.session import session\n"
        "with session(pathlib.Path(sys.argv[1])) as opened: opened.ask('save', model=0, to='')"
    )

    def with_java():
        family = psutil.Process(run.pid).children(recursive=True)
        # Spark's start-up scripts come and go before the JVM that has a heap of this size.
        with suppress(psutil.Error):
            return any("-Xmx1g" in one.cmdline() for one in family) and family

    with subprocess.Popen([sys.executable, "-c", script, tmp_path]) as run:
        family = eventually(with_java)
        os.kill(run.pid, signal.SIGKILL)
    eventually(lambda: not any(map(_is_alive, family)), 60)
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == []


def saved(**files):
    return {"spark_model": {f"data/{name}": base64.b64encode(data).decode() for name, data in files.items()}}


def test_an_export_holds_only_the_latest_models_files(tmp_path):
    def exported(model):
        for path, content in planned(Files(), tmp_path, {}, {"model": "kmeans", **model}).items():
            export(path, content)
        assert json.loads((tmp_path / "model.json").read_text()) == {"model": "kmeans"}
        return {file.name: file.read_bytes() for file in tmp_path.glob("spark_model/data/*")}

    assert exported(saved(first=b"\x00", second=b"\x01")) == {"first": b"\x00", "second": b"\x01"}
    assert exported(saved(first=b"\xff")) == {"first": b"\xff"}
    assert exported({}) == {}


@pytest.mark.slow
def test_erasing_a_person_drops_the_spark_files_that_name_them(shop):
    for name in ("analyst_01", "analyst_02"):
        model = {"spark_items": [name], **saved(part=name.encode())}
        shop.tables.save(name, days_ago(0), "train", PhaseOutput({}, {}, model))
    erase_person(shop.graph, "analyst_02", "steward_01")
    kept, erased = (
        shop.tables.load(name, days_ago(0), "train").model for name in ("analyst_01", "analyst_02")
    )
    assert kept == {"spark_items": ["analyst_01"], **saved(part=b"analyst_01")}
    assert erased == {"spark_items": ["(erased)"]}

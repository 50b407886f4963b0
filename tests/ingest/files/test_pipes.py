import io
import json
import os
from threading import Thread

import pytest
from typer.testing import CliRunner

from governance_assets.cli.main import app
from tests.ingest.loading import counts, load, tables


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")

    def filled(text):
        Thread(target=path.write_text, args=[text], daemon=True).start()
        return path

    return filled


def test_each_content_of_a_pipe_is_a_source(local_graph, pipe, monkeypatch):
    log = "sql,time\nSELECT a FROM u,2024-03-01 10:00:00\n"
    assert counts(load(local_graph, pipe("CREATE TABLE t (a int);"))) == (1, 1, 0, 0)
    assert counts(load(local_graph, pipe(log))) == (1, 1, 0, 0)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(log.encode())))
    report = load(local_graph, "-")
    assert (report.inputs[0].path, counts(report), tables(local_graph)) == ("-", (1, 0, 1, 0), {"t", "u"})
    (error,) = load(local_graph, path := pipe("")).errors
    assert error.startswith(f"{path}: the file is empty")


def test_a_batch_comes_through_a_pipe(pipe):
    done = CliRunner().invoke(app, ["parse", "--batch", str(pipe('{"sql": "SELECT a FROM t"}\n'))])
    assert json.loads(done.output)["reads"] == ["t"]

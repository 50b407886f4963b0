"""The local server's files are deleted or damaged. The journal has all that they held."""

import shutil
import signal

import psutil
import pytest

from governance_assets.graph import local_server
from governance_assets.home import Home
from tests.faults.launcher import Fault
from tests.faults.story import STEPS

pytestmark = pytest.mark.slow


def tables_file(story):
    [file] = story.home.path.glob("graph/databases/*/Table_0.*.bucket")
    return file


def test_while_it_runs(undisturbed, own_server):
    (story := own_server).reach("edit")
    for harm in (
        lambda: shutil.rmtree(story.home.path / "graph"),
        lambda: tables_file(story).write_bytes(b""),
    ):
        old = story.servers()
        harm()
        story.process("cypher", "RETURN 1")
        assert story.graph() == undisturbed["log"]
        assert len(old) == len(story.servers()) == 2, "one server and its watcher"
        assert not set(old) & set(story.servers())

    psutil.Process(local_server.running(story.home).pid).parent().kill()
    shutil.rmtree(story.home.path / "graph")
    assert story.command("stop") == {"stopped": True}
    assert story.servers() == []


def test_before_it_is_recorded_and_while_it_is_stopped(undisturbed, own_server, tmp_path):
    story = own_server
    story.process(*STEPS["schema"], fault=Fault("subprocess:run", after=True), status=-signal.SIGKILL)
    unrecorded = story.servers()
    assert unrecorded
    story.reach("edit")
    assert not set(unrecorded) & set(story.servers())

    shutil.copytree(story.home.path, copy := tmp_path / "copy")
    assert not local_server.running(Home(copy))
    assert not local_server.stop(Home(copy))

    story.command("stop")
    assert story.graph() == undisturbed["log"], "whole files are opened again"
    for harm in (
        lambda: tables_file(story).write_bytes(bytes(tables_file(story).stat().st_size)),
        lambda: shutil.rmtree(story.home.path / "graph"),
    ):
        story.command("stop")
        harm()
        assert story.next_command() == undisturbed["log"]

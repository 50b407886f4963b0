"""SIGKILL while writing back. Whatever has reached another system can still be taken back."""

import signal

import pytest

from tests.faults.launcher import Fault
from tests.faults.story import DBT_FILES, STEPS, Story, dbt_files, write_dbt_project
from tests.servers.receiver import receiver

pytestmark = pytest.mark.slow
KILLED = -signal.SIGKILL


@pytest.fixture
def tagged(local_home):
    (story := Story(local_home)).command(*STEPS["schema"])
    story.command("tag", "customers.email", "pii")
    return story


def test_each_file_of_a_dbt_project_is_old_or_new(tagged, tmp_path):
    tagged.command("tag", "orders", "certified")
    export = ("export", "--format", "dbt", "--project", str(write_dbt_project(tmp_path / "shop")))
    tagged.process(*export, fault=Fault("os:replace", r"\.yml$", call=2), status=KILLED)
    left = dbt_files(tmp_path / "shop")
    assert "tags: [pii]" in left["customers.yml"]
    assert left["orders.yml"] == DBT_FILES["orders.yml"]
    assert tagged.command(*export)["changed"] == [str(tmp_path / "shop" / "models" / "orders.yml")]
    tagged.command("untag", "customers.email", "pii")
    tagged.command("untag", "orders", "certified")
    tagged.command(*export)
    assert dbt_files(tmp_path / "shop") == DBT_FILES


def test_a_script_is_recorded_before_anyone_can_run_it(tagged, tmp_path):
    export = ("export", "--format", "sql", "--dialect", "postgres", "-o", str(out := tmp_path / "tags.sql"))
    tagged.process(*export, fault=Fault("os:replace", r"tags.sql$", after=True), status=KILLED)
    assert "pii" in out.read_text()
    tagged.command("untag", "customers.email", "pii")
    tagged.command(*export)
    assert out.read_text() == 'COMMENT ON COLUMN "customers"."email" IS NULL;\n'


def test_a_classification_is_recorded_before_atlas_has_it(tagged):
    held = []

    def atlas(method, path, body):
        if method == "POST":
            held.extend(body)
        elif method == "DELETE":
            held.clear()
        return 200, {"entity": {"guid": "email", "classifications": held}}

    with receiver(atlas) as url:
        export = ("export", "--format", "atlas", "--to", url)
        tagged.process(*export, fault=Fault("requests:Session.request", "^POST", after=True), status=KILLED)
        assert [one["typeName"] for one in held] == ["pii"]
        tagged.command("untag", "customers.email", "pii")
        tagged.command(*export)
    assert held == []

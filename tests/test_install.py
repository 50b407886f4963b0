"""The product works outside its checkout, whether it comes as a wheel or from git."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a commit, so that the test holds what is about to be committed."""
    if not UV.exists():
        pytest.skip("uv is not installed beside this Python: run `make install`")
    copy = tmp_path / "repository"
    for name in ("governance_assets", "hocon_specs"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    call("git", "init", "--quiet", cwd=copy)
    call("git", "add", ".", cwd=copy)
    settings = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    call("git", *settings, "commit", "--quiet", "--message", "Test", cwd=copy)
    return copy


def test_a_wheel_and_a_git_url_install_the_same_and_run_the_demo(tmp_path, repository, local_home):
    def files(folder):
        return {file.relative_to(folder) for file in folder.rglob("*") if file.is_file()}

    call(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, repository)
    [wheel] = tmp_path.glob("*.whl")
    call(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    install = (UV, "pip", "install", "--python", tmp_path / "venv")
    call(*install, f"git+{repository.as_uri()}")
    call(*install, "--no-deps", "--target", tmp_path / "unpacked", wheel)
    [installed] = tmp_path.glob("venv/lib/*/site-packages/governance_assets")
    assert files(installed) == files(tmp_path / "unpacked" / "governance_assets")

    program, elsewhere = tmp_path / "venv" / "bin" / "governance", tmp_path / "elsewhere"
    elsewhere.mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    demo = json.loads(call(program, "demo", "--no-serve", "--json", cwd=elsewhere, env=environment))
    assert {one["status"] for one in demo["runs"]} == {"success"}
    printed = {
        (one["kind"], one["subject"])
        for rows in demo["findings"].values()
        for one in rows
        if one.get("evidence")
    }
    assert printed >= {
        ("uncatalogued_table", "sales.order_margins"),
        ("ungoverned_table", "support.callback_requests"),
        ("policy", "marketing.newsletter_audience.email"),
        ("term", "supply.suppliers.contact_email"),
    }

    call(program, "init", "mine", cwd=elsewhere, env=environment)
    checked = json.loads(call(program, "check", "--json", cwd=elsewhere / "mine", env=environment))
    assert {one["spec"] for one in checked} == {one["spec"] for one in demo["runs"]}
    # The sample has no grants, and the user is told why that spec finds nothing.
    [(spec, [problem])] = [
        (one["spec"], said) for one in checked if (said := one["errors"] + one["warnings"])
    ]
    assert (spec, "no source has brought `GRANTED`" in problem) == ("unused_grants", True)

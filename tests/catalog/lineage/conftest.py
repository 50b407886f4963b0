import json
import shlex

import pytest
from typer.testing import CliRunner

from governance_assets.cli import output
from governance_assets.cli.main import app


@pytest.fixture
def say():
    """Runs a command in this process, and returns what it printed."""

    def run(command):
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    yield run
    output.use_json(False)


@pytest.fixture
def ask(say):
    return lambda words: json.loads(say(f"--json lineage {words}"))


@pytest.fixture
def pairs(ask):
    return lambda words: {(hop["from"], hop["to"]) for hop in ask(words)}

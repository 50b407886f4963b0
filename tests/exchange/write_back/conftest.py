import shlex
import sys
from types import SimpleNamespace

import pytest

from governance_assets.cli import output
from governance_assets.cli.main import main


@pytest.fixture
def run(workshop, monkeypatch, capsys):
    """Runs a command in this process, in the workshop's folder and with the shipped specs."""
    workshop.specs.rmdir()
    monkeypatch.chdir(workshop.folder)
    monkeypatch.setattr("gc.set_threshold", lambda *limits: None)

    def command(words, *more, status=0):
        monkeypatch.setattr(sys, "argv", ["governance", *shlex.split(words), *more])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed
        return SimpleNamespace(stdout=printed.out, stderr=printed.err)

    yield command
    output.use_json(False)

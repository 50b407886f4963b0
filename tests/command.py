import json
import os
import subprocess
import sys
from pathlib import Path


class Command:
    """Runs `governance` as a user would, in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder
        self.program = str(Path(sys.executable).with_name("governance"))

    def __call__(self, *words, status=0, **environment):
        done = subprocess.run(
            [self.program, *map(str, words)],
            cwd=self.folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

"""Starts Spark's driver, passes requests to it, and leaves neither a process nor a file behind.

The driver is a child process because pyspark keeps its JVM until Python exits, takes over SIGINT, and lets
the JVM write to standard output.
"""

import json
import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast
from urllib.parse import quote

import psutil
from filelock import FileLock, Timeout

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.spark import requirements

_LOG, _LOCK = "driver.log", "in-use"
_SECONDS_TO_END = 20


class Session:
    def __init__(self, folder: Path, alias: Path) -> None:
        self.folder, self._alias = folder, alias
        self._process: subprocess.Popen[str] | None = None

    def new_path(self) -> Path:
        return self._alias / uuid.uuid4().hex[:12]

    def ask(self, request: str, **arguments: Any) -> Any:
        """Calls a method of `driver.Driver`. The first call starts Spark."""
        process = self._process = self._process or self._start()
        requests, answers = cast(IO[str], process.stdin), cast(IO[str], process.stdout)
        with suppress(BrokenPipeError):
            print(json.dumps([request, arguments], default=str), file=requests, flush=True)
        answer = json.loads(answers.readline() or '{"error": "its driver has ended"}')
        if "error" in answer:
            log = shutil.copyfile(self.folder / _LOG, self.folder.with_name("failure.log"))
            raise GovernanceError(f"Spark failed: {answer['error'].rstrip('.')}. Its log is {log}.")
        return answer["value"]

    def _start(self) -> subprocess.Popen[str]:
        requirements.require_an_answer(master := requirements.master())
        settings = {"PYSPARK_PYTHON": sys.executable}
        if requirements.is_on_this_machine(master):
            settings["SPARK_LOCAL_IP"] = "127.0.0.1"
        with (self.folder / _LOG).open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.driver", master, self.folder],
                env=settings | os.environ,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                # Ctrl-C is for this process, which then ends the driver in good order.
                start_new_session=True,
            )

    def close(self) -> None:
        if not (process := self._process):
            return
        family = []
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=_SECONDS_TO_END)
        process.kill()
        process.wait()
        for member in family:
            with suppress(psutil.Error):
                member.kill()


@contextmanager
def session(root: Path) -> Iterator[Session]:
    """Works in a folder of its own under `root`, which the workers must see at the same path."""
    with FileLock(root / "sweeping"):
        for left in (path for path in root.iterdir() if path.is_dir()):
            with suppress(Timeout, OSError), FileLock(left / _LOCK, timeout=0):
                shutil.rmtree(left, ignore_errors=True)
        (folder := root / uuid.uuid4().hex[:12]).mkdir()
        in_use = FileLock(folder / _LOCK).acquire()
    try:
        with in_use, _plainly_named(folder) as alias, closing(Session(folder, alias)) as opened:
            yield opened
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _plainly_named(folder: Path) -> Iterator[Path]:
    """Spark reads a path as a glob, and saves parts of a model under `a%20b` when it is told `a b`."""
    if quote(str(folder), safe="/@+=") == str(folder):
        yield folder
    elif requirements.is_on_this_machine(requirements.master()):
        with TemporaryDirectory(prefix="governance-spark-") as links:
            (alias := Path(links) / "features").symlink_to(folder)
            yield alias
    else:
        raise GovernanceError(
            f"a Spark cluster cannot use {folder.parent}. Move the home to a path of plain letters, "
            "digits, dots, dashes and underscores."
        )

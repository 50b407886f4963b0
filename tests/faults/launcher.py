"""Runs `governance` with a fault at a chosen call. Arguments: the fault as JSON, then the command's words."""

import errno
import json
import os
import pkgutil
import re
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, wraps
from itertools import count
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Fault:
    function: str
    """As `module:name`."""
    arguments: str = ""
    """Only calls whose arguments match this pattern count."""
    call: int = 1
    after: bool = False
    since: tuple[str, str] | None = None
    """Calls count only after one of this function, with these arguments."""
    kill: int | None = None
    """The process that gets SIGKILL. By default it is the command itself."""
    fill: str | None = None
    """Kills nothing, and makes this file take all the space that is left."""
    large: bool = False
    """Lowers the limits, so that a few rows are a load of several parts and transactions."""
    workers: bool = False
    """Has worker processes parse even a few statements."""

    def strike(self):
        if self.fill:
            fill(Path(self.fill))
            return
        victim = psutil.Process(self.kill)
        victim.send_signal(signal.SIGKILL)
        with suppress(psutil.NoSuchProcess):
            while victim.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)


def fill(ballast):
    with ballast.open("ab", buffering=0) as file:
        try:
            while True:
                file.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


def _at_call(function, pattern, number, after, action):
    module, _, path = function.partition(":")
    within, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(f"{module}:{within}")
    original, calls = getattr(owner, name), count(1)

    @wraps(original)
    def wrapped(*arguments, **options):
        texts = (os.fspath(one) for one in arguments if isinstance(one, str | Path))
        due = re.search(pattern, " ".join(texts)) and next(calls) == number
        if due and not after:
            action()
        result = original(*arguments, **options)
        if due and after:
            action()
        return result

    setattr(owner, name, wrapped)


if __name__ == "__main__":
    from governance_assets.cli.main import main
    from governance_assets.graph import batches, writer
    from governance_assets.ingest import workers

    fault = Fault(**json.loads(sys.argv.pop(1)))
    if fault.large:
        batches.TRANSACTION_CAP, batches._MESSAGE_ROWS, writer.PART_SIZE = 2, 3, 6
    if fault.workers:
        workers.LEAST_ITEMS, workers.CHUNK, os.environ[workers.VARIABLE] = 1, 1, "2"
    arm = partial(_at_call, fault.function, fault.arguments, fault.call, fault.after, fault.strike)
    if fault.since:
        _at_call(*fault.since, 1, False, arm)
    else:
        arm()
    main()

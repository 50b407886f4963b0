"""Runs the local server in the background, and ends it when it is idle or its files are harmed.

Arguments: the server's folder, then its command. Prints the server's pid and returns at once. It uses
the standard library alone, so that it stays small for as long as the server lives.

The server takes a shortened or missing file for an empty one, and would give wrong answers without a word.
So its files are sealed with a checksum when it has closed them, and only sealed files are opened again.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

DATABASES, LAST_USED, RECORD, SEAL = "databases", "last_used", "server.json", "seal"
# The server only ever adds to these. It does remove an index, when it has compacted it into another.
_RECORDS, _INDEX = (".bucket", ".dict"), "idx"


def checksum(folder: Path) -> str:
    total = 0
    for path in sorted((folder / DATABASES).glob("*/*")):
        if path.is_file():
            total = zlib.crc32(f"{path.name} {path.stat().st_size}".encode(), total)
            with path.open("rb") as file:
                while block := file.read(2**20):
                    total = zlib.crc32(block, total)
    return str(total)


def is_full(folder: Path) -> bool:
    with suppress(OSError):
        disk = shutil.disk_usage(folder)
        return disk.free < 2**20 < disk.total
    return False


def _idle_seconds(folder: Path) -> float:
    try:
        return time.time() - (folder / LAST_USED).stat().st_mtime
    except OSError:
        return float("inf")  # The home is gone.


def _is_harmed(folder: Path, sizes: dict[Path, int]) -> bool:
    """`sizes` remembers the files from one call to the next."""
    now = {}
    with suppress(FileNotFoundError):  # The folder may go while it is listed.
        for path in (folder / DATABASES).glob("*/*"):
            if path.name.endswith((*_RECORDS, _INDEX)):
                with suppress(FileNotFoundError):
                    now[path] = path.stat().st_size
    harmed = any(now[path] < size if path in now else path.suffix in _RECORDS for path, size in sizes.items())
    sizes.update(now)
    # It writes its pages some time after a commit, and tells no client if that fails.
    return harmed or is_full(folder)


def _watch(folder: Path, command: list[str]) -> None:
    limit = 60 * float(os.environ.get("GOVERNANCE_IDLE_MINUTES") or 15)
    asked: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, frame: asked.append(number))
    server = subprocess.Popen(command, stdout=sys.stderr)
    with suppress(BrokenPipeError):  # A caller that was killed must not leave the server unwatched.
        os.write(sys.stdout.fileno(), str(server.pid).encode())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Closes the pipe that the caller waits on.
    sizes: dict[Path, int] = {}
    while not (harmed := _is_harmed(folder, sizes)):
        if asked or server.poll() is not None or _idle_seconds(folder) > limit:
            break
        time.sleep(0.2)
    with suppress(OSError):
        (folder / RECORD).unlink()  # Nobody may connect to a server that is ending.
    if not harmed:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(60)
    server.kill()
    # The server removes its lock file once all is on disk.
    closed = server.wait() == 128 + signal.SIGTERM and not any((folder / DATABASES).glob("*/database.lck"))
    if closed and not _is_harmed(folder, sizes):
        with suppress(OSError):
            (folder / SEAL).write_text(checksum(folder))


if __name__ == "__main__" and os.fork() == 0:
    _watch(Path(sys.argv[1]), sys.argv[2:])

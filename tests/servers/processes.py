"""What the real servers of the tests share: their Maven artefacts, and starting and ending them."""

import hashlib
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

CACHE = Path(__file__).parents[2] / ".cache"
# Short-lived JVMs start in half the time without the optimising compiler.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class Unavailable(Exception):
    """This machine lacks something that a server needs."""


def program(name, *folders):
    found = shutil.which(name) or next(filter(None, (shutil.which(name, path=f) for f in folders)), None)
    if not found:
        raise Unavailable(f"`{name}` is not installed")
    return found


def maven_classpath(pom):
    jars = CACHE / f"{pom.parent.name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:8]}"
    CACHE.mkdir(exist_ok=True)
    # The tests run in two processes.
    with FileLock(CACHE / "maven.lock"):
        if not jars.exists():
            partial = jars.with_suffix(".partial")
            command = [program("mvn"), "-q", "-B", "-f", pom, "dependency:copy-dependencies"]
            done = subprocess.run([*command, f"-DoutputDirectory={partial}"], capture_output=True, text=True)
            if done.returncode:
                raise Unavailable(f"Maven could not fetch {pom.parent.name}: {done.stdout[-500:]}")
            partial.rename(jars)
    return f"{jars}/*"


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def listening(command, port, log, **options):
    """Runs a server until the block ends. The block starts when the port accepts connections."""
    if _accepts(port):
        raise RuntimeError(f"port {port} is in use")
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, stdin=subprocess.DEVNULL, **options)
    try:
        deadline = time.monotonic() + 240
        while not _accepts(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.2)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(40)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

"""A real Trino from conda-forge, with two catalogs in memory."""

import json
import subprocess
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass

import trino
from filelock import FileLock

from tests.servers.processes import CACHE, QUICK_JVM, Unavailable, listening, program

PACKAGE = "trino-server=434"
SETTINGS = """
coordinator=true
http-server.http.port={port}
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:{port}
node.environment=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
plugin.dir={folder}/plugin
"""
# The user `limited` may not use the catalog `system`.
RULES = {"catalogs": [{"user": "limited", "catalog": "system", "allow": "none"}, {"allow": "all"}]}


@dataclass(frozen=True)
class Trino:
    port: int

    def url(self, catalog="", user="reader"):
        return f"trino://{user}@127.0.0.1:{self.port}/{catalog}"

    def run(self, *statements, user="admin"):
        """Returns the rows of the last."""
        with closing(trino.dbapi.connect("127.0.0.1", self.port, user, max_attempts=1)) as connection:
            return [connection.cursor().execute(statement).fetchall() for statement in statements][-1]


def _installed():
    prefix = CACHE / PACKAGE.replace("=", "-")
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / "trino.lock"):
        if not (prefix / "conda-meta").exists() or not (prefix / "opt").exists():
            command = [program("micromamba"), "create", "-y", "-q", "--no-deps", "-c", "conda-forge"]
            done = subprocess.run([*command, "-p", prefix, PACKAGE], capture_output=True, text=True)
            if done.returncode:
                raise Unavailable(f"micromamba could not fetch Trino: {done.stderr[-500:]}")
    return prefix / "opt" / "trino-server"


@contextmanager
def trino_server(folder, port):
    java, home = program("java"), _installed()
    (folder / "plugin").mkdir()
    (folder / "plugin" / "memory").symlink_to(home / "plugin" / "memory")
    (folder / "etc" / "catalog").mkdir(parents=True)
    files = {
        "config.properties": SETTINGS.format(port=port, folder=folder),
        "access-control.properties": "access-control.name=file\nsecurity.config-file=etc/rules.json",
        "rules.json": json.dumps(RULES),
        "catalog/lake.properties": "connector.name=memory",
        "catalog/scratch.properties": "connector.name=memory",
    }
    for name, text in files.items():
        (folder / "etc" / name).write_text(text)
    command = [
        java,
        *QUICK_JVM.split(),
        "-Xmx1g",
        "-Djdk.attach.allowAttachSelf=true",
        "-cp",
        f"{home}/lib/*",
    ]
    command += ["-Dconfig=etc/config.properties", "io.trino.server.TrinoServer"]
    with listening(command, port, folder / "server.log", cwd=folder) as process:
        server, deadline = Trino(port), time.monotonic() + 240
        while True:
            try:
                # For some seconds after it answers, it finds no node on which to read a table.
                server.run(
                    "CREATE TABLE IF NOT EXISTS scratch.default.ready AS SELECT 1 AS n",
                    "SELECT n FROM scratch.default.ready",
                    "DROP TABLE scratch.default.ready",
                )
                break
            except (trino.exceptions.Error, trino.exceptions.HttpError):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((folder / "server.log").read_text()[-3000:]) from None
                time.sleep(0.5)
        try:
            yield server
        finally:
            process.kill()  # It holds nothing that is worth a slow shutdown.

"""The graph server that starts by itself when no Neo4j is configured: ArcadeDB, speaking Bolt."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

import psutil

from governance_assets.errors import DiskFull, GovernanceError
from governance_assets.graph.idle_watch import DATABASES, LAST_USED, RECORD, SEAL, checksum, is_full
from governance_assets.home import Home, replacing

DATABASE = "context"
# The server's own limit is a backstop that frees its threads. Clients give up earlier by themselves.
_COMMAND_TIMEOUT_MS = 600_000
_START_SECONDS, _STOP_SECONDS = 180, 90
_ARGUMENTS, _MAIN_CLASS = "java.args", "com.arcadedb.server.ArcadeDBServer"
_OPENED = ("java.util.concurrent.atomic", "java.nio.channels.spi", "java.lang")


@dataclass(frozen=True)
class LocalServer:
    pid: int
    started: float
    port: int
    password: str
    reader_password: str

    @property
    def uri(self) -> str:
        return f"bolt://127.0.0.1:{self.port}"

    def process(self) -> psutil.Process | None:
        """None once it has ended, even if another process has its pid by now."""
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if abs(process.create_time() - self.started) < 5 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def running(home: Home) -> LocalServer | None:
    folder = home.path / "graph"
    with suppress(OSError, ValueError, TypeError, psutil.Error):
        server = LocalServer(**json.loads((folder / RECORD).read_text()))
        # The copy of a home has the record too, but the server is not its own.
        if (process := server.process()) and _arguments(folder) in process.cmdline():
            return server
    return None


def keep_alive(home: Home) -> None:
    with suppress(OSError):
        (home.path / "graph" / LAST_USED).touch()


def ensure_running(home: Home) -> LocalServer:
    with home.lock("server"):
        keep_alive(home)
        if server := running(home):
            return server
        # One may be ending, or have lost its record, or have been started by a command that was killed.
        stop(home)
        folder = home.folder("graph").resolve()
        _drop_unless_sealed(folder)
        keep_alive(home)
        try:
            server = _start(folder)
            _await_start(home, server)
            with replacing(folder / RECORD) as draft:
                draft.touch(0o600)
                draft.write_text(json.dumps(asdict(server)))
        except (GovernanceError, OSError):
            discard(home)
            raise
        return server


def stop(home: Home) -> bool:
    """Ends the server, and says whether one was running."""
    if not home.exists:
        return False
    with home.lock("server"):
        found = _processes(home)
        for end in (psutil.Process.terminate, psutil.Process.kill):
            deadline = time.monotonic() + _STOP_SECONDS
            for process in _processes(home):
                with suppress(psutil.NoSuchProcess):
                    end(process)
            while any(map(_is_alive, found)) and time.monotonic() < deadline:
                time.sleep(0.05)
        return bool(found)


def discard(home: Home) -> None:
    """Ends the server and deletes its graph, which the next command makes again from the journal."""
    with home.lock("server"):
        stop(home)
        (home.path / "graph" / SEAL).unlink(missing_ok=True)
        _drop_unless_sealed(home.path / "graph")


def _arguments(folder: Path) -> str:
    return f"@{folder.resolve() / _ARGUMENTS}"


def _processes(home: Home) -> list[psutil.Process]:
    """This home's server and its watcher. Their command lines tell them, even when the files are gone."""
    ours = [_arguments(home.path / "graph"), _MAIN_CLASS]
    return [one for one in psutil.process_iter(["cmdline"]) if (one.info["cmdline"] or [])[-2:] == ours]


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _drop_unless_sealed(folder: Path) -> None:
    sealed = False
    with suppress(OSError, ValueError):
        sealed = (folder / SEAL).read_text() == checksum(folder)
    (folder / SEAL).unlink(missing_ok=True)
    if not sealed and (folder / DATABASES).exists():
        shutil.rmtree(folder / DATABASES)


def _await_start(home: Home, server: LocalServer) -> None:
    log, deadline = home.path / "graph" / "server.log", time.monotonic() + _START_SECONDS
    # The port opens before the database does, so only the log tells when the server is ready.
    while b"Server started in" not in _head(log):
        if not server.process() or time.monotonic() > deadline:
            raise _not_started(log)
        keep_alive(home)
        time.sleep(0.1)


def _not_started(log: Path) -> GovernanceError:
    if is_full(log.parent):
        return DiskFull(log.parent)
    return GovernanceError(f"The local graph server did not start; see {log}. Then run the command again.")


def _head(log: Path) -> bytes:
    with suppress(OSError), log.open("rb") as file:
        return file.read(2**20)
    return b""


def _start(folder: Path) -> LocalServer:
    package = find_spec("arcadedb_embedded")
    if not package or not package.origin:
        raise GovernanceError(
            "The local graph server is not available on this platform. "
            "Set NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD to use a Neo4j server."
        )
    wheel = Path(package.origin).parent
    port, password, reader_password = free_port(), secrets.token_hex(16), secrets.token_hex(16)
    folder.chmod(0o700)
    _write_security(folder / "config")
    # Passwords go in a file that only the user can read, since anyone can see a command line.
    arguments = folder / _ARGUMENTS
    arguments.touch(0o600)
    jars = os.pathsep.join(sorted(map(str, (wheel / "jars").glob("*.jar"))))
    options = ["-cp", jars, *_options(folder, port, password, reader_password)]
    arguments.write_text("\n".join(json.dumps(option, ensure_ascii=False) for option in options))
    java = [str(wheel / "jre" / "bin" / "java"), _arguments(folder), _MAIN_CLASS]
    watcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("idle_watch.py"))]
    with (folder / "server.log").open("wb") as log:
        started = subprocess.run(
            [*watcher, str(folder), *java],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=folder,
            start_new_session=True,
        )
    try:
        pid = int(started.stdout)
        return LocalServer(pid, psutil.Process(pid).create_time(), port, password, reader_password)
    except (ValueError, psutil.Error):
        raise _not_started(folder / "server.log") from None


def _options(folder: Path, port: int, password: str, reader_password: str) -> list[str]:
    settings = {
        "server.rootPath": folder,
        "server.rootPassword": password,
        "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
        "server.defaultDatabases": f"{DATABASE}[reader:{reader_password}:reader]",
        "server.httpIncomingHost": "127.0.0.1",
        "server.httpIncomingPort": free_port(),
        "server.mode": "development",  # Production mode hides the messages of Cypher errors.
        "bolt.host": "127.0.0.1",
        "bolt.port": port,
        "txWalFlush": 1,
        "dateTimeImplementation": "java.time.ZonedDateTime",
        "queryMaxHeapElementsAllowedPerOp": -1,
        "opencypher.loadCsv.allowFileUrls": "false",
        "opencypher.loadCsv.allowRemoteUrls": "false",
        "polyglotEngineEnabled": "false",
        "command.timeout": _COMMAND_TIMEOUT_MS,
    }
    return [
        "-Duser.timezone=UTC",
        "--enable-native-access=ALL-UNNAMED",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED),
        *(f"-Darcadedb.{key}={value}" for key, value in settings.items()),
    ]


def _write_security(config: Path) -> None:
    """A read transaction does not stop writes on this server, so analysts get a user that cannot write."""

    def group(access: list[str], records: list[str]) -> dict[str, object]:
        return {
            "access": access,
            "resultSetLimit": -1,
            "readTimeout": -1,
            "types": {"*": {"access": records}},
        }

    groups = {
        "reader": group([], ["readRecord"]),
        "admin": group(
            ["updateSecurity", "updateSchema", "updateDatabaseSettings"],
            ["createRecord", "readRecord", "updateRecord", "deleteRecord"],
        ),
    }
    # Each start has new passwords, which the server takes only when it knows no users.
    shutil.rmtree(config, ignore_errors=True)
    config.mkdir()
    (config / "server-groups.json").write_text(
        json.dumps({"version": 2, "databases": {"*": {"groups": groups}}})
    )

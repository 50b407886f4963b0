"""Runs the Dagster UI with its daemon, and reloads the specs when they are saved."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import requests

from governance_assets.compose.project import load_project
from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.orchestration.build import as_dagster_loads
from governance_assets.orchestration.instance import dagster_home, opened_instance
from governance_assets.orchestration.spec_watch import SpecWatch
from governance_assets.orchestration.workspace import HOST, LOCATION, WORKSPACE, dagster_address
from governance_assets.pipeline.project import Project

_START_SECONDS = 300
_OUTCOME = """
    ... on Error { message }
    ... on WorkspaceLocationEntry {
        locationOrLoadError { ... on PythonError { message causes { message } } }
    }
"""
_LOADED = f'{{ workspaceLocationEntryOrError(name: "{LOCATION}") {{ {_OUTCOME} }} }}'
_RELOAD = f'mutation {{ reloadRepositoryLocation(repositoryLocationName: "{LOCATION}") {{ {_OUTCOME} }} }}'


def serve(
    home: Home,
    port: int,
    ready: Callable[[str], None],
    loaded: Callable[[Project], None],
    failed: Callable[[str], None],
) -> None:
    """Serves until it is interrupted. The caller has claimed the home."""
    watch, address = SpecWatch(load_project(server=home), home), dagster_address(port)
    folder = watch.project.folder
    with opened_instance(home, serving=True):
        log = dagster_home(home) / "server.log"

    def report(query: str, read: Callable[[], Project]) -> None:
        try:
            now = read()
            if not (reason := _failure(address, query)):
                loaded(as_dagster_loads(now, home))
                return
        except GovernanceError as error:
            # The UI must not go on showing the earlier specs as if they were these.
            reason = _failure(address, query) or str(error)
        failed(f"Dagster could not load the specs, and tries again when one is saved. See {log}.\n{reason}")

    with _dagster_dev(home, folder, port, log) as process:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(address):
            if process.poll() is not None or time.monotonic() > deadline:
                raise GovernanceError(f"Dagster did not start. See {log}.")
            time.sleep(0.2)
        report(_LOADED, lambda: watch.project)
        ready(address)
        while process.poll() is None:
            time.sleep(0.3)
            if watch.has_changed():
                # An editor may save in two steps.
                time.sleep(0.1)
                report(_RELOAD, lambda: watch.reload(partial(load_project, folder, server=home)))
        raise GovernanceError(f"Dagster has ended. See {log}.")


def _failure(address: str, query: str) -> str | None:
    """Why the code location is not loaded, if it is not."""
    try:
        with _session() as session:
            answer = session.post(f"{address}/graphql", json={"query": query}, timeout=_START_SECONDS).json()
    except requests.RequestException as error:
        return f"It did not answer: {error}"
    if answer.get("errors"):
        return str(answer["errors"][0]["message"])
    [entry] = answer["data"].values()
    outcome = entry.get("locationOrLoadError") or entry
    deepest = (outcome.get("causes") or [outcome])[-1]
    return deepest.get("message", "").strip() or None


def _session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    return session


def _answers(address: str) -> bool:
    with _session() as session, suppress(requests.RequestException):
        return session.get(f"{address}/server_info", timeout=5).ok
    return False


@contextmanager
def _dagster_dev(home: Home, specs: Path, port: int, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    workspace = log.with_name("workspace.yaml")
    workspace.write_text(WORKSPACE, encoding="utf-8")
    settings = {"DAGSTER_HOME": log.parent, "GOVERNANCE_HOME": home.path, "GOVERNANCE_SPECS": specs}
    command = [sys.executable, "-m", "dagster", "dev", "-w", str(workspace), "-h", HOST, "-p", str(port)]
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            env=os.environ | {name: str(value) for name, value in settings.items()},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    """Asks Dagster to stop, and ends whatever of its process group is left."""
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        process.send_signal(signal.SIGINT)
        process.wait(30)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()

"""The Dagster instance in the home, which the commands and the UI share."""

import logging
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO, cast

import dagster as dg
from dagster._core.storage.event_log import SqliteEventLogStorage
from filelock import FileLock, Timeout

from governance_assets.errors import GovernanceError, naming_a_full_disk
from governance_assets.home import Home, replacing

UNFINISHED = [
    dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")
]
# The UI hides tags with this prefix.
_PROCESS_TAG = ".dagster/governance_process"

_SETTINGS = """\
# Written once. Edit it freely: https://docs.dagster.io/deployment/oss/dagster-yaml
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 4
run_queue:
  dequeue_interval_seconds: 1
run_monitoring:
  enabled: true
retention:
  sensor:
    purge_after_days:
      skipped: 1
"""
# Capturing a run's output would take the terminal away from the command.
_UNCAPTURED = {"module": "dagster.core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}


def dagster_home(home: Home) -> Path:
    folder = home.folder("dagster")
    if not (folder / "dagster.yaml").exists():
        with replacing(folder / "dagster.yaml") as draft:
            draft.write_text(_SETTINGS, encoding="utf-8")
    return folder


@contextmanager
def running_here(home: Home) -> Iterator[dict[str, str]]:
    """Tags for runs in this process. They name a lock, which every machine that shares the home can try."""
    lock = home.folder("locks") / f"run-{uuid.uuid4().hex}"
    try:
        with FileLock(lock):
            yield {_PROCESS_TAG: lock.name}
    finally:
        lock.unlink(missing_ok=True)


def _is_alive(home: Home, name: str) -> bool:
    lock = home.folder("locks") / Path(name).name
    with suppress(Timeout):
        with FileLock(lock, timeout=0):
            lock.unlink()
        return False
    return True


def postgres_url(instance: dg.DagsterInstance) -> str | None:
    """Where the runs are kept, if not in the home."""
    return getattr(instance.event_log_storage, "postgres_url", None)


def _opened(folder: Path, **overrides: object) -> dg.DagsterInstance:
    settings = folder / "dagster.yaml"
    # Dagster logs each attempt to reach its database.
    logging.disable(logging.WARNING)
    try:
        instance = dg.DagsterInstance.local_temp(
            str(folder), overrides={"compute_logs": _UNCAPTURED, **overrides}
        )
    except Exception as error:
        raise GovernanceError(f"{settings}: {_advice(error)}") from error
    finally:
        logging.disable(logging.NOTSET)
    # SQLAlchemy 2.1 takes psycopg 3 for a plain URL, and on that Dagster fails at a run's first event.
    if (url := postgres_url(instance)) and not url.startswith("postgresql+psycopg2://"):
        instance.dispose()
        raise GovernanceError(
            f"{settings}: Dagster needs the driver psycopg2. Start `postgres_url` with "
            "postgresql+psycopg2://, or give `postgres_db` the key `scheme: postgresql+psycopg2`."
        )
    return instance


def _advice(error: Exception) -> str:
    if "dagster_postgres" in str(error) and not find_spec("dagster_postgres"):
        return "Dagster on PostgreSQL needs an extra: pip install '.[postgres]' in the project's clone."
    if isinstance(error, dg.DagsterInvalidConfigError) and error.errors:
        said = error.errors[0].message
    else:
        said = str(error.__cause__ or error)
    lines = [line.strip() for line in said.splitlines() if line.strip()] or [type(error).__name__]
    reason = next((line for line in lines if "environment variable" in line), lines[0])
    return f"Dagster cannot open its storage: {reason.rstrip('.')}. Check this file and its database."


class _WithoutRepeats:
    """When Dagster cannot store an event, it prints the error, with its SQL, and then raises it too."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return len(text) if text.startswith("Exception while writing logger") else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _whole_or_absent(folder: Path) -> Iterator[None]:
    """Dagster takes a SQLite file with some of its tables for a whole one, so unfinished ones must go."""
    databases, creating = [folder / "history", folder / "schedules"], folder / "creating"
    if creating.exists() or not any(map(Path.exists, databases)):
        creating.touch()
        for database in databases:
            shutil.rmtree(database, ignore_errors=True)
    yield
    creating.unlink(missing_ok=True)


@contextmanager
def opened_instance(home: Home, *, serving: bool = False) -> Iterator[dg.DagsterInstance]:
    """Fails the runs whose process has gone, which would hold their places in the queue for ever.

    `serving` says that no server is running, so that the runs which one had started are gone too.
    """
    with naming_a_full_disk(folder := dagster_home(home)), home.lock("dagster"), _whole_or_absent(folder):
        instance = _opened(folder)
    with naming_a_full_disk(folder), redirect_stderr(cast(TextIO, _WithoutRepeats(sys.stderr))), instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED[2:])):
            if not _is_alive(home, run.tags[_PROCESS_TAG]) if _PROCESS_TAG in run.tags else serving:
                instance.report_run_failed(run, "The process of this run has ended.")
        yield instance


def every_instance(home: Home) -> Iterator[tuple[str, dg.DagsterInstance]]:
    """Each by the name of its storage. A home that has moved to PostgreSQL still has its SQLite files."""
    with opened_instance(home) as instance:
        yield "postgres" if (url := postgres_url(instance)) else "sqlite", instance
    if url and ((folder := dagster_home(home)) / "history").exists():
        with _opened(folder, storage={"sqlite": {"base_dir": str(folder)}}) as earlier:
            yield "sqlite", earlier


def delete_runs(instance: dg.DagsterInstance, ids: Iterable[str]) -> None:
    """Dagster itself leaves a run's captured output, and only empties its file on SQLite.

    The run's own row goes last, so that a removal which was cut short finds it again.
    """
    storage = instance.event_log_storage
    for run_id in ids:
        storage.delete_events(run_id)
        if run_id:
            shutil.rmtree(Path(instance.storage_directory(), run_id), ignore_errors=True)
        if run_id and isinstance(storage, SqliteEventLogStorage):
            for suffix in ("", "-wal", "-shm"):
                Path(storage.path_for_shard(run_id) + suffix).unlink(missing_ok=True)
        instance.run_storage.delete_run(run_id)


def has_running_specs(home: Home) -> bool:
    with opened_instance(home, serving=True) as instance:
        return bool(instance.get_runs_count(dg.RunsFilter(statuses=UNFINISHED[2:])))

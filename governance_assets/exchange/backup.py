"""A home as one zip file, and back."""

import json
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from governance_assets.errors import GovernanceError
from governance_assets.home import FOLDERS, FORMAT, MARKER, Copied, Home, replacing

VERSION = 1
_LABEL = "backup.json"
_FOLDERS = [name for name, copied in FOLDERS.items() if copied is not Copied.NEVER]


def back_up(home: Home, target: Path) -> int:
    """Returns how many files it holds. Writers wait while the journal and the sources are copied."""
    if not home.exists:
        raise GovernanceError(f"There is no home at {home.path}. Set GOVERNANCE_HOME to the one to copy.")
    if any(target.resolve().is_relative_to(home.path / name) for name in (*_FOLDERS, MARKER)):
        raise GovernanceError(f"{target} is among the home's own files. Name a file outside {home.path}.")
    with replacing(target) as draft:
        draft.touch(0o600)
        with zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as copy:
            for file, original in _steady_files(home):
                packing = zipfile.ZIP_STORED if file.suffix == ".parquet" else None
                copy.write(file, original.relative_to(home.path).as_posix(), packing)
            copy.writestr(_LABEL, json.dumps({"version": VERSION}))
            return len(copy.namelist()) - 1


def _steady_files(home: Home) -> Iterator[tuple[Path, Path]]:
    """Each file to read and the one that it stands for. Nothing changes it until the next is asked for."""
    with home.lock("lake"), home.lock("writer"):
        for name in (name for name in FOLDERS if FOLDERS[name] is Copied.WHILE_WRITERS_WAIT):
            files = sorted((home.path / name).rglob("*"))
            yield from ((file, file) for file in files if file.suffix != ".draft" and file.is_file())
    # A home of format 1 is copied as it is, with a DuckDB file for each spec.
    with home.lock("upgrade"):
        yield home.path / MARKER, home.path / MARKER
        for entry in sorted((home.path / "tables").glob("[!.]*")):
            with home.lock(f"tables-{entry.name.partition('.')[0]}"):
                files = [entry, *sorted(entry.rglob("*"))]
                yield from ((file, file) for file in files if file.suffix != ".draft" and file.is_file())
    for file in sorted((home.path / "dagster").rglob("*.db")):
        with TemporaryDirectory() as folder:
            steady = Path(folder) / file.name
            with closing(sqlite3.connect(file, 60)) as live, closing(sqlite3.connect(steady)) as copy:
                live.backup(copy)
            yield steady, file


def restore(home: Home, source: Path) -> int:
    """Returns how many files came back. All are unpacked and checked before any takes its place."""
    for name in _FOLDERS:
        if any(file.is_file() for file in (home.path / name).rglob("*")):
            raise GovernanceError(
                f"{home.path} is not empty. Set GOVERNANCE_HOME to a new folder, or run `governance reset`."
            )
    try:
        with zipfile.ZipFile(source) as copy:
            names = _checked(copy, source)
            home.path.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=home.path, prefix=".restoring-") as folder:
                for name in names:
                    # The lake's secret is private, and its raw versions are read-only.
                    mode = copy.getinfo(name).external_attr >> 16 & 0o666
                    Path(copy.extract(name, folder)).chmod(mode | 0o400)
                for name in (*_FOLDERS, MARKER):
                    if (unpacked := Path(folder) / name).exists():
                        shutil.rmtree(home.path / name, ignore_errors=True)
                        unpacked.replace(home.path / name)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError):
        raise GovernanceError(
            f"{source} is damaged, or is not what `governance backup` writes. Nothing was restored."
        ) from None
    return len(names)


def _checked(copy: zipfile.ZipFile, source: Path) -> list[str]:
    if json.loads(copy.read(_LABEL))["version"] > VERSION or json.loads(copy.read(MARKER))["format"] > FORMAT:
        raise GovernanceError(f"{source} was written by a newer version. Upgrade governance-assets.")
    names = [name for name in copy.namelist() if name != _LABEL]
    for name in names:
        parts = PurePosixPath(name).parts
        if name != MARKER and (len(parts) < 2 or parts[0] not in _FOLDERS or ".." in parts or "\\" in name):
            raise GovernanceError(f"{source} holds {name!r}, which is no file of a home. Use another backup.")
    return names

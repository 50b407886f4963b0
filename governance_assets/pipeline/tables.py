"""Every partition's tables, as `tables/<spec>/<day>/<phase>/<table>.parquet` in the home.

A phase is written to `.<phase>.new` and then renamed. The one that it replaces waits as `.<phase>.old`
meanwhile, and counts for as long as no other has its place.
"""

import json
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError, naming_a_full_disk
from governance_assets.graph.checksums import verify, write_checked
from governance_assets.home import Home, replacing, sync_folder

_PHASES = ("persist", "retrieve", "train")
_NOTE, _MODEL = "note.json", "model.json"


@dataclass(frozen=True)
class PhaseOutput:
    """What retrieve, train or persist made for one day."""

    tables: Mapping[str, pl.DataFrame]
    note: Mapping[str, Any]
    """Plain JSON: what it was made from, and how it went."""
    model: Mapping[str, Any] | None = field(default=None, repr=False)


class Tables:
    def __init__(self, home: Home) -> None:
        self._home, self._root = home, home.path / "tables"

    def path(self, spec: str) -> Path:
        return self._root / spec

    def save(self, spec: str, day: date, name: str, phase: PhaseOutput) -> None:
        """Of two runs that overlap, the one that read the graph later keeps the partition."""
        with self._locked(spec):
            if not self.has_later(spec, day, name, phase.note):
                _write(self.path(spec) / str(day), name, phase)

    def has_later(self, spec: str, day: date, name: str, note: Mapping[str, Any]) -> bool:
        """Whether the stored phase comes from a retrieve that began after the one behind `note`."""
        with suppress(GovernanceError):
            if (stored := self._note(spec, day, name)) and "read_at" in stored and "read_at" in note:
                return bool(note["read_at"][1] < stored["read_at"][1] <= time.time())
        return False

    def load(self, spec: str, day: date, name: str) -> PhaseOutput:
        with self._reading(spec, day, name) as folder:
            if folder:
                index, model = json.loads((folder / _NOTE).read_bytes()), folder / _MODEL
                tables = {table: _read(folder / f"{table}.parquet") for table in index["tables"]}
                return PhaseOutput(
                    tables, index["note"], json.loads(model.read_bytes()) if model.exists() else None
                )
        raise GovernanceError(
            f"`{spec}/{name}` has not been materialised for {day}. Run `governance run {spec} --date {day}`."
        )

    def table(self, spec: str, day: date, name: str, table: str) -> pl.DataFrame:
        """One table of a phase, without reading the others. It is empty if there is none."""
        with self._reading(spec, day, name) as folder:
            return (
                _read(file) if folder and (file := folder / f"{table}.parquet").exists() else pl.DataFrame()
            )

    def has(self, spec: str, day: date, name: str) -> bool:
        with self._reading(spec, day, name) as folder:
            return folder is not None

    def latest_notes(self, spec: str) -> tuple[date, dict[str, dict[str, Any]]] | None:
        """The newest day that has been run, and the note of each phase on it."""
        for day in reversed(self.days(spec)):
            if notes := {name: note for name in _PHASES if (note := self._note(spec, day, name))}:
                return day, notes
        return None

    def specs(self) -> list[str]:
        self.upgrade()
        return sorted(path.name for path in self._root.glob("[!.]*/"))

    def days(self, spec: str) -> list[date]:
        self.upgrade()
        return sorted(date.fromisoformat(path.name) for path in self.path(spec).glob("????-??-??/"))

    def notes(self, spec: str, name: str) -> dict[date, dict[str, Any]]:
        return {day: note for day in self.days(spec) if (note := self._note(spec, day, name))}

    def saved(self, spec: str) -> list[tuple[date, str]]:
        return [(day, name) for day in self.days(spec) for name in _PHASES if self.has(spec, day, name)]

    def remove(self, spec: str, day: date | None = None) -> None:
        with self._locked(spec):
            _discard(self.path(spec) / str(day) if day else self.path(spec))

    def finish_removals(self) -> None:
        for spec in {*self.specs(), *(path.name.split(".")[1] for path in self._root.glob(".*.gone"))}:
            with self._locked(spec):
                for path in (*self._root.glob(f".{spec}.gone"), *self.path(spec).glob(".*.gone")):
                    shutil.rmtree(path)

    def remove_leftovers(self) -> None:
        """Deletes what killed processes left."""
        self.finish_removals()
        for spec in self.specs():
            with self._locked(spec):
                for day in self.days(spec):
                    for name in _PHASES:
                        _recover(self.path(spec) / str(day), name)

    def upgrade(self) -> None:
        """Converts a home of format 1. Its DuckDB files stay until `home.json` shuts out old versions."""
        if not self._home.exists or (self._home.format > 1 and not any(self._root.glob("*.duckdb*"))):
            return
        from governance_assets.pipeline.duckdb_tables import phases_in

        with self._home.lock("upgrade"), naming_a_full_disk(self._root):
            if self._home.format == 1:
                # An older version may have run or forgotten specs since an upgrade was cut short.
                for path in list(self._root.glob("*/")):
                    shutil.rmtree(path)
            for file in sorted(self._root.glob("[!.]*.duckdb")):
                for day, name, *phase in phases_in(file):
                    if not _stored(folder := self.path(file.stem) / str(day), name):
                        _write(folder, name, PhaseOutput(*phase))
            self._home.raise_format()
            for file in sorted(self._root.glob("*.duckdb*")):
                shutil.rmtree(file) if file.is_dir() else file.unlink()

    def _note(self, spec: str, day: date, name: str) -> dict[str, Any] | None:
        with self._reading(spec, day, name) as folder:
            return dict(json.loads((folder / _NOTE).read_bytes())["note"]) if folder else None

    @contextmanager
    def _locked(self, spec: str) -> Iterator[None]:
        self._home.identity()
        self.upgrade()
        with self._home.lock(f"tables-{spec}"), naming_a_full_disk(self._root):
            yield

    @contextmanager
    def _reading(self, spec: str, day: date, name: str) -> Iterator[Path | None]:
        with self._locked(spec):
            try:
                yield _stored(self.path(spec) / str(day), name)
            except (OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError):
                raise GovernanceError(
                    f"{self.path(spec) / str(day)} is damaged. "
                    f"Delete that folder, and run `governance run {spec} --date {day}`."
                ) from None


def _stored(partition: Path, name: str) -> Path | None:
    return next(filter(Path.exists, (partition / name, partition / f".{name}.old")), None)


def _read(file: Path) -> pl.DataFrame:
    verify(file)
    return pl.read_parquet(file, glob=False, hive_partitioning=False)


def _write(partition: Path, name: str, phase: PhaseOutput) -> None:
    _recover(partition, name)
    (new := partition / f".{name}.new").mkdir(parents=True)
    try:
        for table, frame in phase.tables.items():
            with replacing(new / f"{table}.parquet") as draft:
                write_checked(draft, frame)
        index = {"tables": list(phase.tables), "note": phase.note}
        for file, content in ((_MODEL, phase.model), (_NOTE, index)):
            if content is not None:
                with replacing(new / file) as draft:
                    draft.write_text(json.dumps(content), encoding="utf-8")
        if (partition / name).exists():
            (partition / name).replace(partition / f".{name}.old")
        new.replace(partition / name)
        for folder in (partition, *partition.parents[:2]):
            sync_folder(folder)
    finally:
        _recover(partition, name)


def _recover(partition: Path, name: str) -> None:
    if (old := partition / f".{name}.old") == _stored(partition, name):
        old.replace(partition / name)
    for leftover in filter(Path.exists, (old, partition / f".{name}.new")):
        shutil.rmtree(leftover)


def _discard(folder: Path) -> None:
    """Renames it first, so that no reader meets half of it."""
    shutil.rmtree(gone := folder.with_name(f".{folder.name}.gone"), ignore_errors=True)
    if folder.exists():
        folder.replace(gone)
        shutil.rmtree(gone)

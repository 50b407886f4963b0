"""The datasets that the home keeps: a folder for each zone and name, and a Parquet file for each version."""

import re
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.facts import digest
from governance_assets.home import Home, replacing
from governance_assets.ingest.datasets import quoted
from governance_assets.ingest.datasets.dataset import literal
from governance_assets.quality.rows import HASH, ROW, Rows
from governance_assets.quality.zones import Zone

STORING_ZONES: tuple[Zone, ...] = ("raw", "trusted", "refined", "sandbox")
NAME = re.compile(r"\w[\w.-]{0,119}")


@dataclass(frozen=True)
class LakeDataset:
    lake: Path
    zone: Zone
    name: str

    def __str__(self) -> str:
        return f"{self.zone}/{self.name}"

    @property
    def folder(self) -> Path:
        """Also its name in the graph, while it is archived too."""
        return self.lake / self.zone / self.name

    @property
    def archive(self) -> Path:
        return self.lake / "archival" / self.zone / self.name

    @property
    def newest(self) -> Path | None:
        return max(versions(self.folder), default=None)

    @property
    def last_version(self) -> Path:
        """In its zone, or else in the archive."""
        return self.newest or versions(self.archive)[-1]

    def summary(self) -> dict[str, Any]:
        return {
            "dataset": str(self),
            "zone": "archival" if self.is_archived else self.zone,
            "rows": pq.read_metadata(self.last_version).num_rows,
            "versions": len(versions(self.folder) + versions(self.archive)),
            "path": str(self.last_version),
        }

    @property
    def is_archived(self) -> bool:
        return not self.newest and bool(versions(self.archive))


def versions(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*-*.parquet"))


class Lake:
    """Change it only while holding the home's lock `lake`."""

    def __init__(self, home: Home) -> None:
        self.home, self.path = home, home.path / "lake"

    def at(self, zone: Zone, name: str, remedy: str = "Rename it.") -> LakeDataset:
        if not NAME.fullmatch(name):
            raise GovernanceError(
                f"`{name}` cannot name a dataset. Use letters, digits, `_` and `-`. {remedy}"
            )
        return LakeDataset(self.path, zone, name)

    def datasets(self) -> list[LakeDataset]:
        return [
            LakeDataset(self.path, zone, name)
            for zone in STORING_ZONES
            for name in sorted(
                {
                    f.parent.name
                    for top in ("", "archival")
                    for f in (self.path / top / zone).glob("*/*.parquet")
                }
            )
        ]

    def find(self, text: str) -> LakeDataset:
        """By `zone/name`, or by a name that only one zone has."""
        held = self.datasets()
        found = [one for one in held if text.lower() in (str(one).lower(), one.name.lower())]
        if len(found) > 1:
            raise GovernanceError(
                f"`{text}` can mean {', '.join(map(str, found))}. Name one of them in full."
            )
        if not found:
            advice = did_you_mean(text, map(str, held)) or " `governance zones` lists what it holds."
            raise GovernanceError(f"The lake has no dataset `{text}`.{advice}")
        return found[0]

    @property
    def secret(self) -> str:
        """Without it, a hash of a value could be undone by trying values."""
        if not (file := self.home.folder("lake") / "secret").exists():
            with replacing(file) as draft:
                draft.touch(0o600)
                draft.write_text(secrets.token_hex(32))
        return file.read_text()

    def fingerprint(self, rows: Rows) -> str:
        """The same for the same rows in any order."""
        [summary] = rows.fetch(f"SELECT count(*), sum({HASH}) FROM {rows.relation}")
        return digest(self.secret, list(rows.columns.items()), summary)

    def store(self, stored: LakeDataset, rows: Rows, fingerprint: str) -> Path:
        """Adds a version, unless the newest holds the same. Only the raw zone keeps the earlier ones."""
        known = sorted([*versions(stored.folder), *versions(stored.archive)], key=lambda file: file.name)
        if known and known[-1].stem.endswith(fingerprint):
            return known[-1]
        number = int(known[-1].name.partition("-")[0]) + 1 if known else 1
        file = stored.folder / f"{number:06d}-{fingerprint}.parquet"
        _write(
            rows, f"SELECT {', '.join(map(quoted, rows.columns))} FROM {rows.relation} ORDER BY {ROW}", file
        )
        if stored.zone == "raw":
            file.chmod(0o444)
        else:
            for older in versions(stored.folder)[:-1]:
                older.unlink()
        return file

    def store_removed(self, stored: LakeDataset, rows: Rows, query: str, fingerprint: str) -> Path:
        """They are apart from the zone, so that nothing which reads its folder takes them for data."""
        file = self.path / "removed" / stored.zone / stored.name / f"{fingerprint}.parquet"
        if not file.exists():
            _write(rows, query, file)
        return file

    def delete(self, stored: LakeDataset) -> None:
        """Every version, the archived ones too, and the rows that were removed from them."""
        for folder in (stored.folder, stored.archive, self.path / "removed" / stored.zone / stored.name):
            if folder.exists():
                shutil.rmtree(folder)

    def move(self, stored: LakeDataset, *, to_archive: bool) -> None:
        start, end = (stored.folder, stored.archive) if to_archive else (stored.archive, stored.folder)
        end.mkdir(parents=True, exist_ok=True)
        for file in versions(start):
            file.rename(end / file.name)
        if start.is_dir() and not any(start.iterdir()):
            start.rmdir()


def _write(rows: Rows, query: str, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as draft:
        rows.connection.execute(f"COPY ({query}) TO {literal(str(draft))} (FORMAT parquet, COMPRESSION zstd)")

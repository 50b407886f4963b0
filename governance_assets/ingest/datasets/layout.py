"""Which files make which table."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from os.path import commonpath
from pathlib import Path
from urllib.parse import unquote

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.compression import suffix
from governance_assets.ingest.files.paths import expand

_SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", ".jsonl", ".ndjson", ".xlsx"})
_PARTITION = re.compile(r"([^=]+)=(.*)")
_NO_PARTITION = ("", "NULL", "__HIVE_DEFAULT_PARTITION__")
# What Spark, Hive, DuckDB, Arrow and Dask call the pieces of one table.
_PIECE = re.compile(r"part[-_.]\d+.*|data_\d+|\d+(_\d+)?|[0-9a-f]{32}(-\d+)?")


@dataclass(frozen=True)
class Piece:
    path: Path
    partition: dict[str, str | None]
    """The values that folders such as `year=2024` give to each of its rows."""


def tables_at(places: list[str], as_one_table: bool) -> dict[str, list[Piece]]:
    groups = {owner: pieces for place in places for owner, pieces in _groups(place, as_one_table).items()}
    if as_one_table:
        return {_stem(next(iter(groups))): [piece for pieces in groups.values() for piece in pieces]}
    root = Path(commonpath([owner.parent for owner in groups]))
    return dict(zip(_names(list(groups), root), groups.values(), strict=True))


def _groups(location: str, as_one_table: bool) -> dict[Path, list[Piece]]:
    """By the file or folder that names the table."""
    files = [file.absolute() for file in expand(location)]
    named = Path(location).expanduser().absolute() if location.startswith("~/") else Path(location).absolute()
    if files == [named]:
        return {named: [Piece(named, {})]}
    root = named if named.is_dir() else Path(commonpath([file.parent for file in files]))
    groups: dict[Path, list[Piece]] = defaultdict(list)
    for file in files:
        folders = file.relative_to(root).parts[:-1]
        is_bookkeeping = any(part.startswith("_") and "=" not in part for part in folders)
        if is_bookkeeping or (named.is_dir() and not _holds_rows(file)):
            continue
        marks = [_PARTITION.fullmatch(folder) for folder in folders]
        partition = {m[1]: None if m[2] in _NO_PARTITION else unquote(m[2]) for m in marks if m}
        if as_one_table:
            owner = root
        elif partition:
            owner = root.joinpath(*folders[: next(n for n, mark in enumerate(marks) if mark)])
        else:
            owner = file.parent if _PIECE.fullmatch(_stem(file)) else file
        groups[owner].append(Piece(file, partition))
    if not groups:
        raise GovernanceError(
            f"{location}: it holds no CSV or Parquet file. Name a database or any other file by itself."
        )
    return groups


def _holds_rows(file: Path) -> bool:
    return suffix(file) in _SUFFIXES or (not suffix(file) and bool(_PIECE.fullmatch(file.name)))


def _stem(path: Path) -> str:
    ending = suffix(path)
    if not ending or (path.is_dir() and ending not in _SUFFIXES):
        return path.resolve().name
    return path.name[: path.name.lower().rindex(ending)]


def _names(owners: list[Path], root: Path) -> list[str]:
    """Stems. Those that clash get their folders, and then their endings."""
    names = [_stem(owner) for owner in owners]
    for last in (_stem, lambda owner: owner.name):
        uses = Counter(name.lower() for name in names)
        names = [
            name if uses[name.lower()] == 1 else ".".join([*owner.relative_to(root).parts[:-1], last(owner)])
            for name, owner in zip(names, owners, strict=True)
        ]
    return names

"""From what a user typed to the files that it means."""

import glob
import os
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path

from governance_assets.errors import GovernanceError, did_you_mean

_LEFT_BY_SYSTEMS = frozenset({"__MACOSX", "Thumbs.db", "desktop.ini"})


def expand(pattern: str) -> list[Path]:
    """The files that a file name, a folder or a glob stands for, sorted, without hidden ones."""
    if not pattern.strip():
        raise GovernanceError("The path is empty. Name a file, a folder or a pattern such as logs/*.csv.")
    try:
        return _expand(pattern, Path(os.path.expanduser(pattern)))  # noqa: PTH111 (Path's raises on `~$a`)
    except OSError as error:
        raise unreadable(error.filename or pattern, error) from None


def _expand(pattern: str, path: Path) -> list[Path]:
    if path.is_dir():
        files, problem = set(_under(path)), "the folder holds no files. Name one that does."
    elif path.exists():
        return [path]
    elif any(mark in pattern for mark in "*?["):
        matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        shown = [match for match in matches if not is_hidden(match.name) and match.exists()]
        files = {file for match in shown for file in (_under(match) if match.is_dir() else [match])}
        problem = "no file matches this pattern. Check the folder and the ending."
    else:
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = did_you_mean(path.name, beside) or " Check the path."
        files, problem = set(), f"there is no such file or folder.{hint}"
    if not files:
        raise GovernanceError(f"{pattern}: {problem}")
    return sorted(files)


def _under(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if is_hidden(entry.name):
            continue
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():  # A link may lead back up the tree.
            yield from _under(entry)


def is_hidden(name: str) -> bool:
    """Dot files, Office's lock files, and what operating systems leave in folders."""
    return name.startswith((".", "~$")) or name in _LEFT_BY_SYSTEMS


def modified_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def modified_day(path: Path) -> date:
    return modified_at(path).date()


def unreadable(path: Path | str, error: OSError) -> GovernanceError:
    reason = (error.strerror or "it cannot be read").lower()
    return GovernanceError(f"{path}: {reason}. Check the path and its permissions.")

"""Tells whether a file has changed, without reading it."""

from pathlib import Path


def stamp(path: Path) -> str:
    """Empty for a file that is gone."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"

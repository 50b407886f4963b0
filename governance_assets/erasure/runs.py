"""Removes erased people from Dagster's run history."""

import re
import sqlite3
from contextlib import closing
from typing import Any

from governance_assets.home import Home, replacing
from governance_assets.ingest.store.suppression import Erased

# The keys of Dagster's records that hold free text. All others are its own, and must stay as they are.
_TEXTS = {"text", "message", "user_message", "description", "skip_reason"}
_OWN_TAGS = ("dagster/", ".dagster/")


def erase_from_runs(home: Home, erased: Erased) -> None:
    folder = home.path / "dagster"
    if (folder / "dagster.yaml").exists() or (folder / "history").exists():
        from governance_assets.orchestration.erasure import erase_from_instance
        from governance_assets.orchestration.instance import every_instance

        for storage, instance in every_instance(home):
            pending = home.folder("exchange") / f"erasing-from-{storage}.json"
            erase_from_instance(instance, lambda record: _scrubbed(record, erased), pending)
    for file in sorted(folder.rglob("*.db")):
        # Deleted text would stay in free pages and in the write-ahead log.
        with closing(sqlite3.connect(file, 60)) as database:
            database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".log", ".out", ".err") and file.is_file():
            old = file.read_text(encoding="utf-8", errors="replace")
            if (new := _without_lines(old, erased)) != old:
                with replacing(file) as draft:
                    draft.write_text(new, encoding="utf-8")


def _scrubbed(value: Any, erased: Erased, key: str = "") -> Any:
    match value:
        case dict() if key == "tags":
            return {
                tag: one if tag.startswith(_OWN_TAGS) else erased.within(one) for tag, one in value.items()
            }
        case dict():
            return {name: _scrubbed(item, erased, name) for name, item in value.items()}
        case list():
            return [_scrubbed(item, erased, key) for item in value]
        case str() if key == "md_str":
            return _without_lines(value, erased)
        case str() if key in _TEXTS:
            return erased.scrubbed(value)
    return value


def _without_lines(text: str, erased: Erased) -> str:
    """A preview is a Markdown table, with its underscores escaped."""
    lines = ((line, re.sub(r"\\(.)", r"\1", line)) for line in text.split("\n"))
    return "\n".join(line for line, plain in lines if erased.scrubbed(plain) == plain)

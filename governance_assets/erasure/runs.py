"""Removes erased people from Dagster's run history. Its API cannot edit events, so this uses SQL."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from governance_assets.home import Home, replacing
from governance_assets.ingest.store.suppression import Erased

# The keys of Dagster's records that hold free text. All others are its own, and must stay as they are.
_TEXTS = {"text", "message", "user_message", "description", "skip_reason"}
_RECORDS = (
    ("event_logs", "event"),
    ("asset_keys", "last_materialization"),
    ("asset_check_executions", "evaluation_event"),
    ("job_ticks", "tick_body"),
    ("bulk_actions", "body"),
)


def erase_from_runs(home: Home, erased: Erased) -> None:
    folder = home.path / "dagster"
    for file in sorted(folder.rglob("*.db")):
        _scrub_sqlite(file, erased)
    if (folder / "dagster.yaml").exists():
        from governance_assets.orchestration.instance import opened_instance, postgres_url

        with opened_instance(home) as instance:
            if url := postgres_url(instance):
                _scrub_postgres(url.replace("+psycopg2", "", 1), erased)
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".log", ".out", ".err") and file.is_file():
            old = file.read_text(encoding="utf-8", errors="replace")
            if (new := _without_lines(old, erased)) != old:
                with replacing(file) as draft:
                    draft.write_text(new, encoding="utf-8")


def _scrub_sqlite(file: Path, erased: Erased) -> None:
    columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    with closing(sqlite3.connect(file, 60)) as database:
        for table, column in database.execute(columns).fetchall():
            records = f'SELECT rowid, "{column}" FROM "{table}" WHERE "{column}" LIKE \'{{"%\''
            for row, text in database.execute(records).fetchall():
                if (new := _scrubbed(old := json.loads(text), erased)) != old:
                    database.execute(
                        f'UPDATE "{table}" SET "{column}" = ? WHERE rowid = ?', [json.dumps(new), row]
                    )
        database.commit()
        # The old text would stay in free pages and in the write-ahead log.
        database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def _scrub_postgres(url: str, erased: Erased) -> None:
    """The database may hold other tables, so only those of Dagster's that have free text are read."""
    import psycopg

    with psycopg.connect(url) as database:
        for table, column in _RECORDS:
            with database.cursor("records") as records:
                records.execute(f"SELECT id, {column} FROM {table} WHERE {column} LIKE '{{%'")
                for row, text in records:
                    if (new := _scrubbed(old := json.loads(text), erased)) != old:
                        database.execute(
                            f"UPDATE {table} SET {column} = %s WHERE id = %s", [json.dumps(new), row]
                        )


def _scrubbed(value: Any, erased: Erased, key: str = "") -> Any:
    match value:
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

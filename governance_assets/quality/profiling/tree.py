"""What has been profiled, from sources to tables, with counts. It shows no values."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from governance_assets.errors import did_you_mean
from governance_assets.graph.model import UnknownName
from governance_assets.home import Home
from governance_assets.ingest.store.profile_file import ProfileFile


@dataclass(frozen=True)
class ProfiledSource:
    source: str
    profiled_at: datetime
    tables: int
    rows: int
    schemas: dict[str, int]
    """How many tables each has. Those of files are under the empty name."""


@dataclass(frozen=True)
class ProfiledTable:
    name: str
    uid: str
    rows: int
    columns: int
    suspected_defaults: int
    primary_key: list[str]


_SCHEMA = r"regexp_extract(table_name, '^(.*)\.', 1)"


def profiled_sources(home: Home) -> list[ProfiledSource]:
    query = f"""
        SELECT source, max(profiled_at), count(*), sum(rows), histogram({_SCHEMA})
        FROM latest_tables GROUP BY source ORDER BY source"""
    with ProfileFile(home).reading() as connection:
        rows = connection.execute(query).fetchall()
    return [ProfiledSource(source, at.replace(tzinfo=UTC), *counts) for source, at, *counts in rows]


def profiled_tables(
    home: Home, source: str, schema: str | None = None, *, offset: int = 0, limit: int = 50
) -> tuple[list[ProfiledTable], int]:
    """One page, by name, and how many there are."""
    chosen = f"FROM latest_tables WHERE source = $source AND coalesce({_SCHEMA} = $schema, true)"
    query = f"""
        WITH page AS ({chosen} ORDER BY table_name LIMIT $limit OFFSET $offset)
        SELECT table_name, page.uid, page.rows, count(column_name), count(default_rows), primary_key
        FROM page LEFT JOIN columns USING (source, profiled_at, table_name) GROUP BY ALL ORDER BY 1"""
    given = {"source": source, "schema": schema}
    with ProfileFile(home).reading() as connection:
        known = [name for (name,) in connection.execute("SELECT DISTINCT source FROM tables").fetchall()]
        if source not in known:
            advice = did_you_mean(source, known) or " `governance profile PATH` makes one."
            raise UnknownName(f"There is no profile of `{source}`.{advice}")
        [(total,)] = connection.execute(f"SELECT count(*) {chosen}", given).fetchall()
        rows = connection.execute(query, given | {"limit": limit, "offset": offset}).fetchall()
    return [ProfiledTable(*row) for row in rows], total


def uids_by_name(home: Home, sources: list[str]) -> dict[tuple[str, str], str]:
    """The uid of each table of these sources, by its source and its name there."""
    query = "SELECT source, table_name, uid FROM latest_tables WHERE source IN ?"
    with ProfileFile(home).reading() as connection:
        return {(source, name): uid for source, name, uid in connection.execute(query, [sources]).fetchall()}


def foreign_keys_of(home: Home, source: str, tables: list[str]) -> list[dict[str, Any]]:
    """Those that start or end in one of the tables, surest first."""
    query = """
        SELECT table_name, columns, ref_table, ref_columns FROM latest_foreign_keys
        WHERE source = $source AND (table_name IN $tables OR ref_table IN $tables)
        ORDER BY confidence DESC, 1, 2"""
    with ProfileFile(home).reading() as connection:
        rows = connection.execute(query, {"source": source, "tables": tables}).fetchall()
    return [dict(zip(("table", "columns", "ref_table", "ref_columns"), row, strict=True)) for row in rows]

"""Keeps a profiled table apart from another source's table of the same name.

The table that was profiled first keeps its name, so nothing that stewards said of it moves.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath

import duckdb

from governance_assets.graph.facts import digest
from governance_assets.ingest.store.profile_file import KIND
from governance_assets.quality.profiling import store
from governance_assets.quality.profiling.names import table_name
from governance_assets.quality.profiling.report import Profile, TableProfile
from governance_assets.sql.names import TableName, loosely, name_key

_STORED = """
    SELECT source, table_name, uid, location, max(profiled_at), min(profiled_at) AS since FROM tables
    SEMI JOIN latest_tables USING (source, table_name, uid) GROUP BY source, table_name, uid, location
    ORDER BY since, source"""
_AROUND_ADDRESS = re.compile(r"^\w+://(?:[^/]*@)?|\?.*")
_DATA_FILE = re.compile(r"files-[0-9a-f]{8}|.*(?:[*?].*|\.(?:csv|tsv|txt|parquet|jsonl?|xlsx?)(?:\.\w+)?)")


@dataclass(frozen=True)
class _Stored:
    source: str
    name: str
    uid: str
    location: str
    at: datetime


def kept_apart(connection: duckdb.DuckDBPyConnection, profile: Profile, *, is_database: bool) -> Profile:
    """A name that means another source's table gets this source before it, as in `west/customer`."""
    stored: dict[str, list[_Stored]] = defaultdict(list)
    for row in connection.execute(_STORED).fetchall():
        stored[TableName.from_uid(row[2]).last_part.rpartition("/")[2]].append(_Stored(*row[:5]))
    tables, renamed = [], []
    for table in profile.tables:
        alike = stored[TableName.from_uid(table.uid).last_part.rpartition("/")[2]]
        tables.append(new := replace(table, uid=_uid_of(connection, profile, table, alike, is_database)))
        renamed += [str(table_name(new))] * (new.uid != table.uid)
    if not renamed:
        return profile
    note = (
        f"Other profiles have different tables of the same names, so these are {', '.join(renamed[:5])}"
        f"{', ...' * (len(renamed) > 5)}. To replace an earlier profile instead, name it with --source."
    )
    return replace(profile, tables=tables, notes=[*profile.notes, note])


def _uid_of(
    connection: duckdb.DuckDBPyConnection,
    profile: Profile,
    table: TableProfile,
    alike: Sequence[_Stored],
    is_database: bool,
) -> str:
    name = TableName.from_uid(table.uid)
    own = next((one for one in alike if (one.source, one.name) == (profile.source, table.name)), None)
    if own and own.uid != table.uid and _unprefixed(own.uid) == _unprefixed(table.uid):
        return own.uid
    earlier = alike[: alike.index(own)] if own and own.uid == table.uid else alike
    others = [one for one in earlier if one.source != profile.source]
    holders = [one for one in others if _means(name, TableName.from_uid(one.uid), is_database)]
    if not holders or any(_is_same(connection, profile, table, one) for one in holders):
        return table.uid
    for one in others:
        if _unprefixed(one.uid) == _unprefixed(table.uid) and _is_same(connection, profile, table, one):
            return one.uid
    # Names are matched from their ends, so the part that differs must be one that both have.
    at = -min(len(name.keys), *(len(TableName.from_uid(one.uid).keys) for one in holders))

    def with_prefix(prefix: str) -> str:
        keys = list(name.keys)
        keys[at] = name_key(f"{prefix}/{name.parts[at]}")
        return "table:" + ".".join(keys)

    uid = with_prefix(prefix := _prefix(profile.source))
    return with_prefix(f"{prefix}_{digest(profile.source)[:6]}") if any(o.uid == uid for o in alike) else uid


def _means(name: TableName, other: TableName, is_database: bool) -> bool:
    """Whether name resolution would take them for one table. A file's schema sets it apart."""
    pairs = zip(reversed(name.keys), reversed(other.keys), strict=False)
    agree = all(loosely(a) == loosely(b) for a, b in pairs)
    return agree and (is_database or len(name.keys) <= len(other.keys))


def _is_same(
    connection: duckdb.DuckDBPyConnection, profile: Profile, table: TableProfile, other: _Stored
) -> bool:
    """From the same place; or a copy of the same rows; or, if less qualified, an export of its columns."""
    if _place(profile.location) == _place(other.location):
        return True
    theirs = store.load(connection, other.source, other.at, other.name).tables[0]
    if {c.name.lower() for c in table.columns} != {c.name.lower() for c in theirs.columns}:
        return False
    if len(TableName.from_uid(table.uid).keys) != len(TableName.from_uid(other.uid).keys):
        return True
    columns = {column.name.lower(): column for column in theirs.columns}
    pairs = [(column, columns[column.name.lower()]) for column in table.columns]
    shown = [(a, b) for a, b in pairs if not a.withheld and not b.withheld]
    return (
        table.rows == theirs.rows
        # Any two counters are equal, so where values are withheld, something else must show the likeness.
        and (len(shown) == len(pairs) or any(not isinstance(a.min, int | None) for a, _ in shown))
        and all(
            (a.nulls, a.distinct, a.mean_length) == (b.nulls, b.distinct, b.mean_length) for a, b in pairs
        )
        and all((a.min, a.max, a.top_values) == (b.min, b.max, b.top_values) for a, b in shown)
    )


def _place(location: str) -> str:
    """A server's database whoever logs in, a database's file, or the folder of data files."""
    if "://" in location:
        return _AROUND_ADDRESS.sub("", location)
    path = PurePosixPath(location)
    return str(path.parent if _DATA_FILE.fullmatch(path.name.lower()) else path)


def _prefix(source: str) -> str:
    text = _AROUND_ADDRESS.sub("", source.removeprefix(f"{KIND}:"))
    return re.sub(r"[^\w/-]+", "_", text.lower()).strip("_/") or KIND


def _unprefixed(uid: str) -> list[str]:
    return [loosely(key).rpartition("/")[2] for key in TableName.from_uid(uid).keys]

"""The profile browser: from schemas to tables to columns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, Request, Response

from governance_assets.graph.model import UnknownName
from governance_assets.home import Home
from governance_assets.ingest.files.stamps import stamp
from governance_assets.ingest.store.load_history import loads
from governance_assets.ingest.store.profile_file import KIND, ProfileFile
from governance_assets.quality.profiling.browse import table_profile
from governance_assets.quality.profiling.tree import (
    ProfiledTable,
    foreign_keys_of,
    profiled_sources,
    profiled_tables,
    uids_by_name,
)
from governance_assets.web.pages.addresses import address
from governance_assets.web.pages.formatting import percent
from governance_assets.web.pages.paging import Paged, PageNumber, paged
from governance_assets.web.pages.picture import MOST_BOXES, Arrow, Box, Picture, Row
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

_A_PAGE = 50
_SAYS_NOTHING = {
    "csv",
    "tsv",
    "json",
    "parquet",
    "data",
    "files",
    "tables",
    "export",
    "exports",
    "out",
    "raw",
    "rows",
}

router = APIRouter()

_Found = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class _Schema:
    source: str
    name: str
    folder: str = field(default="", compare=False)

    @property
    def title(self) -> str:
        """Files are in no schema, so their source stands in."""
        return self.name or self.folder or self.source.removeprefix(f"{KIND}:")

    def tables(self, home: Home, page: int) -> Paged[ProfiledTable]:
        return _tables(home, stamp(ProfileFile(home).path), self, page)


# The tree beside every page changes only when the file of profiles is replaced, which its stamp shows.
@lru_cache(maxsize=4)
def _schemas(home: Home, version: str) -> dict[_Schema, int]:
    """A folder called `csv` goes by its parent's name too."""
    folders = {
        load["source"]: "/".join(PurePath(load["path"]).parts[-2:])
        for load in loads(home)
        if load["source"].removeprefix(f"{KIND}:").lower() in _SAYS_NOTHING
    }
    return {
        _Schema(one.source, name, folders.get(one.source, "")): count
        for one in profiled_sources(home)
        for name, count in one.schemas.items()
    }


@lru_cache(maxsize=256)
def _tables(home: Home, version: str, schema: _Schema, page: int) -> Paged[ProfiledTable]:
    offset = (page - 1) * _A_PAGE
    found, total = profiled_tables(home, schema.source, schema.name, offset=offset, limit=_A_PAGE)
    return Paged(found, total, page, _A_PAGE)


@router.get("/profiles")
def profiles(
    request: Request,
    now: Now,
    source: str = "",
    schema: str = "",
    table: str = "",
    column: str = "",
    page: PageNumber = 1,
) -> Response:
    schemas = _schemas(now.home, stamp(ProfileFile(now.home).path))
    if table:
        return _of_table(request, now, schemas, source, table, column, page)
    if not schemas:
        return render(request, "profiles", schemas=schemas)
    asked = _Schema(source, schema)
    chosen = next((one for one in schemas if one == asked or not source), asked)
    tables = chosen.tables(now.home, page)
    keys = foreign_keys_of(now.home, chosen.source, [one.name for one in tables.items])
    picture = _join_picture(now.home, chosen.source, keys)
    return render(request, "profiles", schemas=schemas, schema=chosen, tables=tables, picture=picture)


def _of_table(
    request: Request, now: Now, schemas: dict[_Schema, int], source: str, table: str, column: str, page: int
) -> Response:
    # The graph may know a profiled table by a fuller name, and so by another uid.
    name = table if now.names.get(table) else table.removeprefix("table:")
    if not (profile := table_profile(now.home, name, now.model, source=source)):
        raise UnknownName(f"`{table}` has not been profiled. `governance profile PATH_OR_URL` does that.")
    chosen = next((one for one in profile["columns"] if one["name"] == column), None)
    if column and not chosen:
        raise UnknownName(f"The profile of `{profile['name']}` has no column `{column}`.")
    schema = _Schema(profile["source"], profile["name"].rpartition(".")[0])
    return render(
        request,
        "profile_column" if chosen else "profile_table",
        schemas=schemas,
        schema=schema,
        tables=schema.tables(now.home, 1),
        profile=profile,
        columns=paged(profile["columns"], page, _A_PAGE),
        column=chosen,
        picture=None
        if chosen
        else _join_picture(
            now.home, schema.source, profile["foreign_keys"], profile["join_paths"], profile["name"]
        ),
    )


def _join_picture(
    home: Home, source: str, foreign_keys: _Found, join_paths: _Found = (), current: str | None = None
) -> Picture:
    """Foreign keys and shared values. Of two joins between the same columns, the first is drawn."""
    joins = [
        (
            (source, key["table"], ", ".join(key["columns"])),
            (source, key["ref_table"], ", ".join(key["ref_columns"])),
            "",
        )
        for key in foreign_keys
    ]
    for path in join_paths:
        own = (source, path["table"], path["column"])
        other = (path["other_source"], path["other_table"], path["other_column"])
        start, end = (own, other) if path["in_other"] >= path["of_other"] else (other, own)
        joins.append((start, end, f"{percent(path['resemblance'])} like {end[1]}.{end[2]}"))
    notes: dict[tuple[str, str, str], str] = {}
    for start, _, note in joins:
        notes.setdefault(start, note)
    columns: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for of, table, name in (end for join in joins for end in join[:2]):
        columns[of, table][name] = None
    uids = uids_by_name(home, sorted({of for of, _ in columns})) if columns else {}
    boxes, arrows = {}, dict[frozenset[tuple[str, str, str]], Arrow]()
    for of, table in list(columns)[:MOST_BOXES]:
        to = address("/profiles", table=uids.get((of, table), table), source=of)
        rows = [
            Row(repr((of, table, name)), name, to, note=notes.get((of, table, name), ""))
            for name in columns[of, table]
        ]
        title = f"{table} ({of.removeprefix(f'{KIND}:')})" if of != source else table
        is_current = (of, table) == (source, current)
        boxes[of, table] = Box(Row(repr((of, table)), title, to, is_current=is_current), rows)
    for start, end, _ in joins:
        if start[:2] in boxes and end[:2] in boxes and start != end:
            arrows.setdefault(frozenset((start, end)), Arrow(repr(start), repr(end)))
    return Picture(list(boxes.values()), list(arrows.values()), len(columns) - len(boxes))

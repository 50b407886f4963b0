"""Profiles, and quality by zone."""

from datetime import date, datetime
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from governance_assets.quality.measurements import quality_by_zone
from governance_assets.quality.profiling.browse import table_profile
from governance_assets.quality.profiling.report import ColumnProfile, JoinPath
from governance_assets.quality.profiling.structure.results import ForeignKey, SimilarText
from governance_assets.quality.profiling.tree import (
    ProfiledSource,
    ProfiledTable,
    profiled_sources,
    profiled_tables,
)
from governance_assets.web.api.shapes import Name, Page, Paged
from governance_assets.web.services import Now

router = APIRouter(tags=["profiles and quality"])


class Dependency(BaseModel):
    lhs: list[str]
    rhs: str


class Profile(BaseModel, extra="allow"):
    name: str
    uid: str
    source: str
    profiled_at: datetime
    rows: int
    columns: list[ColumnProfile]
    primary_key: list[str]
    keys: list[list[str]]
    dependencies: list[Dependency]
    foreign_keys: list[ForeignKey]
    join_paths: list[JoinPath]
    similar_text: list[SimilarText]
    changes: list[str]
    history: list[dict[str, Any]]


class Requirement(BaseModel):
    requirement: str
    percent: float | None
    passed: bool | None
    remark: str | None


class DayOfQuality(BaseModel):
    day: date | None
    percent: float | None


class Quality(DayOfQuality, extra="allow"):
    zone: str
    context: str
    dataset: str
    uid: str
    rows: int | None
    passed: bool | None
    requirements: list[Requirement]
    history: list[DayOfQuality]


@router.get("/profiles", response_model=Page[ProfiledSource])
def profiled(now: Now, window: Paged) -> object:
    """The sources that have a profile, with their schemas."""
    return window.page(profiled_sources(now.home))


@router.get("/profiles/tables", response_model=Page[ProfiledTable])
def tables(now: Now, source: str, window: Paged, schema: str | None = None) -> object:
    """The tables in a source's latest profile."""
    return window.page(*profiled_tables(now.home, source, schema, offset=window.offset, limit=window.limit))


@router.get("/asset/profile", response_model=Profile)
def profile(now: Now, name: Name) -> object:
    """A table's latest profile. The values of sensitive columns are withheld."""
    if not (found := table_profile(now.home, name, now.model)):
        raise HTTPException(404, f"`{name}` has no profile. `governance profile PATH_OR_URL` makes one.")
    return found


@router.get("/asset/quality", response_model=list[Quality])
def quality(now: Now, name: Name) -> object:
    """The latest measures of a table or file, and of its copies in each zone."""
    return quality_by_zone(now.model, name)

"""The stored form of an OpenLineage event, without literals and secrets."""

from collections.abc import Iterable, Iterator
from datetime import datetime

import polars as pl
from pydantic import BaseModel

from governance_assets.graph.facts import digest
from governance_assets.ingest.store.source_store import EVENTS


class Field(BaseModel):
    type: str | None = None
    description: str | None = None
    position: int | None = None
    tags: list[str] = []


class Dataset(BaseModel):
    """A table, a file or a topic."""

    table: str | None = None
    """The table's uid as written, if it is one."""
    name: str
    properties: dict[str, str | int] = {}
    created_at: datetime | None = None
    fields: dict[str, Field] = {}
    tags: list[str] = []
    owners: list[str] = []


class Access(BaseModel):
    """A run's reading or writing of one dataset."""

    change: str | None = None
    metrics: dict[str, int | float] = {}


class Flow(BaseModel):
    """From a dataset or its field into another."""

    source: str
    source_field: str | None = None
    target: str
    target_field: str | None = None
    transformation: str | None = None
    expression: str | None = None
    masking: bool = False


class Job(BaseModel):
    namespace: str
    name: str
    properties: dict[str, str] = {}
    tags: list[str] = []
    owners: list[str] = []


class Run(BaseModel):
    id: str
    state: str
    properties: dict[str, str] = {}
    nominal_start: datetime | None = None
    nominal_end: datetime | None = None
    configuration: dict[str, str] = {}
    metrics: dict[str, int | float] = {}
    parent: str | None = None
    parent_job: Job | None = None


class Sql(BaseModel, frozen=True):
    text: str
    fingerprint: str
    parsed: str
    context: tuple[str, str, str]


class Event(BaseModel):
    at: datetime
    job: Job | None = None
    run: Run | None = None
    sql: Sql | None = None
    datasets: dict[str, Dataset] = {}
    """By address, which is how the fields below refer to them."""
    inputs: dict[str, Access] = {}
    outputs: dict[str, Access] = {}
    flows: list[Flow] = []


def event_rows(events: Iterable[Event]) -> pl.DataFrame:
    contents = [event.model_dump_json(exclude_defaults=True) for event in events]
    return pl.DataFrame([[digest(content) for content in contents], contents], schema=EVENTS, orient="col")


def events_in(rows: pl.LazyFrame) -> Iterator[Event]:
    """Each event once, in an order that does not depend on how they arrived."""
    return map(Event.model_validate_json, rows.unique("event").sort("event").collect()["content"])

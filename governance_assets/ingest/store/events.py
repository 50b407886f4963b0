"""The stored form of an OpenLineage event, without literals and secrets."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import polars as pl
from pydantic import BaseModel

from governance_assets.graph.facts import digest
from governance_assets.ingest.store.source_store import EVENTS

# Of events at one moment, the later in this list is taken as the later.
STATES = ("START", "RUNNING", "OTHER", "COMPLETE", "ABORT", "FAIL")
# What differs from one run of a job to the next.
_OF_ONE_RUN: dict[str, Any] = {
    "at": True,
    "run": {"id", "parent", "properties", "nominal_start", "nominal_end", "configuration", "metrics"},
    "inputs": {"__all__": {"metrics"}},
    "outputs": {"__all__": {"metrics"}},
    "datasets": {"__all__": {"created_at": True, "properties": {"version"}}},
}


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

    @property
    def state(self) -> str:
        return self.run.state if self.run else "OTHER"


def event_rows(events: Iterable[Event]) -> pl.DataFrame:
    return pl.DataFrame(list(map(_row, events)), schema=EVENTS, orient="row")


def _row(event: Event) -> tuple[object, ...]:
    content, run = event.model_dump_json(exclude_defaults=True), event.run
    given = [(one.created_at is None, "version" in one.properties) for one in event.datasets.values()]
    shape = digest(event.model_dump_json(exclude_defaults=True, exclude=_OF_ONE_RUN), given)
    state = STATES.index(event.state)
    return digest(content), content, run and run.id, run and run.parent, event.at, state, int(shape, 16)


def events_in(rows: pl.LazyFrame) -> Iterator[Event]:
    """Each event once, in an order that does not depend on how they arrived."""
    contents = rows.select("event", "content").collect(engine="streaming").unique("event").sort("event")
    return map(Event.model_validate_json, contents["content"])

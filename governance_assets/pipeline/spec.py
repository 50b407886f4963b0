"""A whole spec, and the schedule on which it runs."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Self
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from pydantic import Field, field_validator, model_validator

from governance_assets.config import DAYS, ConfigModel, Keys, Names, fail_at
from governance_assets.errors import did_you_mean
from governance_assets.pipeline.persist.config import Persist
from governance_assets.pipeline.retrieve.config import PHASE_TABLES, Retrieve
from governance_assets.pipeline.stages.stage import Stage
from governance_assets.pipeline.train import Train

_SHORTHANDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


class Schedule(ConfigModel):
    """Runs today's partition, with all that it depends on, while `governance serve` runs."""

    cron: str
    """Minute, hour, day of the month, month and day of the week; or `"@daily"` and its like."""
    timezone: str = "UTC"
    """The zone in which `cron` is read. Partitions are always UTC days."""
    enabled: bool = True
    """Whether the schedule starts switched on."""
    job: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_]+$")
    """Specs that name the same job and time share [one run](dagster.md#schedules), each running once."""
    only_if_stale: bool = False
    """For a pipeline: launch no run while [its results for the day are current](dagster.md#schedules)."""

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        cron = " ".join(_SHORTHANDS.get(cron.strip(), cron).split())
        try:
            if len(cron.split()) != 5:
                raise CronSimError("It needs five fields")
            next(CronSim(cron, datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            raise ValueError(
                f'{str(error) or "It never falls due"}. Write it like "0 3 * * *", for 03:00.'
            ) from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, zone: str) -> str:
        if zone != "UTC" and zone not in (zones := available_timezones()):
            raise ValueError(f"there is no time zone `{zone}`.{did_you_mean(zone, zones)}")
        return zone


class Spec(ConfigModel):
    """One file in the specs folder. Its stem names the spec."""

    description: str | None = None
    """What the results are. Dagster shows it."""
    schedule: Schedule | None = None
    """When to run."""
    window: Annotated[int, DAYS, Field(ge=1, le=36_500)] | None = None
    """How many days `$start` and `$end` span, ending with the partition's day. By default, all history."""
    depends_on: Names | None = None
    """The specs that run first, in place of those whose labels and edge types this one reads."""
    provides: str | None = None
    """What `result` holds, as a [request](compose.md#reuse) whose variables are its columns."""
    retrieve: Retrieve
    """What to read."""
    train: Train = Train()
    """What to learn from it."""
    persist: Persist = Persist()
    """What to keep."""

    @model_validator(mode="after")
    def _persists_tables_that_exist(self) -> Self:
        known = [*PHASE_TABLES, *self.retrieve.queries]
        for part in ("nodes", "edges", "properties"):
            for place, item in enumerate(getattr(self.persist.graph, part)):
                if item.table not in known:
                    advice = did_you_mean(item.table, known) or f" Choose from: {', '.join(known)}."
                    fail_at(("persist", "graph", part, place, "table"), f"no table `{item.table}`.{advice}")
        return self

    def stages(self) -> Iterator[tuple[Keys, Stage]]:
        lists: dict[Keys, list[Stage]] = {
            **{
                ("retrieve", "queries", name, "stages"): q.stages for name, q in self.retrieve.queries.items()
            },
            ("retrieve", "stages"): self.retrieve.stages,
            ("train", "before"): self.train.before,
            ("train", "after"): self.train.after,
        }
        return (
            ((*keys, place), stage) for keys, stages in lists.items() for place, stage in enumerate(stages)
        )

    def cypher_queries(self) -> Iterator[tuple[Keys, str]]:
        """Every query on the graph, with the keys at which it is written."""
        for name, query in self.retrieve.queries.items():
            if query.cypher:
                yield ("retrieve", "queries", name, "cypher"), query.cypher
        for keys, stage in self.stages():
            yield from (((*keys, "cypher"), query) for query in stage.cypher_queries())

"""The `quality` block of a spec."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from governance_assets.config import ConfigModel, fail_at
from governance_assets.errors import GovernanceError
from governance_assets.quality.assessment import ALL
from governance_assets.quality.requirements.registry import REQUIREMENTS
from governance_assets.quality.requirements.requirement import Requirement
from governance_assets.quality.source import Source
from governance_assets.quality.zones import Zone, check_promotion, zone_of_improved

Mask = Literal["hash", "redact", "drop"]


class DatasetConfig(Source):
    """The dataset to assess: at a `path`, or `stored` in the lake."""

    stored: str | None = None
    """The name of a dataset that the lake holds in the spec's `zone`."""

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        if bool(self.path) == bool(self.stored):
            fail_at("path", "give either `path`, or `stored` for a dataset in the lake.")
        return self


class Context(ConfigModel):
    """A zone, and what a dataset must meet there."""

    zone: Zone
    """The zone."""
    requirements: list[Annotated[Requirement, REQUIREMENTS]] = Field(default_factory=list)
    """What the rows must satisfy."""
    improve: bool = False
    """Write a new dataset of the rows that satisfy all the requirements, and measure that too."""

    @field_validator("requirements")
    @classmethod
    def _named_apart(cls, requirements: list[Requirement]) -> list[Requirement]:
        taken = {ALL}
        for place, one in enumerate(requirements):
            if one.name in taken:
                fail_at((place, "name"), f"`{one.name}` is taken. Choose another name.")
            taken.add(one.name or ALL)
        return requirements

    @property
    def titled(self) -> dict[str, Requirement]:
        """A title that repeats gets a number."""
        found: dict[str, Requirement] = {}
        for one in self.requirements:
            titles = (one.title, *(f"{one.title} {n}" for n in range(2, len(self.requirements) + 1)))
            found[next(title for title in titles if title not in found)] = one
        return found


class Quality(Context):
    """A dataset, the zone that it is in, what it must meet there, and where it goes next."""

    dataset: DatasetConfig
    """The rows."""
    mask: dict[str, Mask] = Field(default_factory=dict)
    """In the landing zone, the columns to mask once the rows are checked, such as `{ email = hash }`."""
    promote: list[Context] = Field(default_factory=list)
    """The zones that it enters next, in order, each only if it passes that zone's requirements."""
    archive: bool = False
    """Move a `stored` dataset to the archival zone after the run. Later runs read it there."""
    seed: int = 0
    """Decides which rows a rebalance keeps."""

    @model_validator(mode="after")
    def _follows_the_zones(self) -> Self:
        if not (self.requirements or self.promote or self.archive):
            fail_at("requirements", "give at least one, such as `[{ type = completeness }]`.")
        if self.improve and not self.requirements:
            fail_at("improve", "there are no `requirements` to improve it for.")
        if self.mask and self.zone != "landing":
            fail_at("mask", "columns are masked as they arrive. Set `zone = landing`.")
        if self.dataset.stored and self.zone in ("landing", "archival"):
            fail_at("zone", "name the zone that stores it: raw, trusted, refined or sandbox.")
        if self.archive and not self.dataset.stored:
            fail_at("archive", "only a dataset that is `stored` in the lake can be archived.")
        if self.improve and self.zone == "archival":
            fail_at("improve", "an archived dataset is not improved. Name the zone that it returns to.")
        zone = zone_of_improved(self.zone) if self.improve else self.zone
        seen = {self.zone, zone}
        for place, step in enumerate(self.promote):
            if step.zone in seen:
                said = f"the dataset is in {step.zone} by then"
                why = f", since `improve` in {self.zone} writes there" * (step.zone == zone != self.zone)
                fail_at(("promote", place, "zone"), f"{said}{why}. Remove one of the two.")
            try:
                check_promotion(zone, step.zone)
            except GovernanceError as error:
                fail_at(("promote", place, "zone"), str(error))
            seen.add(zone := step.zone)
        return self

    def checks(self) -> dict[tuple[str, str], str]:
        """For each zone and title, a name of plain characters that no other has."""
        names: dict[tuple[str, str], str] = {}
        for context in (self, *self.promote):
            for title in context.titled:
                name = re.sub(r"[^A-Za-z0-9]+", "_", f"{context.zone} {title}").strip("_")
                while name in names.values():
                    name += "_"
                names[context.zone, title] = name
        return names

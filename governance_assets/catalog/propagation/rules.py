"""What flows, and what the functions on the way do to it."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from fnmatch import translate
from functools import cache

from pydantic import Field

from governance_assets.config import ConfigModel, Names


class MaskingLevel(IntEnum):
    """How much of a value is hidden on its way. A path has its strongest, and a column its weakest path's."""

    PLAIN = 0
    HASHED = 1
    MASKED = 2
    GONE = 3


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    compiled = re.compile("|".join(map(translate, patterns)) or "(?!)", re.IGNORECASE)
    return cache(lambda name: bool(compiled.match(name)))


class Rules(ConfigModel):
    """Names match in any letter case, and `*` stands for any text."""

    tags: Names = Field(["*"])
    """The tags that flow."""
    except_tags: Names = Field(default_factory=list)
    """Tags that stay where they were set."""
    until_changed: Names = Field(default_factory=list)
    """Tags that pass through no function."""
    masking: Names = Field(default_factory=list)
    """Functions that turn a sensitive tag into `masked_tag`."""
    masked_tag: str = Field("anonymized", pattern=r"\S")
    """What a column gets if every path from sensitive data is masked."""
    hashing: Names = Field(default_factory=list)
    """Functions that turn a sensitive tag into `hashed_tag`."""
    hashed_tag: str = Field("pseudonymized", pattern=r"\S")
    """What a column gets if every such path is at least hashed."""
    carry_nothing: Names = Field(default_factory=list)
    """Functions through which nothing flows."""
    trust_events: bool = True
    """Whether OpenLineage's `masking` counts as a masking function."""
    owners: bool = False
    """Whether an asset with no owner gets those of what it is made from."""
    properties: Names = Field(default_factory=list)
    """Properties that an asset without them gets from what it is made from."""

    def level_of_path(self) -> Callable[[str], MaskingLevel]:
        """Judges one of a lineage edge's `paths`."""
        kinds = [
            (matcher(self.carry_nothing), MaskingLevel.GONE),
            (matcher(self.masking), MaskingLevel.MASKED),
            (matcher(self.hashing), MaskingLevel.HASHED),
        ]

        @cache
        def of(path: str) -> MaskingLevel:
            functions = path.split(" > ") if path else []
            return next((level for fits, level in kinds if any(map(fits, functions))), MaskingLevel.PLAIN)

        return of

"""The `profile` block of a source spec, with the options of the search for keys, dependencies and joins."""

from pydantic import Field

from governance_assets.config import ConfigModel

USUAL_SECONDS = 20.0


class StructureOptions(ConfigModel):
    """How hard to look for keys, dependencies and joins."""

    exact: bool = False
    """Find every minimal exact key and dependency, of any size and on all rows, and no approximate ones."""
    seconds: float | None = Field(None, gt=0)
    """The time for the key and dependency searches of all tables: 20 unless given, no limit with `exact`."""
    key_error: float = Field(0.01, ge=0, lt=1)
    """The share of rows that may have to go for an approximate key to hold."""
    dependency_error: float = Field(0.01, ge=0, lt=1)
    """The share of rows that may have to go for an approximate dependency to hold."""
    max_key_columns: int = Field(4, ge=1)
    """The most columns in a key, without `exact`."""
    max_lhs_columns: int = Field(2, ge=1)
    """The most columns on the left of a dependency, without `exact`."""
    max_rows: int = Field(1_000_000, ge=2)
    """Without `exact`, keys and dependencies of a longer table come from a seeded sample of this size."""
    min_containment: float = Field(0.9, gt=0, le=1)
    """The share of a foreign key's rows that must be found in the key that it refers to."""
    min_confidence: float = Field(0.5, gt=0, le=1)
    """The lowest confidence at which a foreign key is reported."""
    min_similarity: float = Field(0.5, gt=0, le=1)
    """The lowest resemblance of their three-letter pieces at which two columns have similar text."""

    @property
    def budget(self) -> float:
        return self.seconds or (float("inf") if self.exact else USUAL_SECONDS)


class ProfileOptions(StructureOptions):
    """Profile the data at each `path`, instead of loading it as a log or a catalogue."""

    header: bool = True
    """Whether the first row of a CSV file names the columns."""
    columns_only: bool = False
    """Leave out the search for keys, dependencies and joins."""

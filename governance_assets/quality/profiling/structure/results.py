"""What is found. An error is the share of rows that must go for a key or dependency to hold exactly."""

from dataclasses import dataclass

from governance_assets.quality.profiling.structure.sketches import Overlap, Sketch


@dataclass(frozen=True)
class Key:
    columns: tuple[str, ...]
    error: float = 0.0


@dataclass(frozen=True)
class Dependency:
    """A constant column has an empty `lhs`."""

    lhs: tuple[str, ...]
    rhs: str
    error: float = 0.0


@dataclass(frozen=True)
class TableStructure:
    name: str
    keys: tuple[Key, ...]
    dependencies: tuple[Dependency, ...]
    primary_key: tuple[str, ...]
    """Empty if no key looks like one."""
    cut_short: bool
    """The time ran out: what is listed holds and is minimal, but there may be more."""
    sampled_rows: int | None = None
    """The size of the sample, if keys and dependencies were not checked on all rows."""


@dataclass(frozen=True)
class ForeignKey:
    table: str
    columns: tuple[str, ...]
    ref_table: str
    ref_columns: tuple[str, ...]
    confidence: float
    containment: float | None
    """The exact share of rows with a value that are found in the key; None if no row has a value."""
    evidence: tuple[str, ...]
    """Sentences, which quote no values."""


@dataclass(frozen=True)
class SimilarText:
    table: str
    column: str
    other_table: str
    other_column: str
    similarity: float


@dataclass(frozen=True)
class Structure:
    tables: dict[str, TableStructure]
    foreign_keys: tuple[ForeignKey, ...]
    """The most confident first."""
    similar_text: tuple[SimilarText, ...]
    sketches: tuple[Sketch, ...]
    overlaps: tuple[Overlap, ...] = ()
    """Estimated join paths between columns of different tables, keys or not."""
